"""Camera RAW files."""

import io
from collections.abc import Callable
from contextlib import suppress

from PIL import ExifTags, Image

from handful.core.images.formats import UnreadableImage, check_size
from handful.core.images.plugins import open_as

_TURNS = {
    3: Image.Transpose.ROTATE_180,
    5: Image.Transpose.ROTATE_90,
    6: Image.Transpose.ROTATE_270,
}  # by LibRaw's "flip"


def developed(
    content: bytes, side: int, decode: Callable[[bytes, int], Image.Image]
) -> Image.Image:
    """The camera's own JPEG, which is what viewers show. If that is small, the sensor's values."""
    import rawpy

    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(content))
            sizes = raw.sizes
            check_size(sizes.raw_width, sizes.raw_height)
            with suppress(rawpy.LibRawError, OSError, UnreadableImage):
                preview = raw.extract_thumb()
                if isinstance(preview.data, bytes):
                    header = open_as(preview.data, "JPEG")
                    if min(header.size) >= min(side, sizes.width, sizes.height):
                        image = decode(preview.data, side)
                        turned = header.getexif().get(ExifTags.Base.Orientation, 1) != 1
                        turn = None if turned else _TURNS.get(sizes.flip)
                        return image if turn is None else image.transpose(turn)
            halved = min(sizes.width, sizes.height) >= 2 * side
            # The curve is sRGB's; LibRaw's own is a television's.
            pixels = raw.postprocess(use_camera_wb=True, half_size=halved, gamma=(2.4, 12.92))
    except rawpy.LibRawError as error:
        raise UnreadableImage(
            "The RAW file is damaged, or from a camera that Handful doesn't know. "
            "Export a JPEG or TIFF of it."
        ) from error
    return Image.fromarray(pixels)
