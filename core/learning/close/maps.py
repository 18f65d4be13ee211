"""Maps, which hold a number for each patch, row by row, and their boxes."""

from collections.abc import Iterable

import numpy as np

from handful.core.common.arrays import TINY, Floats, softmax
from handful.core.common.boxes import Box

Grid = tuple[int, int]

FOCUS = 2.0  # logits for a map's own deviation
BOX_BLUR = 0.3
BOX_LEVEL = 0.35  # of the way from a map's mean to its peak
BOX_REACH = 28  # patches from the peak


def blurred(values: Floats, grid: Grid, neighbours: float) -> Floats:
    """`neighbours` is the weight of the patch on either side, against 1 for the patch itself."""
    x = np.pad(values.reshape(grid), 1, mode="edge")
    x = x[1:-1] + neighbours * (x[:-2] + x[2:])
    x = x[:, 1:-1] + neighbours * (x[:, :-2] + x[:, 2:])
    return x.ravel() / (1 + 2 * neighbours) ** 2


def focus(values: Floats, sharpness: float = FOCUS) -> Floats:
    """Weights that sum to 1, and lie mostly on what stands out."""
    return softmax(sharpness * values / max(float(values.std()), TINY))


def box_around_peak(values: Floats, grid: Grid) -> Box:
    """Around the high patches that touch the highest, or touch those that do."""
    x, (rows, columns) = blurred(values, grid, BOX_BLUR).reshape(grid), grid
    high = x >= min(x.mean() + BOX_LEVEL * (x.max() - x.mean()), x.max())
    reached = np.zeros((rows + 2, columns + 2), np.bool_)
    inside = reached[1:-1, 1:-1]
    inside[np.unravel_index(x.argmax(), grid)] = True
    for _ in range(BOX_REACH):
        near = reached[:-2] | reached[1:-1] | reached[2:]
        grown = high & (near[:, :-2] | near[:, 1:-1] | near[:, 2:])
        if (grown == inside).all():
            break
        inside[:] = grown
    ys, xs = (places.tolist() for places in np.nonzero(inside))
    return Box(min(xs) / columns, min(ys) / rows, (max(xs) + 1) / columns, (max(ys) + 1) / rows)


def covered(boxes: Iterable[Box], grid: Grid) -> Floats:
    """The share of each patch that lies in a box."""

    def along(start: float, end: float, count: int) -> Floats:
        edges = np.arange(count, dtype=np.float32)
        return (np.minimum(edges + 1, end * count) - np.maximum(edges, start * count)).clip(0)

    shares = np.zeros(grid, np.float32)
    for box in boxes:
        lines = along(box.top, box.bottom, grid[0]), along(box.left, box.right, grid[1])
        shares = np.maximum(shares, np.outer(*lines))
    return shares.ravel()
