"""From a picture's patches to its objects: the finder's boxes, each named by the head."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import Floats
from handful.core.common.detections import Detections
from handful.core.common.sheets import PATCH_STEP
from handful.core.learning.head import Head
from handful.core.learning.objects.cells import Cells
from handful.core.learning.objects.finder import Finder, runs

Crops = Callable[[Floats], Floats]  # from boxes to the first part of their embeddings; NaN for none


@dataclass(frozen=True, eq=False)
class ObjectLook:
    """What a project that finds objects has besides its head."""

    finder: Finder | None  # None while every class has only its name
    by_patches: Head | None  # names most boxes alone, where the head also takes a crop
    tallies: NDArray[np.float64]  # a `Tally` of each class's average precision
    kept: Floats  # the share of left-out objects that are counted, at each strictness
    stamp: int = 0
    # A crop takes as long as a small picture, so only the few most doubtful boxes get one.
    most_crops: int = 8
    least_chance: float = 0.2
    sure: float = 0.95

    def named(
        self, head: Head, cells: Cells, boxes: Floats, chances: Floats, crops: Crops
    ) -> Detections:
        """Its classes are places among the head's."""
        pooled = np.vstack([pooled_patches(cells, boxes[run]) for run in runs(len(boxes))])
        verdicts = (self.by_patches or head).judge(pooled)
        best, namings, familiarity = verdicts.best, verdicts.confidence, verdicts.familiarity
        doubts = self.doubts(head, chances, namings)
        rows = np.argsort(-doubts, kind="stable")[: self.most_crops]
        if self.by_patches and len(rows := rows[doubts[rows] > 0]):
            embeddings = np.hstack([crops(boxes[rows]), pooled[rows]])
            seen = ~np.isnan(embeddings[:, 0])
            rows, again = rows[seen], head.judge(embeddings[seen])
            best[rows], namings[rows] = again.best, again.confidence
            familiarity[rows] = again.familiarity
        return Detections(boxes, best, chances, namings, familiarity, self.stamp)

    def doubts(self, head: Head, chances: Floats, namings: Floats) -> Floats:
        """How much each box needs its crop. Only that can show it to be of a class with no picture.

        It keeps to the Array API, so that the export can trace it.
        """
        xp, unsure = chances.__array_namespace__(), self.sure - namings * head.scorer.all_pictured
        return xp.where(chances >= self.least_chance, chances * unsure, 0.0)


def pooled_patches(cells: Cells, boxes: Floats) -> Floats:
    """The last part of each box's embedding."""
    return cells.pooled(boxes) * float(PATCH_STEP)
