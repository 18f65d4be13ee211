"""Pictures of more than 8 bits, brought to 8 neither clipped white nor left black."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps

from handful.core.images.formats import check_size

# Files don't say how many of their bits a sensor filled: floats to 1, or 8, 10, 12, 14, 16 bits.
_WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)
_SAMPLES = 1_000_000
_MIN_IS_WHITE, _RGB, _UNSIGNED = 0, 2, (1,)  # values of TIFF tags


def eight_bit(values: NDArray[np.generic]) -> Image.Image:
    """From grey `[H, W]` or colour `[H, W, 3]` values."""
    stride = int((values.size / _SAMPLES) ** 0.5) + 1
    sample = values[::stride, ::stride].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    # Quantiles, so that a few hot or dead pixels don't set the range.
    low, high = np.quantile(sample, (1e-4, 1 - 1e-4), method="nearest") if sample.size else (0, 1)
    white = next((level for level in _WHITE_LEVELS if high <= 1.01 * level), None)
    if white is None or low < -0.05 * abs(high):
        black, span = low, high - low
    else:
        black, span = 0, white if high >= white / 4 else high
    pixels = np.empty(values.shape, np.uint8)
    for top in range(0, len(values), 256):  # in strips, to spare a float copy of a huge picture
        strip = (values[top : top + 256].astype(np.float64) - black) * (255 / (span or 1))
        pixels[top : top + 256] = np.nan_to_num(strip).clip(0, 255).round()
    return Image.fromarray(pixels)


def deep_grey(opened: ImageFile.ImageFile) -> Image.Image:
    values = np.asarray(opened)
    tags = getattr(opened, "tag_v2", None)
    if tags is None:
        return eight_bit(values)
    if opened.mode == "I" and tags.get(ExifTags.Base.SampleFormat, _UNSIGNED) == _UNSIGNED:
        values = values.view(np.uint32)
    inverted = tags.get(ExifTags.Base.PhotometricInterpretation) == _MIN_IS_WHITE
    return ImageOps.invert(eight_bit(values)) if inverted else eight_bit(values)


def is_deep_colour(unloaded: ImageFile.ImageFile) -> bool:
    layouts = (str(tile.args) for tile in unloaded.tile)
    return unloaded.mode in ("RGB", "RGBA") and any(";16" in layout for layout in layouts)


def deep_colour(opened: ImageFile.ImageFile, content: bytes) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low."""
    high = np.asarray(opened)[..., :3]
    if high.max() >= 64:
        return opened

    def swapped(layout: str) -> str:
        return layout[:-1] + ("L" if layout.endswith("B") else "B")

    low = Image.open(io.BytesIO(content))
    low.tile = [
        tile._replace(
            args=(swapped(tile.args[0]), *tile.args[1:])
            if isinstance(tile.args, tuple)
            else swapped(str(tile.args))
        )
        for tile in low.tile
    ]
    image = eight_bit(high.astype(np.uint16) << 8 | np.asarray(low)[..., :3])
    if opened.mode == "RGBA":
        image.putalpha(opened.getchannel("A"))
    return image


def scientific_tiff(content: bytes) -> Image.Image:
    """The layouts that Pillow lacks: floating-point colour, 16- and 64-bit floats, many bands."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(content)) as file:
        page = file.pages.first
        check_size(page.imagewidth, page.imagelength, page.nbytes)
        planes, _, height, width, samples = page.shaped
        values = page.asarray(squeeze=False)[:, 0]
        bands = np.moveaxis(values, 0, -1).reshape(height, width, samples * planes)
        image = eight_bit(bands[..., :3] if page.photometric == _RGB else bands[..., 0])
        image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
        return ImageOps.invert(image) if page.photometric == _MIN_IS_WHITE else image
