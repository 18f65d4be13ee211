"""The cosines between classes, whether they have pictures or only a name."""

from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.snapshots import Stage
from handful.core.learning.head import Head


class Directions(NamedTuple):
    """As in the scorer, a class with no picture meets every other on their names.

    The name of a class that has pictures is the one that they bear out.
    """

    prototypes: Floats
    names: Floats
    by_name: Bools

    @classmethod
    def of(cls, head: Head, stage: Stage) -> "Directions":
        prototypes, by_name = head.prototypes_at(stage), head.scorer.counts == 0
        names = head.names_at(stage) if by_name.any() else prototypes[:, :0]
        return cls(prototypes, names, by_name)

    def cosines(self, rows: Ints | slice, columns: Ints | slice) -> Floats:
        cosines = self.prototypes[rows] @ self.prototypes[columns].T
        if self.by_name.any():
            either = self.by_name[rows, None] | self.by_name[columns]
            cosines = np.where(either, self.names[rows] @ self.names[columns].T, cosines)
        return cosines.clip(-1, 1)
