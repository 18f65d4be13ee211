"""Pictures of more than 8 bits, brought to 8 neither clipped white nor left black."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Values = NDArray[np.generic]

# Files don't say how many of their bits a sensor filled: floats to 1, or 8, 10, 12, 14, 16 bits.
_WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)
_SAMPLES = 1_000_000


def range_of(values: Values) -> tuple[float, float]:
    """The values that are to be black and white."""
    if values.dtype == np.uint8:
        return 0, 255
    stride = int((values.size / _SAMPLES) ** 0.5) + 1
    sample = values[::stride, ::stride].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    # Quantiles, so that a few hot or dead pixels don't set the range.
    low, high = np.quantile(sample, (1e-4, 1 - 1e-4), method="nearest") if sample.size else (0, 1)
    white = next((level for level in _WHITE_LEVELS if high <= 1.01 * level), None)
    if white is None or low < -0.05 * abs(high):
        return low, high
    return 0, white if high >= white / 4 else high


def scaled(values: Values, black: float, white: float) -> NDArray[np.uint8]:
    pixels = np.empty(values.shape, np.uint8)
    for top in range(0, len(values), 256):  # in strips, to spare a float copy of a huge picture
        strip = (values[top : top + 256].astype(np.float64) - black) * (255 / (white - black or 1))
        pixels[top : top + 256] = np.nan_to_num(strip).clip(0, 255).round()
    return pixels


def eight_bit(values: Values) -> Image.Image:
    """From `[H, W]` or `[H, W, bands]`: grey or RGB, either with an alpha band after it."""
    bands = np.atleast_3d(values)
    count = 3 if bands.shape[2] >= 3 else 1
    colour = bands[..., :3] if count == 3 else bands[..., 0]
    image = Image.fromarray(scaled(colour, *range_of(colour)))
    if bands.shape[2] > count:
        alpha = bands[..., count]
        image.putalpha(Image.fromarray(scaled(alpha, *range_of(alpha))))
    return image
