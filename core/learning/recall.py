"""Knowing a taught picture again, so that it gets its label whatever the scores say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks, dot, unit

SKETCH = 128  # of a part's numbers, which are plenty to tell one picture from another
REACH = 0.25  # of the way to the nearest other scene; a cosine distance is a squared length
LEAST_RADIUS = 2e-6  # above rounding


@dataclass(frozen=True, eq=False)
class Recall:
    """M pictures. One that has been removed is zeros, and its id and label are -1."""

    part: int
    stride: int
    radius: float  # the most that any reaches
    ids: Ints  # the caller's own
    labels: Ints
    scenes: Ints
    sketches: Floats  # [M, SKETCH], unit vectors
    radii: Floats  # within this cosine distance, a picture is the same picture

    @classmethod
    def none(cls, widths: Sequence[int], part: int, radius: float) -> "Recall":
        stride, numbers = -(-widths[part] // SKETCH), np.zeros(0, np.int64)
        sketches = np.zeros((0, -(-widths[part] // stride)), np.float32)
        return cls(part, stride, radius, numbers, numbers, numbers, sketches, sketches[:, 0])

    def sketch(self, parts: Sequence[Floats]) -> Floats:
        return unit(parts[self.part][:, :: self.stride])

    def plus(self, sketches: Floats, ids: Ints, labels: Ints, scenes: Ints) -> "Recall":
        every, numbers = np.vstack([self.sketches, sketches]), np.r_[self.scenes, scenes]
        radii = np.zeros(len(ids), np.float32)
        for rows in blocks(len(ids) * bool(self.radius), len(every) // 8):
            cosines = sketches[rows] @ every.T
            cosines[scenes[rows, None] == numbers] = -1
            radii[rows] = ((1 - cosines.max(axis=1)) * REACH**2).clip(LEAST_RADIUS, self.radius)
        ids, labels, radii = (
            np.r_[self.ids, ids],
            np.r_[self.labels, labels],
            np.r_[self.radii, radii],
        )
        return replace(self, ids=ids, labels=labels, scenes=numbers, sketches=every, radii=radii)

    def relabelled(self, labels: Ints) -> "Recall":
        """The label -1 removes a picture."""
        if not (gone := (labels < 0) & (self.labels >= 0)).any():
            return replace(self, labels=labels)
        ids, sketches = np.where(gone, -1, self.ids), self.sketches * ~gone[:, None]
        return replace(self, ids=ids, labels=labels, sketches=sketches, radii=self.radii * ~gone)

    def __call__(self, parts: Sequence[Floats]) -> tuple[Ints, Bools]:
        """[N, 1]: the nearest taught picture's label, and whether it is the same picture."""
        xp, cosines = self.radii.__array_namespace__(), dot(self.sketch(parts), self.sketches.T)
        nearest = xp.argmax(cosines, axis=1)
        same = 1 - xp.max(cosines, axis=1) < xp.take(self.radii, nearest, axis=0)
        return xp.take(self.labels, nearest, axis=0)[:, None], same[:, None]
