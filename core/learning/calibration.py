"""Setting the lifts, the confidence and the unknown rule from images scored as strangers."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Bools, Floats, Ints
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.spaces import Foundation, SessionLayers


@dataclass(frozen=True, eq=False)
class Trials:
    """N images, each scored by layers and prototypes that it had no part in."""

    rows: Ints  # [N], into the shots
    labels: Ints  # [N]
    support: Ints  # [N]: how many images made its own class's prototype
    closeness: Floats  # [N, K]: cosines after the transform
    cosines: Floats  # [N, K]: cosines after the projection

    @classmethod
    def none(cls, classes: int) -> "Trials":
        rows, table = np.zeros(0, np.int64), np.zeros((0, classes), np.float32)
        return cls(rows, rows, rows, table, table)

    @classmethod
    def of(
        cls,
        layers: SessionLayers,
        means: Floats,
        counts: Ints,
        vectors: Floats,
        labels: Ints,
        rows: Ints,
    ) -> "Trials":
        closeness, cosines = (
            asked @ prototypes.T
            for asked, prototypes in zip(layers(vectors), layers(means), strict=True)
        )
        if layers.method.even_scores:
            cosines = np.abs(cosines)
        return cls(rows, labels, counts[labels], closeness, cosines)

    @classmethod
    def joined(cls, parts: Sequence["Trials"]) -> "Trials":
        names = [field.name for field in dataclasses.fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def only(self, kept: Bools) -> "Trials":
        return Trials(*(column[kept] for column in vars(self).values()))

    def own(self, table: Floats) -> Floats:
        return table[np.arange(len(table)), self.labels]


def reach(likeness, support):
    return np.sqrt(support * likeness**2 / (1 + (support - 1) * likeness)).astype(np.float32)


def likeness_of(cosines, support):
    c2 = np.square(np.clip(cosines, 0.01, 1))
    b = c2 * (support - 1)
    return (b + np.sqrt(b * b + 4 * support * c2)) / (2 * support)


def calibrate(foundation, layers, knowledge, means, trials):
    counts = knowledge.counts
    own = likeness_of(trials.own(trials.closeness), trials.support)
    prior = foundation.likeness if foundation.trials else 0.5
    likeness = max(0.2, (own.sum() + 5 * prior) / (len(own) + 5))
    lifts = (np.sqrt(likeness) / reach(likeness, counts)) ** layers.method.norm_correction
    return Head(
        foundation,
        layers,
        means,
        lifts.astype(np.float32),
        20.0,
        np.zeros(len(counts), np.float32),
        reach(likeness, counts),
    )


def measured(foundation, trials):
    own = likeness_of(trials.own(trials.closeness), trials.support)
    return dataclasses.replace(
        foundation, trials=len(own), likeness=float(own.mean()), sharpness=20.0
    )
