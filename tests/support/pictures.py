"""A test picture, and how far a decoded one is from it."""

import io

import numpy as np
import pillow_heif
from PIL import Image


def ramp():
    """Smooth, and different under every turn and flip."""
    y, x = np.mgrid[0:1:64j, 0:1:96j]
    return Image.fromarray((np.dstack([x, y, x * y]) * 255).round().astype(np.uint8))


def saved(image, kind, **options):
    pillow_heif.register_heif_opener()
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def on_the_curve(values, white):
    """How 8-bit `values` are to look when a file of 16 bits has them from 0 to `white`."""
    values = np.asarray(values, float)
    lightest = values if values.ndim == 2 else values.max(axis=2, keepdims=True)
    shown = np.cbrt(lightest / 255 * white / 65535) * 255 * values / lightest.clip(1)
    return Image.fromarray(shown.round().astype(np.uint8))


def gap(image, other):
    assert (image.mode, image.size) == ("RGB", other.size)
    return np.abs(np.asarray(image, float) - np.asarray(other.convert("RGB"), float)).mean()
