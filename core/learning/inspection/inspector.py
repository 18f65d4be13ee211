"""How far a part lies from the good ones: by what is odd on it, or by what it lacks.

P patches of the part are compared with R kept patches of good parts. A distance is half a squared
length. The arithmetic keeps to the Array API, so that the export can trace it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import Floats, Ints, dot
from handful.core.common.sheets import Sheet

FAR = 9.0
CHUNK = 2304  # patches at a time, so that no table of a tiled picture's is held whole


class Patchwork(NamedTuple):
    """A sheet, in arrays that can be traced."""

    vectors: Floats  # [P, D]
    colours: Floats  # [P, 3], from 0 to 1
    cells: Floats  # [P, 2]: row and column
    grid: Floats  # [2]

    @classmethod
    def of(cls, sheet: Sheet) -> "Patchwork":
        cells = np.indices(sheet.grid, np.float32).reshape(2, -1).T
        return cls(sheet.vectors(), sheet.shades(), cells, np.array(sheet.grid, np.float32))

    @property
    def places(self) -> Floats:
        return (self.cells + 0.5) / self.grid


class Matches(NamedTuple):
    distances: Floats  # [P]: to the nearest good patch
    nearest: Ints  # [P]
    apart: Floats  # [P]: to the nearest patch elsewhere on the part itself
    absences: Floats  # [R]: from each good patch to the part's nearest, in looks and in place


@dataclass(frozen=True, eq=False)
class Inspector:
    colouring: Floats  # [3, 3]: how much each change of colour counts
    bank: NDArray[np.float16]  # [R, D + 3]
    places: Floats  # [R, 2]
    usual: Floats  # [R]: its absence from the other good parts
    levels: tuple[float, float] = (1.0, 1.0)  # a typical good part's oddness, and its lack
    odd_patches: int = 6
    lacking_patches: int = 24
    allowance: float = 0.3  # of a match's usual absence, and of the part's mean distance
    floor: float = 0.05  # under this, a distance says nothing more
    lack_power: float = 1.5
    reach: float = 2.5  # patches, within which a flaw may be like itself

    @cached_property
    def table(self) -> Floats:
        xp = self.bank.__array_namespace__()
        return xp.astype(self.bank, xp.float32).T

    @cached_property
    def halves(self) -> Floats:
        return self.table.__array_namespace__().sum(self.table * self.table, axis=0) / 2

    def __call__(self, part: Patchwork) -> tuple[Floats, Floats]:
        """The flaw, which is 1 for a typical good part, and its map [P] on the same scale."""
        return self.flaw(part, self.matches(part))

    def flaw(self, part: Patchwork, matches: Matches) -> tuple[Floats, Floats]:
        xp, (odd, lack) = part.vectors.__array_namespace__(), self.measures(matches)
        odd, lack = odd / self.levels[0], (lack / self.levels[1]) ** self.lack_power
        oddness = self._oddness(matches) / self.levels[0]
        lacks = (self._lacks(matches) / self.levels[1]) ** self.lack_power
        # What is lacking shows where the good parts have it.
        worst = xp.argsort(-lacks)[: self.lacking_patches]
        off = (part.places[:, None, :] - xp.take(self.places, worst, axis=0)) * part.grid
        gaps = xp.exp(-xp.sum(off * off, axis=2) / 4) * xp.take(lacks, worst, axis=0)
        return xp.maximum(odd, lack), xp.where(odd >= lack, oddness, xp.max(gaps, axis=1))

    def described(self, part: Patchwork) -> Floats:
        """[P, D + 3]. Less the part's mean, a patch says little of the light or of the batch."""
        xp, vectors = part.vectors.__array_namespace__(), part.vectors
        centred = vectors - xp.sum(vectors, axis=0) / vectors.shape[0]
        return xp.concat([centred, dot(part.colours, self.colouring)], axis=1)

    def matches(self, part: Patchwork, barred: Floats | None = None) -> Matches:
        """`barred` [R] is added to the distances of those good patches that are left out."""
        xp, every, places = part.vectors.__array_namespace__(), self.described(part), part.places
        count = every.shape[0]
        halves, stride = xp.sum(every * every, axis=1) / 2, 5 * math.isqrt(count // 1000 + 1) | 1
        # One small product gives half the squared distance between two places.
        here = xp.concat([places, xp.ones_like(places[:, :1]), _halves(places)], axis=1)
        there = xp.concat(
            [-self.places, _halves(self.places), xp.ones_like(self.places[:, :1])], axis=1
        )
        found = []
        for start in range(0, count, CHUNK):
            rows = slice(start, min(start + CHUNK, count))
            some, own = every[rows, :], halves[rows][:, None]
            table = self.halves - dot(some, self.table) + own
            absences = xp.min(table + dot(here[rows, :], there.T), axis=0)
            table = table if barred is None else table + barred
            within = halves[::stride] - dot(some, every[::stride, :].T) + own
            down, across = (
                xp.abs(part.cells[rows, at][:, None] - part.cells[::stride, at]) for at in (0, 1)
            )
            within = xp.where(xp.maximum(down, across) < self.reach, FAR, within)
            nearest = xp.argmin(table, axis=1)
            distances = xp.take_along_axis(table, nearest[:, None], axis=1)[:, 0]
            found.append(Matches(distances, nearest, xp.min(within, axis=1), absences))
        *by_patch, by_chunk = zip(*found, strict=True)
        return Matches._make([*map(xp.concat, by_patch), xp.min(xp.stack(by_chunk), axis=0)])

    def measures(self, matches: Matches) -> tuple[Floats, Floats]:
        odd = _top_mean(self._oddness(matches), self.odd_patches)
        return odd, _top_mean(self._lacks(matches), self.lacking_patches)

    def _oddness(self, matches: Matches) -> Floats:
        """[P]. A flaw is unlike the good parts, and unlike the rest of its own part too."""
        xp, distances = matches.distances.__array_namespace__(), matches.distances
        usual = xp.take(self.usual, matches.nearest, axis=0)
        allowed = self.allowance * (usual + xp.sum(distances) / distances.shape[0])
        return xp.maximum(distances - allowed, 1e-3) * xp.sqrt(matches.apart + self.floor)

    def _lacks(self, matches: Matches) -> Floats:
        """[R]. A bare belt has nothing odd on it, and lacks what every good part has."""
        xp = self.usual.__array_namespace__()
        return xp.maximum(matches.absences, 1e-3) / (self.usual + self.floor)


def _top_mean(values: Floats, count: int) -> Floats:
    xp = values.__array_namespace__()
    return xp.mean(xp.sort(values)[-count:])


def _halves(rows: Floats) -> Floats:
    return rows.__array_namespace__().sum(rows * rows, axis=1, keepdims=True) / 2
