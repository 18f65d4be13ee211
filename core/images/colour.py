"""Colour profiles and transparency to opaque sRGB, as a viewer would show it."""

import functools
import io
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform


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
