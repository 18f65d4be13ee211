"""How far a large project's updated head strays from a full fit, just before one falls due.

python -m benchmarks.updates DATA [--sets grocery cifar100 eurosat] [--backbone quick]
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import main  # noqa: F401  (registers the `handful` package)
from benchmarks.accuracy.bench import capped
from handful import Project
from handful.core.actions.refitting import Fitter
from handful.core.common.results import Group, Lesson
from handful.core.jobs import UNWATCHED
from handful.core.learning.out_of_fold import OutOfFold, of_tests
from handful.core.learning.updating import CHANGE_DUE
from handful.core.research.data.datasets import read_dataset

# Of each class: the shots that it starts with.
SHOTS = {"grocery": 12, "cifar100": 10, "eurosat": 88}
NEW_SHOTS, TESTS = 5, 15


def start(project: Project, groups: Sequence[Group], shots: int) -> None:
    project.teach(Lesson(tuple(Group(one.name, one.shots[:shots]) for one in groups)))


def correct(project: Project, groups: Sequence[Group], shots: int) -> None:
    """One at a time, the least certain first."""
    head = project.head
    assert head
    pool = [(one.name, shot) for one in groups for shot in one.shots[shots:]]
    doubts = head.judge(np.stack([shot.embedding for _, shot in pool])).confidence
    for row in np.argsort(doubts)[: int(CHANGE_DUE * len(project.examples()))]:
        project.correct(Lesson((Group(pool[row][0], (pool[row][1],)),)))


def compared(project: Project, groups: Sequence[Group]) -> str:
    updated, store = project.store.fit(), project.store
    full = Fitter.of(store).refit(store.state, UNWATCHED)
    assert updated and updated.budget and full.fit
    heads = updated.head, full.fit.head
    tests = np.stack([shot.embedding for one in groups for shot in one.tests])
    places = {row.name: place for place, row in enumerate(store.state.classes)}
    truth = np.array([places[one.name] for one in groups for _ in one.tests])
    ours, theirs = (head.judge(tests) for head in heads)
    every_test = np.arange(len(tests)), truth, tests.__getitem__
    weights, every = 1 / np.bincount(truth)[truth], np.ones(len(places), np.bool_)
    claims = (card.tally(every) for card in (store.scorecard, full.scorecard))
    pairs = (
        [np.average(one.best == truth, weights=weights) for one in (ours, theirs)],
        [tally.shares / tally.classes for tally in claims],
        [one.confidence.mean() for one in (ours, theirs)],
        [1 - one.known.mean() for one in (ours, theirs)],
        [(OutOfFold.joined(of_tests(it, *every_test)).untaught < 0.5).mean() for it in heads],
    )
    cells = (f"{100 * one:.1f} / {100 * other:.1f}" for one, other in pairs)
    return (
        f"{updated.budget.updates} | {(ours.best == theirs.best).mean():.1%} | {' | '.join(cells)}"
    )


def rows(data: Path, name: str, backbone: str, folder: str) -> Iterator[str]:
    classes, shots = capped(read_dataset(data / name), name).classes, SHOTS.get(name, 10)
    draw = random.Random(0)
    with Project.create(Path(folder, "corrected.handful"), backbone=backbone) as project:
        train, test = (
            project.prepare({one.name: list(islice(half(one), most)) for one in classes}).groups
            for half, most in (
                (lambda one: draw.sample(one.train, len(one.train)), shots + shots // 2),
                (lambda one: one.test, max(TESTS, 1000 // len(classes))),
            )
        )
        groups = [Group(a.name, a.shots, b.shots) for a, b in zip(train, test, strict=True)]
        start(project, groups, shots)
        correct(project, groups, shots)
        yield f"{name}, corrections | {compared(project, groups)}"
    old = len(groups) - max(int(len(groups) * CHANGE_DUE / (1 + CHANGE_DUE)), 2)
    with Project.create(Path(folder, "grown.handful"), backbone=backbone) as project:
        draw.shuffle(groups)
        start(project, groups[:old], shots + shots // 6)
        for one in groups[old:]:
            project.teach(Lesson((Group(one.name, one.shots[:NEW_SHOTS]),)))
        yield f"{name}, new classes | {compared(project, groups)}"


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SHOTS)
    parser.add_argument("--backbone", default="default")
    options = parser.parse_args()
    print(
        "set | updates | agree | updated / full: fresh | claimed | confidence | unknown | untaught"
    )
    for name in options.sets:
        with TemporaryDirectory() as folder:
            for row in rows(options.data, name, options.backbone, folder):
                print(row, flush=True)


if __name__ == "__main__":
    run()
