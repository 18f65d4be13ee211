"""The taught pictures, as the finder gets them."""

from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.pyramids import Pyramid
from handful.core.learning.objects.cells import Cells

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
