"""Any pixel format to 8-bit sRGB, as a viewer would show it."""

import functools
import io
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

# Files don't say how many of their bits a sensor filled: floats to 1, or 8, 10, 12, 14, 16 bits.
_WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)
_SAMPLES = 1_000_000


def eight_bit(values: NDArray[np.generic]) -> Image.Image:
    """Deep grey `[H, W]` or colour `[H, W, 3]` values, neither clipped white nor left black."""
    stride = int((values.size / _SAMPLES) ** 0.5) + 1
    sample = values[::stride, ::stride].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    # Quantiles, so that a few hot or dead pixels don't set the range.
    low, high = np.quantile(sample, (1e-4, 1 - 1e-4), method="nearest") if sample.size else (0, 1)
    white = next((level for level in _WHITE_LEVELS if high <= level), None)
    if white is None or low < -0.05 * abs(high):
        black, span = low, high - low
    else:
        black, span = 0, white if high >= white / 4 else high
    pixels = np.empty(values.shape, np.uint8)
    for top in range(0, len(values), 256):  # in strips, to spare a float copy of a huge picture
        strip = (values[top : top + 256].astype(np.float64) - black) * (255 / (span or 1))
        pixels[top : top + 256] = np.nan_to_num(strip).clip(0, 255).round()
    return Image.fromarray(pixels)


@functools.lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    from PIL import ImageCms

    try:
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        description = ImageCms.getProfileDescription(embedded).lower()
        if mode == "RGB" and description.startswith("srgb") and "linear" not in description:
            return None
        return ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None  # viewers, too, ignore a profile that is damaged or meant for another mode


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An "L", "LA", "RGB", "RGBA" or "CMYK" image as opaque sRGB."""
    alpha = None
    if image.mode in ("LA", "RGBA"):
        alpha = image.getchannel("A")
        image = image.convert(image.mode[:-1])
    transform = _transform_to_srgb(profile, image.mode) if isinstance(profile, bytes) else None
    if transform is not None:
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    return image if alpha is None else _flattened(image, alpha)


def _flattened(image: Image.Image, alpha: Image.Image) -> Image.Image:
    on_white = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    if np.asarray(on_white).min() < 245 or alpha.getbbox() is None:
        return on_white
    # A white logo would vanish.
    return Image.composite(image, Image.new("RGB", image.size, "black"), alpha)
