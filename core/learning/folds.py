"""Which shots are left out together, and which of those are then put on trial."""

from collections.abc import Iterator

import numpy as np

from handful.core.common.arrays import Bools
from handful.core.learning.knowledge import Knowledge

MOST_FOLDS = 10


def folds(knowledge: Knowledge) -> Iterator[tuple[Bools, Bools]]:
    """For each fold, the shots that are left out and those of them that are scored.

    A scene goes whole, in whatever classes it lies, or its twins would give the answer away.
    """
    labels = knowledge.labels
    fair = ~knowledge.picked & (knowledge.counts[labels] > 1)
    places = np.full(len(labels), -1)
    load = np.zeros((knowledge.classes, MOST_FOLDS), np.int64)
    order = np.argsort(knowledge.scenes, kind="stable")
    scenes = np.split(order, np.flatnonzero(np.diff(knowledge.scenes[order])) + 1)
    for rows in sorted((rows for rows in scenes if fair[rows].any()), key=lambda rows: rows[0]):
        fold = load[labels[rows]].max(axis=0).argmin()
        places[rows] = fold
        load[labels[rows], fold] += 1
    for fold in range(places.max(initial=-1) + 1):
        left_out = places == fold
        remaining = knowledge.counts - load[:, fold]
        if (scored := left_out & fair & (remaining[labels] > 0)).any():
            yield left_out, scored
