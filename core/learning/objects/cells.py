"""A pyramid's patches in one table, and what a box or a patch is described by.

All but `of` and `near` keeps to the Array API, so that the export can trace it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from handful.core.common.arrays import Floats, Ints, clamp, unit

NARROW = 32  # of a patch's numbers, by which it is compared with those around it
BOX_GRID, BOX_REACH, BOX_NUMBERS = 6, 1.4, 20  # points across a box and its surroundings
INNER_GRID, INNER_REACH = 3, 0.75
BEST_SPAN = 5.0  # a box is described at the level where it is nearest to so many patches wide


@dataclass(frozen=True, eq=False)
class Cells:
    table: Floats  # [P, d]: level after level, row by row
    starts: Ints  # [L]: where each level begins
    rows: Ints  # [L]
    columns: Ints

    @classmethod
    def of(cls, levels: Sequence[Any]) -> Self:
        """Each [rows, columns, d], the coarsest first."""
        rows, columns = np.array([level.shape[:2] for level in levels], np.int64).T
        table = np.concatenate([level.reshape(-1, level.shape[2]) for level in levels])
        return cls(table, np.cumsum(rows * columns) - rows * columns, rows, columns)

    def near(self, boxes: Floats, count: int, random: np.random.Generator) -> Ints:
        """Patches drawn from in and beside the boxes."""
        some = boxes[random.integers(len(boxes), size=count)]
        level, extent = self._level_of(some), some[:, 2:] - some[:, :2]
        points = some[:, :2] + extent * random.uniform(-0.2, 1.2, (count, 2))
        at = (points * np.c_[self.columns[level], self.rows[level]]).astype(np.int64)
        return self._index(level, at[:, 1:], at[:, :1])[0].ravel()

    @cached_property
    def narrow(self) -> Floats:
        return self.table[:, :NARROW] + 0  # a copy, from which rows are gathered far quicker

    def places(self, patches: Ints) -> tuple[Ints, Ints, Ints]:
        """The level, the row and the column of each."""
        xp = patches.__array_namespace__()
        level = xp.sum(xp.astype(patches[:, None] >= self.starts, xp.int64), axis=1) - 1
        within, columns = patches - xp.take(self.starts, level), xp.take(self.columns, level)
        return level, within // columns, within % columns

    def boxes_of(self, patches: Ints) -> Floats:
        """[N, 4]: each patch's own square."""
        xp, (level, row, column) = patches.__array_namespace__(), self.places(patches)
        corner = xp.astype(xp.stack([column, row], axis=1), xp.float32)
        across = xp.take(xp.stack([self.columns, self.rows], axis=1), level, axis=0)
        across = xp.astype(across, xp.float32)
        return xp.concat([corner / across, (corner + 1) / across], axis=1)

    def around(self, patches: Ints, mirrored: bool = False) -> Floats:
        """A patch, its eight neighbours, and how like it the 5 x 5 around it are."""
        xp, (level, row, column) = patches.__array_namespace__(), self.places(patches)
        steps = xp.arange(-2, 3)
        down, across = row[:, None] + steps, column[:, None] + (-steps if mirrored else steps)
        index, inside = self._index(level, down, across)
        window = _rows(self.narrow, index, 5) * xp.astype(inside, xp.float32)[..., None]
        near = xp.reshape(window[:, 1:4, 1:4, :], (-1, 9 * NARROW))
        own = xp.take(self.table, patches, axis=0)
        return xp.concat([own, near, _likeness(window, own, 5)], axis=1)

    def within(self, boxes: Floats) -> Floats:
        """What is in a box, the layout of it and its surroundings, and how like the inside each
        point of that is. The last shows an object's outline, whatever the object.

        A box whose left and right are swapped is seen mirrored.
        """
        xp, inner = boxes.__array_namespace__(), self.pooled(boxes)
        grid = self._sampled(self.narrow, boxes, BOX_GRID, BOX_REACH)
        layout = xp.reshape(grid[..., :BOX_NUMBERS], (-1, BOX_GRID**2 * BOX_NUMBERS))
        return xp.concat([inner, 0.6 * layout, _likeness(grid, inner, BOX_GRID)], axis=1)

    def pooled(self, boxes: Floats) -> Floats:
        """[N, d]: the mean of each box's middle."""
        xp = boxes.__array_namespace__()
        return xp.mean(self._sampled(self.table, boxes, INNER_GRID, INNER_REACH), axis=(1, 2))

    def _sampled(self, table: Floats, boxes: Floats, count: int, reach: float) -> Floats:
        """[N, count, count, d]: bilinear, over `reach` times each box. Zeros off the picture."""
        xp, extent = boxes.__array_namespace__(), boxes[:, 2:] - boxes[:, :2]
        rows, columns = (xp.astype(it, xp.float32) for it in (self.rows, self.columns))
        level = self._level_of(boxes)
        steps = xp.asarray((reach * ((np.arange(count) + 0.5) / count - 0.5) + 0.5).astype("f4"))

        def taps(axis: int, lengths: Floats) -> list[tuple[Ints, Floats]]:
            shares = boxes[:, axis : axis + 1] + extent[:, axis : axis + 1] * steps
            at = shares * xp.take(lengths, level)[:, None] - 0.5
            before, inside = xp.floor(at), xp.astype(shares == clamp(shares, 0.0, 1.0), xp.float32)
            first = xp.astype(before, xp.int64)
            return [(first, (before + 1 - at) * inside), (first + 1, (at - before) * inside)]

        total = None
        for down, weights in taps(1, rows):
            for across, others in taps(0, columns):
                values = _rows(table, self._index(level, down, across)[0], count)
                values = values * (weights[:, :, None] * others[:, None, :])[..., None]
                total = values if total is None else total + values
        assert total is not None
        return total

    def _level_of(self, boxes: Floats) -> Ints:
        xp, extent = boxes.__array_namespace__(), boxes[:, 2:] - boxes[:, :2]
        patches = xp.astype(self.rows * self.columns, xp.float32)
        areas = xp.abs(extent[:, :1] * extent[:, 1:]) * patches
        return xp.argmin(xp.abs(xp.log(areas + 1e-6) - 2 * math.log(BEST_SPAN)), axis=1)

    def _index(self, level: Ints, down: Ints, across: Ints) -> tuple[Ints, Any]:
        """Both [N, G, G]: the nearest patch in the table, and whether it is the one asked for."""
        xp = level.__array_namespace__()
        starts, rows, columns = (
            xp.take(it, level)[:, None] for it in (self.starts, self.rows, self.columns)
        )
        row = xp.minimum(xp.maximum(down, 0), rows - 1)
        column = xp.minimum(xp.maximum(across, 0), columns - 1)
        index = (starts + row * columns)[:, :, None] + column[:, None, :]
        return index, (row == down)[:, :, None] & (column == across)[:, None, :]


def _rows(table: Floats, index: Ints, count: int) -> Floats:
    xp = index.__array_namespace__()
    found = xp.take(table, xp.reshape(index, (-1,)), axis=0)
    return xp.reshape(found, (-1, count, count, table.shape[1]))


def _likeness(grid: Floats, inner: Floats, count: int) -> Floats:
    """[N, count ** 2]: cosines, spread about as widely as a patch's numbers."""
    xp = grid.__array_namespace__()
    points = xp.reshape(grid, (-1, count**2, NARROW))
    products = (points @ unit(inner[:, :NARROW])[:, :, None])[:, :, 0]
    return 4 * products / xp.sqrt(xp.vecdot(points, points) + 1e-6) - 2
