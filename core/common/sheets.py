"""A picture as a close look sees it: a grid of patches, each a vector.

The network takes a square. A long picture is cut into strips that are stacked to fill it, so that
it keeps its shape and its detail at no extra cost.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import Floats, Pixels, pack_vectors, unpack_vectors

PATCH_STEP = np.float32(0.002)  # a patch is a unit vector in whole steps of this
ODD_PATCHES = 6  # that a glimpse keeps
GLIMPSE_NUMBERS = 11  # a strength, two boxes, a stamp and a flaw
MOST_SQUASH = 3  # a picture this many times longer than wide is cut into strips


class Recipe(NamedTuple):
    blocks: tuple[float, ...]  # whose tokens are mixed into a patch, as shares of the depth
    final_norm: bool  # whether they go through the network's last scale and shift
    reach: float  # of the distances between alike patches, against the first recipe's

    @property
    def ends_early(self) -> bool:
        """Whether the patches are ready before the network is through."""
        return max(self.blocks) < 1


# Add one whenever the same picture would give another sheet. A project keeps the one it began with.
RECIPES = {
    2: Recipe((5 / 6, 1.0), final_norm=True, reach=1.0),
    3: Recipe((5 / 6,), final_norm=False, reach=1.35),
    4: Recipe((3 / 4,), final_norm=False, reach=1.45),
}


@dataclass(frozen=True, eq=False)
class Sheet:
    whole: Floats  # [W]: each network's embedding of the picture, end to end
    patches: NDArray[np.int8]  # [P, D], row by row
    attention: Floats  # [P]: how much the network attends to each, 1 on average
    rows: int
    recipe: Recipe = RECIPES[min(RECIPES)]
    colours: Pixels | None = None  # [P, 3]: each one's mean. Formats up to 4 kept none

    @property
    def grid(self) -> tuple[int, int]:
        return self.rows, len(self.patches) // self.rows

    @property
    def patches_only(self) -> bool:
        """Whether the network stopped at the patches, which leaves the rest blank."""
        return not self.whole.any()

    @cached_property
    def key(self) -> bytes:
        return hashlib.sha256(self.patches.data).digest()

    def vectors(self) -> Floats:
        return self.patches * PATCH_STEP

    def shades(self) -> Floats:
        """The colours, from 0 to 1."""
        colours = np.zeros((len(self.patches), 3)) if self.colours is None else self.colours
        return (colours / 255).astype(np.float32)

    def packed(self) -> bytes:
        front = pack_vectors(np.r_[self.rows, self.whole, self.attention])
        colours = b"" if self.colours is None else self.colours.tobytes()
        return front + self.patches.tobytes() + colours

    @classmethod
    def unpacked(cls, data: bytes, whole: int, count: int, depth: int, recipe: Recipe) -> Self:
        """Raises ValueError unless `data` is of these sizes."""
        numbers = 1 + whole + count
        patches = np.frombuffer(data, np.int8, count * depth, 2 * numbers).reshape(count, depth)
        rest = np.frombuffer(data[2 * numbers + patches.size :], np.uint8)
        colours = rest.reshape(count, 3) if len(rest) else None
        (front,) = unpack_vectors(data[: 2 * numbers], numbers)
        if not front[0] >= 1 or count % front[0]:
            raise ValueError("The patches fill no grid.")
        rows, attention = int(front[0]), front[1 + whole :]
        return cls(front[1 : 1 + whole], patches, attention, rows, recipe, colours)


def stitched(tiles: Sequence[Sheet], across: int) -> Sheet:
    """One sheet of alike tiles, given row by row. No attention reaches from tile to tile."""
    (rows, columns), down = tiles[0].grid, len(tiles) // across

    def joined(arrays: Sequence[Any]) -> NDArray[Any]:
        by_tile = np.stack(arrays).reshape(down, across, rows, columns, -1)
        return by_tile.swapaxes(1, 2).reshape(-1, by_tile.shape[-1])

    patches, colours = joined([t.patches for t in tiles]), joined([t.colours for t in tiles])
    even = np.ones(len(patches), np.float32)
    return replace(tiles[0], patches=patches, attention=even, rows=down * rows, colours=colours)


def glimpse_widths(depth: int) -> tuple[int, ...]:
    """What follows the whole picture's parts in a glimpse: two pools, numbers, odd patches."""
    return depth, depth, GLIMPSE_NUMBERS, ODD_PATCHES * depth


def strip_choices(side: int) -> list[tuple[int, float]]:
    """Numbers of strips for a square of `side` patches, each with the length it begins at."""
    counts = [count for count in range(1, 8) if side % count == 0]
    steps = pairwise(counts)
    return [(1, 0), *((count, max(MOST_SQUASH, fewer * count)) for fewer, count in steps)]


def rows_for(width: int, height: int, side: int) -> int:
    """How many rows a picture's `side` x `side` patches lie in."""
    long, short = max(width, height), min(width, height)
    strips = max(count for count, length in strip_choices(side) if long >= length * short)
    return side // strips if width >= height else side * strips


def folded(picture: NDArray[Any], side: int) -> NDArray[Any]:
    """[rows, columns, …] to [side, side, …], a strip at a time."""
    rows, columns, *rest = picture.shape
    down, across = max(1, rows // side), max(1, columns // side)
    strips = picture.reshape(down, rows // down, across, columns // across, *rest)
    return strips.swapaxes(0, 2).reshape(side, side, *rest)


def places_in_square(rows: int, side: int) -> NDArray[np.int64]:
    """For each patch of a picture, row by row, where `folded` puts it."""
    return np.argsort(folded(np.arange(side * side).reshape(rows, -1), side), axis=None)
