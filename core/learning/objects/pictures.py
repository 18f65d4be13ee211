"""The taught pictures, as the finder gets them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.pyramids import SIDES, Pyramid
from handful.core.learning.objects.cells import Cells

MOSAICS, MOSAIC_SIDE = 12, SIDES[0]
WHOLE = np.array([[0, 0, 1, 1]], np.float32)


@dataclass(frozen=True, eq=False)
class Picture:
    pyramid: Pyramid
    boxes: Floats  # [B, 4]
    labels: Ints  # [B]
    rejected: Floats  # [R, 4]
    complete: Bools  # [K]: the classes of which every object is boxed
    scene: int = 0
    fair: bool = True  # False for a correction, which the model's doubt chose

    @property
    def is_whole(self) -> bool:
        """Whether it is a picture of one thing, with no box drawn."""
        return np.array_equal(self.boxes, WHOLE)

    def cells(self) -> Cells:
        return Cells.of(list(self.pyramid.values()))


def mosaics(wholes: Sequence[Picture], random: np.random.Generator) -> list[Picture]:
    """Pictures of several things each, pieced together from the patches of pictures of one."""
    import cv2

    def mosaic() -> Picture:
        rows, columns = (_cuts(random) for _ in range(2))
        level, boxes, labels = None, [], []
        for top, bottom in rows:
            for left, right in columns:
                picture = wholes[int(random.integers(len(wholes)))]
                patches = next(iter(picture.pyramid.values()))
                if level is None:
                    level = np.zeros((MOSAIC_SIDE, MOSAIC_SIDE, patches.shape[2]), np.int8)
                size = int(right - left), int(bottom - top)
                parts = np.array_split(patches.astype(np.float32), 8, axis=2)
                shrunk = np.dstack([cv2.resize(part, size) for part in parts])
                level[top:bottom, left:right] = shrunk.round()
                boxes.append((left, top, right, bottom))
                labels.append(picture.labels[0])
        assert level is not None
        shares, none = np.array(boxes, np.float32) / np.float32(MOSAIC_SIDE), picture.rejected[:0]
        complete = np.ones_like(picture.complete)
        return Picture({MOSAIC_SIDE: level}, shares, np.array(labels), none, complete, fair=False)

    return [mosaic() for _ in range(min(MOSAICS, 3 * len(wholes)))]


def _cuts(random: np.random.Generator) -> list[tuple[int, int]]:
    shares = np.cumsum(random.uniform(1, 1.8, random.integers(2, 4)))
    edges = np.r_[0, shares / shares[-1] * MOSAIC_SIDE].round().astype(int).tolist()
    return list(pairwise(edges))
