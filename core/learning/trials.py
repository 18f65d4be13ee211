"""Images scored as strangers: the evidence behind every figure and every calibration."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.learning.spaces import SessionLayers


@dataclass(frozen=True, eq=False)
class Trials:
    """N images, each scored by layers and prototypes that it had no part in."""

    rows: Ints  # [N], into the shots
    labels: Ints  # [N]
    support: Ints  # [N]: how many images made its own class's prototype
    weights: Floats  # [N]: a class's images of one scene share a weight of 1
    closeness: Floats  # [N, K]: cosines after the transform
    cosines: Floats  # [N, K]: cosines after the projection

    @classmethod
    def none(cls, classes: int) -> "Trials":
        rows, table = np.zeros(0, np.int64), np.zeros((0, classes), np.float32)
        return cls(rows, rows, rows, table[:, 0], table, table)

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
        return cls(rows, labels, counts[labels], np.ones(len(rows), np.float32), closeness, cosines)

    @classmethod
    def joined(cls, parts: Sequence["Trials"]) -> "Trials":
        names = [field.name for field in dataclasses.fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def only(self, kept: Bools) -> "Trials":
        return Trials(*(column[kept] for column in vars(self).values()))

    def own(self, table: Floats) -> Floats:
        return table[np.arange(len(table)), self.labels]
