"""Measure the sorting of camera traps' cards through `Project`, for docs/survey.md.

    python -m benchmarks.survey DATA [--parts taught names voles] [--validate]

DATA holds traps/, with train/ and test/, and voles/, with labels.csv. The traps' test frames are
copied into one flat folder. `--validate` sorts the training half instead, a third of its bursts at
a time, which is what settings are chosen on. For an earlier commit's speed, copy this file there.
"""

import argparse
import csv
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from sklearn.metrics import balanced_accuracy_score

import main  # noqa: F401  (registers the `handful` package)
from handful.core.project import Project

FOLDS = 3


@contextmanager
def fresh_project() -> Iterator[tuple[Project, Path]]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project.create(Path(scratch, "survey.handful"), look="close") as project,
    ):
        yield project, Path(scratch)


def splits(traps: Path, validate: bool) -> Iterator[tuple[list[Path], list[Path]]]:
    train = sorted(traps.glob("train/*/*.jpg"))
    if not validate:
        yield train, sorted(traps.glob("test/*/*.jpg"))
        return
    bursts = [*dict.fromkeys((path.parent, path.name.split("_")[0]) for path in train)]
    folds = [bursts.index((path.parent, path.name.split("_")[0])) % FOLDS for path in train]
    for fold in range(FOLDS):
        held = [path for path, its in zip(train, folds, strict=True) if its == fold]
        yield [path for path in train if path not in held], held


def species(data: Path, *, by_names: bool, validate: bool) -> None:
    truth, nearest, labels = list[str](), list[str](), list[str]()
    with fresh_project() as (project, scratch):
        for number, (train, test) in enumerate(splits(data / "traps", validate)):
            names = sorted({path.parent.name for path in train})
            if by_names:
                project.teach_names(names)
            else:
                project.teach({it: [one for one in train if one.parent.name == it] for it in names})
            (card := scratch / f"card {number}").mkdir()
            true = {str(shutil.copy(path, card)): path.parent.name for path in test}
            for one in project.review.sort(card):
                truth.append(true[one.path])
                nearest.append(one.best or "")
                labels.append(one.label or "")
            project.review.clear()
            project.undo()
    title = "Traps, from the names alone" if by_names else "Traps, taught"
    print(
        f"{title}: {share_right(truth, nearest):.1f} by nearest class, "
        f"{share_right(truth, labels):.1f} with unknown as wrong",
        flush=True,
    )


def share_right(truth: Sequence[str], answers: Sequence[str]) -> float:
    return 100 * balanced_accuracy_score(truth, answers)


def voles(data: Path) -> None:
    with (data / "voles/labels.csv").open() as file:
        empty = {row["path"]: row["label"] == "empty" for row in csv.DictReader(file)}
    cards = sorted(path for path in (data / "voles").iterdir() if path.is_dir())
    with fresh_project() as (project, _):
        project.load_backbone()
        start, used = time.perf_counter(), time.process_time()
        results = project.review.sort(cards)
        seconds, used = time.perf_counter() - start, time.process_time() - used
    aside = {"/".join(Path(one.path).parts[-2:]): one.status == "empty" for one in results}
    for title, own in [*((card.name, card.name) for card in cards), ("Voles", "")]:
        paths = [path for path in empty if path.startswith(own)]
        gone = fmean(aside[path] for path in paths if empty[path])
        kept = fmean(not aside[path] for path in paths if not empty[path])
        print(
            f"{title}: {100 * gone:.1f} of the empty set aside, {100 * kept:.1f} of the rest kept"
        )
    print(f"Voles: {len(empty) / seconds:.1f} frames a second, {used:.1f} s of processor time")


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parts = ["taught", "names", "voles"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--validate", action="store_true")
    options = parser.parse_args()
    for part in options.parts:
        if part == "voles":
            voles(options.data.absolute())
        else:
            species(options.data.absolute(), by_names=part == "names", validate=options.validate)


if __name__ == "__main__":
    run()
