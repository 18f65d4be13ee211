"""Pictures of more than 8 bits, brought to 8 on a scale that they all share.

A scale fitted to each picture would make a weak stain look like a strong one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Values = NDArray[np.generic]

_TOP = 65535
_LEAST_FLOAT = 64 / _TOP  # of white; all that is below would have too few levels on the curve
_SAMPLES = 1_000_000


class Scale(NamedTuple):
    black: float
    white: float
    curved: bool = False

    def shown(self, values: Values) -> NDArray[np.uint8]:
        """From `[H, W]` or `[H, W, 3]`."""
        pixels = np.empty(values.shape, np.uint8)
        for top in range(0, len(values), 256):  # in strips, to spare a float copy of a huge picture
            strip = values[top : top + 256].astype(np.float64) - self.black
            shares = np.nan_to_num(strip / (self.white - self.black or 1)).clip(0, 1)
            if self.curved:
                # A cube root, as the eye's lightness is. One gain for a pixel keeps its colour.
                lightest = shares if shares.ndim == 2 else shares.max(axis=2, keepdims=True)
                shares /= np.square(np.cbrt(lightest.clip(1e-12)))
            pixels[top : top + 256] = (255 * shares).round()
        return pixels


def scale_of(values: Values, bits: int = 16, profiled: bool = False) -> Scale:
    """`bits` are those that the file states. It is `profiled` if it says how it is to be shown.

    Other files of 16 bits don't say whether their sensor filled 10 of them or all. The curve has
    room for both.
    """
    if values.dtype == np.uint8 or bits < 16:
        return Scale(0, 2 ** min(bits, 8 * values.itemsize) - 1)
    stride = int((values.size / _SAMPLES) ** 0.5) + 1
    sample = values[::stride, ::stride].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    # Quantiles, so that a few hot or dead pixels don't decide.
    low, high = np.quantile(sample, (1e-4, 1 - 1e-4), method="nearest") if sample.size else (0, 1)
    floats = values.dtype.kind == "f"
    white = 1 if floats and high <= 2 else _TOP
    if low < -high / 4 or high > _TOP or (floats and high < _LEAST_FLOAT * white):
        return Scale(low, high)  # in some unit that can't be known
    levels = sample * (255 / white)
    widened = np.allclose(levels, levels.round(), rtol=0, atol=1e-4)  # it was made from 8 bits
    return Scale(0, white, curved=not (profiled or widened))


def eight_bit(values: Values, bits: int = 16, profiled: bool = False) -> Image.Image:
    """From `[H, W]` or `[H, W, bands]`: grey or RGB, either with an alpha band after it."""
    bands = np.atleast_3d(values)
    count = 3 if bands.shape[2] >= 3 else 1
    colour = bands[..., :3] if count == 3 else bands[..., 0]
    image = Image.fromarray(scale_of(colour, bits, profiled).shown(colour))
    if bands.shape[2] > count:
        alpha = bands[..., count]
        opaque = 255 if alpha.dtype == np.uint8 else float(np.nanmax(alpha))
        image.putalpha(Image.fromarray(Scale(0, opaque).shown(alpha)))
    return image
