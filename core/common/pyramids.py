"""A picture as a search for objects sees it: grids of patches at several scales.

A level is known by its side: the patches along a square of the picture's area. A box's size is
likewise the side of a square of its area, as a share of the picture's.
"""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import Floats

PATCH_SIDE = 14  # pixels
SIDES = (12, 24, 48, 96, 192, 384)
FEWEST_PATCHES = 1.4  # across a class's small boxes, at the finest level
MOST_PATCHES = 8.0  # across its large ones, at the coarsest
FEWEST_PIXELS = 6.5  # of the picture, across a patch: a finer level would show nothing more

Level = NDArray[np.int8]  # [rows, columns, depth]
Pyramid = Mapping[int, Level]  # by side, the coarsest first


def grid_of(width: int, height: int, side: int) -> tuple[int, int]:
    """Rows and columns of patches that keep the picture's shape."""
    stretch = (height / width) ** 0.5
    return max(round(side * stretch), 1), max(round(side / stretch), 1)


def sizes_of(boxes: Floats) -> Floats:
    return np.sqrt((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def sides_for(
    sizes: Iterable[Floats], pixels: float = np.inf, fewest: float = FEWEST_PATCHES
) -> tuple[int, ...]:
    """The levels that show each class's `sizes` a few patches wide, in pictures of such a side."""
    small, large = np.array([np.percentile(some, (35, 90)) for some in sizes]).T
    sharp = [side for side in SIDES if side * FEWEST_PIXELS <= pixels] or SIDES[:1]
    finest = next((side for side in sharp if side * small.min() >= fewest), sharp[-1])
    finest = max(finest, min(SIDES[1], sharp[-1]))  # things turn up further off than when taught
    fitting = [side for side in sharp if side * large.max() <= MOST_PATCHES and side <= finest]
    return tuple(side for side in SIDES if max(fitting, default=SIDES[0]) <= side <= finest)


def packed(level: Level) -> bytes:
    return np.array(level.shape[:2], "<i4").tobytes() + level.tobytes()


def unpacked(data: bytes | memoryview, depth: int) -> Level:
    """Raises ValueError unless `data` is a whole grid of that depth."""
    return np.frombuffer(data, np.int8, offset=8).reshape(*np.frombuffer(data, "<i4", 2), depth)
