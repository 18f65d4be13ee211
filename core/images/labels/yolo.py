"""YOLO's labels: a text file for each picture, whose classes are numbers in a list kept apart."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from handful.core.common.names import printable
from handful.core.errors import HandfulError
from handful.core.images.labels.rows import Row, around, from_corner
from handful.core.images.labels.text_files import text_of
from handful.core.images.sources import Source, file_at

_CLASS_LIST = re.compile(r"\.(?:ya?ml|names|labels)$|[/\\](?:classes|labels|labelmap)\.txt$")
_LEVELS = 4  # from `set/train/labels/` or `set/labels/train/mango/` up to `set/`


class Classes(NamedTuple):
    file: str
    names: dict[int, str]
    with_keypoints: bool = False  # they follow each box


class Reader:
    def __init__(self, notes: Sequence[Source]) -> None:
        self._notes = [one for one in notes if _CLASS_LIST.search(one.path)]
        self._classes_for = cache(self._nearest_classes)

    def rows(self, source: Source) -> Iterator[Row]:
        classes = self._classes_for(PurePath(source.path).parent)
        for line, text in enumerate(text_of(source).splitlines(), 1):
            if not text.strip():
                continue
            where = f"Line {line} of {source.path}"
            number, *values = map(float, text.split())
            if (name := classes.names.get(int(number))) is None:
                raise HandfulError(f"{where} has class {number:g}, which {classes.file} lacks.")
            if len(values) < 6 or classes.with_keypoints:  # a fifth is a confidence
                x, y, width, height = values[:4]
                box = from_corner(x - width / 2, y - height / 2, width, height)
            else:
                box = around(values[: len(values) // 2 * 2])
            if not box.right - box.left < 2:
                raise HandfulError(f"{where} is in pixels, but YOLO's boxes are shares, 0 to 1.")
            yield Row(where, source.path, name, box)

    def _nearest_classes(self, folder: PurePath) -> Classes:
        """The list may lie above what was given, as when that is one half."""
        for above in (folder, *folder.parents)[:_LEVELS]:
            brought = [one for one in self._notes if PurePath(one.path).parent == above]
            on_disk = (Source(printable(str(one))) for one in file_at(str(above)).glob("*.*"))
            lists = brought or [one for one in on_disk if _CLASS_LIST.search(one.path)]
            for source in sorted(lists, key=lambda one: (one.path.endswith(".txt"), one.path)):
                if classes := _classes_in(source):
                    return classes
        aside = [*filter(None, map(_classes_in, self._notes))]  # as in `configs/`
        if aside and all(one.names == aside[0].names for one in aside):
            return aside[0]
        raise HandfulError(
            f"{folder} holds YOLO labels, but no data.yaml or classes.txt names their classes. "
            "Add a classes.txt with one name a line, in the order of their numbers."
        )


def _classes_in(source: Source) -> Classes | None:
    import yaml

    text = text_of(source)
    if not source.path.endswith("ml"):
        return Classes(source.path, dict(enumerate(map(str.strip, text.splitlines()))))
    try:
        # This loader keeps text as text: the others make False of a class called "no".
        settings = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise HandfulError(f"{source.path} is not well-formed YAML: {error}") from error
    names = settings.get("names") if isinstance(settings, dict) else None
    if not isinstance(names, list | dict):
        return None
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    return Classes(
        source.path, {int(at): str(name) for at, name in numbered}, "kpt_shape" in settings
    )
