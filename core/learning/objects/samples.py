"""What the finder's two networks learn from in one picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.overlaps import SAME_OBJECT, ious
from handful.core.learning.objects.cells import Cells
from handful.core.learning.objects.finder import BOX_STEP, SPANS, runs
from handful.core.learning.objects.perceptron import Samples

CORE, LEAST_CORE = 0.5, 0.75  # patches this share of a box, or so many, from its middle propose it
JITTER = 0.35  # the most that a copy of a box has its edges moved, as a deviation
PLACED = 0.3  # the IoU from which a box is moved onto an object
REJECTED_WEIGHT = 5.0


@dataclass(frozen=True, eq=False)
class Boxed:
    """A taught picture."""

    cells: Cells  # reduced
    finest: bool  # whether its last level is the finder's
    boxes: Floats  # [B, 4]
    rejected: Floats  # [R, 4]: the user said that these are no objects
    doubtful: Bools  # [P]: patches like those of a class whose things may not all be boxed here

    @cached_property
    def squares(self) -> Floats:
        return self.cells.boxes_of(np.arange(len(self.cells.table)))

    def for_proposer(self, each: int, background: int, random: np.random.Generator) -> Samples:
        """At most about `each` patches on a box, and `background` others."""
        cells, squares, count = self.cells, self.squares, len(self.squares)
        owners, offsets = np.full(count, -1), np.zeros((count, 4), np.float32)
        nearest, ignored, near = np.full(count, np.inf), self.doubtful.copy(), np.zeros(count, bool)
        for at, box in enumerate(self.boxes):
            for level in range(len(cells.starts)):
                patches, apart, spans, suits = self._around(box, level)
                near[patches] = True
                distance = np.abs(apart / np.maximum(CORE * spans / 2, LEAST_CORE)).max(axis=1)
                ignored[patches[distance <= 1]] = True
                own = suits & (distance <= 1) & (distance < nearest[patches])
                owners[patches[own]], nearest[patches[own]] = at, distance[own]
                offsets[patches[own], :2], offsets[patches[own], 2:] = apart[own], np.log(spans)
        placed, sizes = owners >= 0, np.bincount(owners + 1)[owners + 1]
        refused = _inside(squares, self.rejected) & ~near
        # Striking patches, and those beside an object, are the ones that it may get wrong.
        striking = np.vecdot(cells.table, cells.table)
        chances = background * (striking / striking.sum() + near / (2 * max(near.sum(), 1)))
        chances = np.where(placed, each / sizes, (chances * ~ignored + refused)).clip(0, 1)
        rows = np.flatnonzero(random.random(count) < chances)
        weights = np.where(placed[rows], sizes[rows].clip(1, each), chances[rows]) ** -0.5
        weights[refused[rows]] = REJECTED_WEIGHT
        rows, weights, offsets = np.tile(rows, 2), np.tile(weights, 2), offsets[np.tile(rows, 2)]
        half = len(rows) // 2
        offsets[half:, 0] *= -1
        quality = placed[rows] * (1 - 0.3 * nearest[rows].clip(0, 1) ** 2)
        described = np.vstack([cells.around(rows[:half], mirrored) for mirrored in (False, True)])
        return Samples(described, quality.astype("f4"), offsets, placed[rows], weights.astype("f4"))

    def for_judge(self, proposals: Floats, each: float, random: np.random.Generator) -> Samples:
        """The `proposals` that are known to be right or wrong, and `each` copies of every box."""
        count = round(each * len(self.boxes))
        true = np.resize(random.permutation(self.boxes), (count, 4))
        copies = np.vstack([true, np.tile(self.rejected, (8, 1))])
        spread = (
            JITTER
            * random.random((len(copies), 1))
            * (1 - 0.7 * (np.arange(len(copies)) >= count))[:, None]
        )
        copies += random.normal(size=copies.shape) * spread * np.tile(_extent(copies), 2)
        boxes = np.vstack([proposals, copies.clip(0, 1)]).astype(np.float32)
        overlaps = ious(boxes, np.vstack([self.boxes, np.zeros((1, 4), np.float32)]))
        best, targets = overlaps.max(axis=1), overlaps.argmax(axis=1)
        refused = ious(boxes, self.rejected).max(axis=1, initial=0) >= SAME_OBJECT
        known = (best >= PLACED / 2) | refused | ~self.doubtful[self._middles(boxes)]
        rows = np.flatnonzero(known & (_extent(boxes) > 1e-4).all(axis=1))
        boxes, best = boxes[rows], best[rows]
        goals = np.vstack([self.boxes, np.zeros((1, 4), np.float32)])[targets[rows]]
        mirrored = random.random(len(rows)) < 0.5
        for some in (boxes, goals):
            some[mirrored] = some[mirrored][:, [2, 1, 0, 3]]
        offsets = (goals - boxes) / np.tile(_extent(boxes), 2) / BOX_STEP
        return Samples(
            np.vstack([self.cells.within(boxes[run]) for run in runs(len(rows))]),
            ((best - PLACED) / 0.5).clip(0, 1),
            offsets,
            best > PLACED,
            np.where(refused[rows], REJECTED_WEIGHT, 1).astype(np.float32),
        )

    def _around(self, box: Floats, level: int) -> tuple[Ints, Floats, Floats, bool]:
        """The patches in and beside a box, their way to its middle, its spans, and whether the
        level answers for it. Lengths are in patches."""
        cells = self.cells
        across = np.array([cells.columns[level], cells.rows[level]])
        start, end = box[:2] * across, box[2:] * across
        first, last = (start - 1).round().clip(0), np.minimum((end + 1).round(), across)
        columns, rows = (it.ravel() for it in np.meshgrid(*map(np.arange, first, last)))
        span, is_last = np.sqrt(np.prod(end - start)), level == len(cells.starts) - 1
        # A little more than the level answers for, since it judges a size roughly.
        suits = (span >= 0.85 * SPANS[0] or (is_last and self.finest)) and (
            span <= 1.15 * SPANS[1] or not level
        )
        patches = (cells.starts[level] + rows * across[0] + columns).astype(np.int64)
        return patches, (start + end) / 2 - np.c_[columns, rows] - 0.5, end - start, bool(suits)

    def _middles(self, boxes: Floats) -> Ints:
        """The patch at each box's middle, at the last level."""
        across = np.array([self.cells.columns[-1], self.cells.rows[-1]])
        column, row = np.minimum((boxes[:, :2] + boxes[:, 2:]) / 2 * across, across - 1).T
        return self.cells.starts[-1] + row.astype(np.int64) * across[0] + column.astype(np.int64)


def _extent(boxes: Floats) -> Floats:
    return boxes[:, 2:] - boxes[:, :2]


def _inside(squares: Floats, boxes: Floats) -> Bools:
    """Which patches have their middles in any of the boxes."""
    middles, inside = (squares[:, :2] + squares[:, 2:]) / 2, np.zeros(len(squares), np.bool_)
    for box in boxes:
        inside |= ((box[:2] <= middles) & (middles <= box[2:])).all(axis=1)
    return inside
