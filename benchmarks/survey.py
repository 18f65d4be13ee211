"""Measure the sorting of camera traps' cards through `Project`, for docs/survey.md.

    python -m benchmarks.survey DATA [--parts taught names voles large] [--validate]

DATA holds traps/, with train/ and test/, and voles/, with labels.csv. The traps' test frames are
copied into one flat folder. `--validate` sorts the training half instead, a third of its bursts at
a time, which is what settings are chosen on. For an earlier commit's speed, copy this file there.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from statistics import fmean

import numpy as np
from sklearn.metrics import recall_score

import main
from handful.core.images.sources import Source, digest
from handful.core.project import Project
from handful.core.storage.review_table import Arrival, Outcome, ReviewTable

FOLDS, FRAMES, CAMERAS = 3, 100_000, 50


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
    return 100 * recall_score(truth, answers, labels=sorted({*truth}), average="macro")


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


def large(data: Path, keep: Path | None) -> None:
    """A review of `FRAMES` from `CAMERAS`, filled with the voles' readings rather than read."""
    with fresh_project() as (project, scratch):
        project.teach_names(["vole", "stoat", "lemming"])
        read = project.review.sort([it for it in (data / "voles").iterdir() if it.is_dir()])
        table, fingerprint = ReviewTable(project.store), project.store.spec.fingerprint
        embedded, width = np.flatnonzero(read.embedded), project.store.spec.width
        vectors = dict(
            zip(embedded.tolist(), table.embeddings(read.ids[embedded], width), strict=True)
        )
        project.review.clear()
        for camera in range(CAMERAS):
            (folder := (keep or scratch) / "cards" / f"site {camera}").mkdir(parents=True)
            outcomes = []
            for number in range(FRAMES // CAMERAS):
                row, path = number % len(read.paths), folder / f"{number:05}.jpg"
                path.symlink_to(read.paths[row])
                taken = datetime(2024, 5, 1) + timedelta(
                    minutes=47 * (number // 3), seconds=number % 3
                )
                facts = digest(bytes(path)), vectors.get(row), None, taken.isoformat(), None
                stamp = Source(str(path)).stamp()
                outcomes.append(Outcome(str(path), stamp, *facts, read.entries[row].sighting))
            table.add(
                [Arrival(*it[:2], str(folder.parent), None, None) for it in outcomes], "", None
            )
            table.record(outcomes, fingerprint)
            ids = [one.id for one in table.listing().entries[-len(outcomes) :]]
            table.link(dict.fromkeys(ids, 0))
        project.save_copy(stored := (keep or scratch) / "large.handful")
        command = [
            sys.executable,
            main.__file__,
            "summary",
            stored,
            "--events",
            "--by",
            "class,site,day",
        ]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds, memory = time.perf_counter() - start, getrusage(RUSAGE_CHILDREN).ru_maxrss / 1e3
        print(f"Summary of {FRAMES:,}: {seconds:.1f} s, {memory:.0f} MB of memory")


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for the large project")
    parts = ["taught", "names", "voles", "large"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--validate", action="store_true")
    options = parser.parse_args()
    for part in options.parts:
        if part == "voles":
            voles(options.data.absolute())
        elif part == "large":
            large(options.data.absolute(), options.keep)
        else:
            species(options.data.absolute(), by_names=part == "names", validate=options.validate)


if __name__ == "__main__":
    run()
