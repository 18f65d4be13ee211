"""A microscope's channels, slices and frames as one picture, combined as ImageJ does."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from handful.core.images.depth import Values, scale_of

Colour = tuple[int, int, int]

# ImageJ's order: red, green, blue, grey, cyan, magenta, yellow.
USUAL_COLOURS: tuple[Colour, ...] = (
    *((255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)),
    *((0, 255, 255), (255, 0, 255), (255, 255, 0)),
)
_SAMPLED_ROWS = 128


def flattened(values: Values, axes: str) -> Values:
    """To `[H, W, channels]`. `axes` are tifffile's: Z is projected, and C and S are channels.

    Of any other axis, such as time, the first step that shows something is kept.
    """
    for axis in [axis for axis in axes if axis not in "YXCS"]:
        place = axes.index(axis)
        if axis == "Z":
            values = np.fmax.reduce(values, axis=place)
        else:
            steps = np.moveaxis(values, place, 0)
            values = next((step for step in steps if step.min() != step.max()), steps[0])
        axes = axes.replace(axis, "", 1)
    values = np.moveaxis(values, (axes.index("Y"), axes.index("X")), (0, 1))
    return values.reshape(*values.shape[:2], -1)


def composite(channels: Values, colours: Sequence[Colour], bits: int) -> Image.Image:
    """Each channel in its colour, added up. Without `colours`, a lone picture stays grey."""
    planes = list(np.moveaxis(channels, 2, 0))
    filled = [place for place, plane in enumerate(planes) if _shows_something(plane)]
    filled = filled or [place for place, plane in enumerate(planes) if plane.any()] or [0]
    scale = scale_of(channels, bits)
    if len(filled) == 1 and len(colours) < len(planes):
        return Image.fromarray(scale.shown(planes[filled[0]]))
    if len(colours) < len(planes):
        colours = [USUAL_COLOURS[place % len(USUAL_COLOURS)] for place in range(len(planes))]
    tints = np.array(colours[: len(planes)], np.float32)
    tints /= tints.sum(axis=0).clip(255)  # or many bright bands would add up to plain white
    total = np.zeros((*channels.shape[:2], 3), np.float32)
    for place in filled:
        total += scale.shown(planes[place])[..., None] * tints[place]
    return Image.fromarray(total.round().astype(np.uint8))


def _shows_something(plane: Values) -> bool:
    """An empty channel is flat or a sensor's noise, in which neighbours are unrelated."""
    rows = np.nan_to_num(plane[:: len(plane) // _SAMPLED_ROWS + 1].astype(np.float64), posinf=0)
    return rows.shape[1] > 1 and bool(np.diff(rows).var() < 1.6 * rows.var())
