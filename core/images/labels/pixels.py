"""The little that labels need to know of a picture itself."""

from typing import TYPE_CHECKING

from handful.core.images.formats import check_size, format_of
from handful.core.images.sources import Source

if TYPE_CHECKING:
    from PIL.Image import Image

_SIDEWAYS = (5, 6, 7, 8)  # EXIF's orientations


def upright_size(source: Source) -> tuple[int, int] | None:
    """None if Pillow can't read it. Teaching names the cause of that."""
    from PIL.ExifTags import Base

    try:
        image = _opened(source)
        # The TIFF reader has turned its size already.
        turned = image.format != "TIFF" and image.getexif().get(Base.Orientation) in _SIDEWAYS
    except Exception:  # decoders answer damage with almost any kind of error
        return None
    return (image.height, image.width) if turned else image.size


def exact_values(source: Source, side: int) -> "Image | None":
    """Upright and at most `side` long, with no value blended or scaled: a mask's may be 0 and 1."""
    from PIL import Image, ImageOps

    try:
        image = _opened(source)
        image.draft(None, (side, side))
        image = ImageOps.exif_transpose(image)
        size = min(image.width, side), min(image.height, side)
        return image.resize(size, Image.Resampling.NEAREST)
    except Exception:
        return None


def _opened(source: Source) -> "Image":
    from handful.core.images.plugins import open_as

    content = source.read()
    image = open_as(content, format_of(content) or "")
    check_size(*image.size)
    return image
