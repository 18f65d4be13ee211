"""How often a project's own accuracy interval holds its accuracy on fresh pictures.

python -m benchmarks.honesty DATA [--sets traps tiles] [--backbone quick] [--draws 10]
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import main  # noqa: F401  (registers the `handful` package)
from handful import Project
from handful.core.common.results import Group, Lesson, Shot
from handful.core.common.snapshots import Accuracy

SETS = ("traps", "tiles", "transistors", "eurosat", "pets", "trash", "steel", "grocery")
SHOTS, CORRECTIONS, EACH_ROUND = 5, 100, 20

Outcome = tuple[Accuracy | None, float]  # what the project claims, and what it gets


def outcome(project: Project, lesson: Lesson) -> Outcome:
    """Fresh accuracy is the mean over classes, on the test half."""
    head, snapshot = project.head, project.snapshot()
    assert head is not None
    names = np.array([one.name for one in snapshot.classes])
    shares = [
        np.mean(names[head.judge(np.stack([s.embedding for s in one.tests])).best] == one.name)
        for one in lesson.groups
    ]
    return snapshot.sessions[-1].all, float(np.mean(shares))


def correct(project: Project, pool: Sequence[tuple[str, Shot]]) -> None:
    """Least certain first, as the review offers them."""
    left = list(pool)
    for _ in range(CORRECTIONS // EACH_ROUND):
        if not left:
            return
        assert project.head is not None
        doubts = project.head.judge(np.stack([shot.embedding for _, shot in left])).confidence
        left = [left[row] for row in np.argsort(doubts)]
        chosen, left = left[:EACH_ROUND], left[EACH_ROUND:]
        project.correct(Lesson(tuple(Group(name, (shot,)) for name, shot in chosen)))


def one_draw(lesson: Lesson, backbone: str, seed: int) -> Iterator[tuple[str, Outcome]]:
    draw = random.Random(seed)
    shuffled = [(one.name, draw.sample(one.shots, len(one.shots))) for one in lesson.groups]
    with TemporaryDirectory() as folder:
        with Project.create(Path(folder, "few.handful"), backbone=backbone) as project:
            project.teach(Lesson(tuple(Group(n, tuple(some[:SHOTS])) for n, some in shuffled)))
            yield "5 shots", outcome(project, lesson)
            correct(project, [(name, shot) for name, some in shuffled for shot in some[SHOTS:]])
            yield "corrected", outcome(project, lesson)
        if seed == 0:  # all the pictures are the same in every draw
            with Project.create(Path(folder, "all.handful"), backbone=backbone) as project:
                project.teach(Lesson(tuple(replace(one, tests=()) for one in lesson.groups)))
                yield "all", outcome(project, lesson)


def row(title: str, outcomes: Sequence[Outcome]) -> str:
    claims = [(claim, fresh) for claim, fresh in outcomes if claim is not None]
    if not claims:
        return f"{title} | no figure"
    claimed, fresh, width = 100 * np.mean([(c.value, f, c.high - c.low) for c, f in claims], axis=0)
    held = sum(claim.low <= fresh <= claim.high for claim, fresh in claims)
    return f"{title} | {claimed:.0f} | {fresh:.0f} | {width:.0f} | {held} of {len(outcomes)}"


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--backbone", default="default")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--images", type=int, help="of each half of a class, at most")
    options = parser.parse_args()
    print("set, taught | claimed | fresh | width | held")
    for name in options.sets:
        halves = [
            {one.name: sorted(one.iterdir())[: options.images] for one in half.iterdir()}
            for half in (options.data / name / "train", options.data / name / "test")
        ]
        with (
            TemporaryDirectory() as folder,
            Project.create(Path(folder, "p.handful"), backbone=options.backbone) as reader,
        ):
            train, test = (reader.prepare(dict(sorted(half.items()))).groups for half in halves)
        lesson = Lesson(tuple(replace(a, tests=b.shots) for a, b in zip(train, test, strict=True)))
        found: dict[str, list[Outcome]] = {}
        for seed in range(options.draws):
            for case, result in one_draw(lesson, options.backbone, seed):
                found.setdefault(case, []).append(result)
        for case, outcomes in found.items():
            print(row(f"{name}, {case}", outcomes), flush=True)


if __name__ == "__main__":
    run()
