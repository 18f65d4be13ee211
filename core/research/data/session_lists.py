"""The field's standard lists, which fix the shots of each session."""

import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.research.data.datasets import DataSet

Shots = dict[int, list[Source]]  # by the class's place in the data set


def read_session_lists(folder: Path, dataset: DataSet, base_classes: int) -> list[Shots]:
    """The shots of session_2.txt onwards. Base images go by class, so session_1.txt is not read.

    A line is a path that ends in the image's file name or, for CIFAR-100's archive, its row.
    """
    numbers = sorted(
        int(match[1])
        for path in folder.glob("session_*.txt")
        if (match := re.fullmatch(r"session_([0-9]+)", path.stem)) and int(match[1]) > 1
    )
    missing = min(set(range(2, len(numbers) + 3)) - set(numbers))
    if not numbers or missing < numbers[-1]:
        raise HandfulError(
            f"{folder} has no session_{missing}.txt. Give the folder with this data set's lists."
        )
    by_name: dict[str, list[tuple[int, Source]]] = defaultdict(list)
    for index, images in enumerate(dataset.classes):
        for source in images.train:
            by_name[Path(source.path).name].append((index, source))

    seen = set(range(base_classes))
    sessions = []
    for number in numbers:
        path = folder / f"session_{number}.txt"
        shots: Shots = {}
        for line_number, line in _lines(path):
            listed = PureWindowsPath(line)  # splits at either kind of slash
            found = by_name.get(listed.name, [])
            if len(found) > 1:
                found = [it for it in found if dataset.classes[it[0]].name == listed.parent.name]
            where = f"Line {line_number} of {path}, {line[:120]!r},"
            if len(found) != 1:
                raise HandfulError(
                    f"{where} is no training image of {dataset.name}. Give each line one image's "
                    "path, or its row if the data set is the cifar-100-python archive."
                )
            index, source = found[0]
            if index in seen or source in shots.get(index, ()):
                raise HandfulError(
                    f"{where} repeats an image or belongs to a class of an earlier session. "
                    "Check the list and the number of base classes."
                )
            shots.setdefault(index, []).append(source)
        if not shots:
            raise HandfulError(f"{path} is empty. List one image on each line.")
        seen |= shots.keys()
        sessions.append(dict(sorted(shots.items())))
    return sessions


def _lines(path: Path) -> list[tuple[int, str]]:
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise HandfulError(f"Could not read {path} as UTF-8 text. Save it as that.") from error
    return [(number, line.strip()) for number, line in enumerate(lines, start=1) if line.strip()]
