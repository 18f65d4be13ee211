"""Where the objects are, of whatever class: each patch proposes a box, and each box is judged."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Floats, Ints, clamp, dot
from handful.core.common.detections import MOST_OBJECTS
from handful.core.common.overlaps import suppressed
from handful.core.learning.objects.cells import Cells
from handful.core.learning.objects.perceptron import Perceptron, sigmoid

SPANS = 2.0, 8.0  # a level answers for objects so many patches wide, and the outer ones for more
BOX_STEP = 0.25  # of its width or height, that a judged box's edge moves for an offset of 1
MOST_PROPOSALS = 2 * MOST_OBJECTS
AT_ONCE = 512  # boxes or patches; their descriptors stay in the core's cache


@dataclass(frozen=True, eq=False)
class Finder:
    sides: tuple[int, ...]  # of the levels
    centre: Floats  # [D]: the mean patch
    axes: Floats  # [D, d]: its principal components, half whitened
    proposer: Perceptron
    judge: Perceptron
    threshold: float = 0.45  # the score at which a box is as likely an object as not
    steepness: float = 10.0
    least_proposal: float = 0.05
    proposal_overlap: float = 0.7
    overlap: float = 0.45  # of two boxes, past which they are of one object
    least_score: float = 0.05

    def __call__(self, patches: Cells) -> tuple[Floats, Floats]:
        """Boxes [N, 4] and their scores, the best first."""
        cells = self.reduced(patches)
        return self.settled(cells, *self.proposals(cells))

    def reduced(self, patches: Cells) -> Cells:
        table = np.empty((len(patches.table), self.axes.shape[1]), np.float32)
        for run in runs(len(table)):
            table[run] = self.components(patches.table[run])
        return replace(patches, table=table)

    def proposals(self, cells: Cells, most: int = MOST_PROPOSALS) -> tuple[Floats, Floats]:
        every = np.arange(len(cells.table))
        boxes, scores = _joined([self.proposed(cells, every[run]) for run in runs(len(every))])
        likely = np.flatnonzero(scores > self.least_proposal)
        kept = likely[suppressed(boxes[likely], scores[likely], self.proposal_overlap, most)]
        return boxes[kept], scores[kept]

    def settled(self, cells: Cells, boxes: Floats, scores: Floats) -> tuple[Floats, Floats]:
        each = [self.judged(cells, boxes[run], scores[run]) for run in runs(len(boxes))]
        boxes, scores = _joined(each)
        kept = suppressed(boxes, scores, self.overlap, MOST_OBJECTS)
        kept = kept[scores[kept] > self.least_score]
        return boxes[kept], scores[kept]

    # What follows keeps to the Array API, so that the export can trace it.

    def components(self, patches: Floats) -> Floats:
        return dot(patches - self.centre, self.axes)

    def proposed(self, cells: Cells, patches: Ints) -> tuple[Floats, Floats]:
        """The box that each patch proposes, and its score."""
        xp, said = patches.__array_namespace__(), self.proposer(cells.around(patches))
        own, level = cells.boxes_of(patches), cells.places(patches)[0]
        pitch, spans = own[:, 2:] - own[:, :2], xp.exp(clamp(said[:, 3:], -1.0, 5.0))
        middle, half = own[:, :2] + pitch * (0.5 + said[:, 1:3]), pitch * spans / 2
        span, finest = xp.sqrt(spans[:, 0] * spans[:, 1]), level == len(self.sides) - 1
        suits = ((span >= SPANS[0]) | finest) & ((span <= SPANS[1]) | (level == 0))
        boxes = clamp(xp.concat([middle - half, middle + half], axis=1), 0.0, 1.0)
        return boxes, xp.where(suits, sigmoid(said[:, 0]), 0.0)

    def judged(self, cells: Cells, boxes: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """The boxes moved onto their objects, with the scores of both networks together."""
        xp, said = boxes.__array_namespace__(), self.judge(cells.within(boxes))
        extent = xp.concat([boxes[:, 2:] - boxes[:, :2]] * 2, axis=1)
        boxes = clamp(boxes + clamp(said[:, 1:] * BOX_STEP, -0.45, 0.45) * extent, 0.0, 1.0)
        seen = (boxes[:, 0] < boxes[:, 2]) & (boxes[:, 1] < boxes[:, 3])
        return boxes, xp.where(seen, xp.sqrt(scores * sigmoid(said[:, 0])), 0.0)

    def chances(self, scores: Floats) -> Floats:
        """That each is an object."""
        return sigmoid(self.steepness * (scores - self.threshold))


def runs(count: int) -> list[slice]:
    return [slice(start, start + AT_ONCE) for start in range(0, max(count, 1), AT_ONCE)]


def _joined(pairs: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    boxes, scores = map(np.concatenate, zip(*pairs, strict=True))
    return boxes, scores
