"""Scoring a labelled folder."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from handful.core.actions.answering import taught_head
from handful.core.common.names import name_key
from handful.core.common.results import ClassScore, Evaluation, Lesson, Skipped
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder
from handful.core.learning.metrics import accuracy
from handful.core.storage.store import Store


def evaluation_of(store: Store, lesson: Lesson, foreign: Sequence[str]) -> Evaluation:
    """Score the lesson's test images, except those that the project has learned from."""
    head, state = taught_head(store), store.state
    skipped, refused = list(lesson.skipped), 0
    cells: dict[tuple[int, int], list[str]] = defaultdict(list)
    for group in lesson.groups:
        truth = state.places[state.named(group.name).id]
        tests = [shot for shot in group.tests if shot.digest not in state.learned_digests]
        skipped += [
            Skipped(
                shot.source, "The project learned from it, so it can't test the project.", False
            )
            for shot in group.tests
            if shot.digest in state.learned_digests
        ]
        if tests:
            verdicts = head.judge(np.stack([shot.embedding for shot in tests]), store.strictness)
            refused += int((~verdicts.known).sum())
            for shot, best in zip(tests, verdicts.best.tolist(), strict=True):
                cells[truth, best].append(shot.source)

    actual: Counter[int] = Counter()
    called: Counter[int] = Counter()
    for (truth, best), paths in cells.items():
        actual[truth] += len(paths)
        called[best] += len(paths)
    hits = [len(cells.get((place, place), ())) for place in range(len(state.classes))]
    scores = tuple(
        ClassScore(
            row.name,
            precision=hits[place] / called[place] if called[place] else None,
            recall=hits[place] / actual[place] if actual[place] else None,
            images=actual[place],
        )
        for place, row in enumerate(state.classes)
    )
    return Evaluation(
        accuracy=accuracy(sum(hits), actual.total()),
        refused=refused,
        classes=scores,
        cells={cell: tuple(paths) for cell, paths in cells.items()},
        foreign=tuple(foreign),
        skipped=tuple(skipped),
    )


def split_by_known(
    store: Store, folders: Sequence[ClassFolder]
) -> tuple[list[ClassFolder], list[str]]:
    """Test images of the project's classes, and the names that are none of them.

    Of a folder with `train` and `test` halves only the test half counts.
    """
    halved = any(one.test for one in folders)
    tests = [ClassFolder(one.name, (), one.test if halved else one.train) for one in folders]
    known = [one for one in tests if name_key(one.name) in store.state.by_key]
    foreign = [
        one.name for one in tests if one.test and name_key(one.name) not in store.state.by_key
    ]
    if not any(one.test for one in known):
        raise HandfulError(
            "None of those folders is named after a class of the project. "
            "Choose a folder that holds one folder of images for each class."
        )
    return known, foreign
