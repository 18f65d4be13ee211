"""How well objects are found and counted: `python -m benchmarks.objects DATA [SET…]`.

Each set is a folder of DATA with train.csv and test.csv: path, label, left, top, right, bottom.
"""

import argparse
import csv
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import main  # noqa: F401  (registers the `handful` package)
from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation, Named
from handful.core.common.overlaps import hits
from handful.core.common.results import Evaluation
from handful.core.project import Project

SETS = ("seeds", "shelves", "aquarium", "hardware", "boards")
BOXES = 10  # of each class, at least
SEVERAL, CROWD, FIRST_PICTURES = 3, 8, 5

Pictures = dict[Path, list[Named]]


def read(table: Path) -> Pictures:
    pictures = defaultdict(list)
    with table.open(newline="") as rows:
        for path, label, *box in list(csv.reader(rows))[1:]:
            pictures[table.parent / path].append(Named(label, Box(*map(float, box))))
    return pictures


@contextmanager
def table_of(pictures: Pictures) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        with (table := Path(folder, "boxes.csv")).open("w", newline="") as file:
            rows = ([path, name, *box] for path in pictures for name, box in pictures[path])
            csv.writer(file).writerows([["path", "label", *Box._fields], *rows])
        yield table


def drawn(pictures: Pictures, seed: int) -> Pictures:
    """In a shuffled order, each picture that has a class which is still short of boxes."""
    counts, chosen = Counter[str](), {}
    for path in random.Random(seed).sample(list(pictures), len(pictures)):
        if any(counts[name] < BOXES for name, _ in pictures[path]):
            chosen[path] = pictures[path]
            counts.update(name for name, _ in pictures[path])
    return chosen


def teach(
    project: Project,
    pictures: Pictures,
    keep: Callable[[Named], bool] = bool,
    complete: bool = True,
) -> None:
    boxed = ((path, tuple(filter(keep, objects))) for path, objects in pictures.items())
    project.annotate((path, Annotation(some, complete=complete)) for path, some in boxed if some)


@contextmanager
def empty_project(backbone: str) -> Iterator[Project]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Project.create(Path(folder, "p.handful"), backbone=backbone, look="objects") as project,
    ):
        yield project


def figures(project: Project, test: Path) -> dict[str, float]:
    result, claimed = project.evaluate(test), project.snapshot().sessions[-1].all
    objects, counted = (
        sum(getattr(it, key) for it in result.counts) for key in ("objects", "counted")
    )
    assert result.accuracy and result.count_error is not None
    shares = {"mAP": result.accuracy.value, "count error": result.count_error}
    shares |= {"total off by": abs(counted / objects - 1), "unknown": result.refused / objects}
    if claimed:
        inside = claimed.low <= result.accuracy.value <= claimed.high
        shares |= {"claimed": claimed.value, "in its interval": inside}
    return shares


def few(project: Project, pictures: Pictures, test: Path, seed: int) -> dict[str, float]:
    teach(project, drawn(pictures, seed))
    return figures(project, test)


def every(project: Project, pictures: Pictures, test: Path, seed: int) -> dict[str, float]:
    teach(project, pictures)
    return figures(project, test)


def half(project: Project, pictures: Pictures, test: Path, seed: int) -> dict[str, float]:
    """The pictures of `few`, with every other box of each class left out."""
    met = Counter[str]()

    def every_other(one: Named) -> bool:
        met[one.name] += 1
        return met[one.name] % 2 == 1

    teach(project, drawn(pictures, seed), every_other, complete=False)
    return figures(project, test)


def later(project: Project, pictures: Pictures, test: Path, seed: int) -> dict[str, float]:
    """One class comes in a session of its own, in which only its objects are boxed."""
    some = drawn(pictures, seed)
    names = sorted({name for objects in some.values() for name, _ in objects})
    new = names[seed % len(names)]
    teach(project, some, lambda one: one.name != new)
    before = project.evaluate(test)
    with table_of({path: [it for it in some[path] if it.name == new] for path in some}) as table:
        project.teach(table)

    def of_old(result: Evaluation) -> float:
        shares = (it.average_precision for it in result.counts if it.name != new)
        return statistics.mean(share for share in shares if share is not None)

    return {"old before": of_old(before), "old after": of_old(project.evaluate(test))}


def single(project: Project, pictures: Pictures, test: Path, seed: int) -> dict[str, float]:
    """From a picture of several things, on the test pictures that show no other class."""
    path = random.Random(seed).choice([path for path in pictures if len(pictures[path]) >= SEVERAL])
    teach(project, {path: pictures[path]})
    names = {name for name, _ in pictures[path]}
    tests = {at: some for at, some in read(test).items() if {name for name, _ in some} <= names}
    if not tests:
        return {}
    with table_of(tests) as table:
        return figures(project, table)


def first(project: Project, pictures: Pictures, test: Path, seed: int) -> dict[str, float]:
    """What is proposed in a crowded test picture, from three boxes of each class."""
    crowded = [(path, some) for path, some in read(test).items() if len(some) >= CROWD]
    rest, right, wrong, chance = 0, 0, 0, random.Random(seed)
    for path, objects in chance.sample(crowded, min(len(crowded), FIRST_PICTURES)):
        given, others = list[Named](), list[Named]()
        for one in chance.sample(objects, len(objects)):
            (given if sum(it.name == one.name for it in given) < 3 else others).append(one)
        proposed = project.propose_objects(path, Annotation(tuple(given)))
        boxes, true = (
            np.array([it.box for it in some]).reshape(-1, 4) for some in (proposed, others)
        )
        found = int(hits(boxes, true).sum())
        rest, right, wrong = rest + len(others), right + found, wrong + len(proposed) - found
    return {"found": right / rest, "wrong": wrong / max(right + wrong, 1)} if rest else {}


def run() -> None:
    protocols = {one.__name__: one for one in (few, every, half, later, single, first)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--protocols", nargs="+", choices=protocols, default=list(protocols))
    parser.add_argument("--backbone", default="default")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--table", default="test.csv", help="another, for choosing settings")
    options = parser.parse_args()
    for name in options.sets:
        pictures, test = (
            read(options.data / name / "train.csv"),
            options.data / name / options.table,
        )
        for protocol in options.protocols:
            found = defaultdict(list)
            for seed in range(1 if protocol == "every" else options.draws):
                with empty_project(options.backbone) as project:
                    for key, share in protocols[protocol](project, pictures, test, seed).items():
                        found[key].append(share)
            cells = (f"{key} {100 * statistics.mean(some):.1f}" for key, some in found.items())
            print(f"{name:9} {protocol:6}", ", ".join(cells), flush=True)


if __name__ == "__main__":
    run()
