"""Files that Pillow can't read, or reads with only 8 of their bits."""

import re

import numpy as np
from PIL import Image, ImageFile

from handful.core.images.depth import Scale, eight_bit
from handful.core.images.formats import check_size

_JXL_RATIOS = (0, 1, 1.2, 4 / 3, 1.5, 16 / 9, 1.25, 2)


def deep_picture(unloaded: ImageFile.ImageFile, content: bytes) -> Image.Image | None:
    """None for a file of 8 bits."""
    if unloaded.format == "PPM":
        return _portable_picture(unloaded, content)
    if unloaded.format == "PNG":
        bits = content[24]
    else:
        bits = _jpeg_2000_bits(content) if unloaded.format == "JPEG2000" else 8
    if bits <= 8:
        return None
    import imagecodecs

    pixels = unloaded.width * unloaded.height
    check_size(*unloaded.size, 2 * len(unloaded.getbands()) * pixels)
    decode = imagecodecs.png_decode if unloaded.format == "PNG" else imagecodecs.jpeg2k_decode
    profiled = bool(unloaded.info.get("icc_profile")) or "srgb" in unloaded.info
    return eight_bit(decode(content), bits, profiled)


def _jpeg_2000_bits(content: bytes) -> int:
    return (content[content.index(b"\xff\x4f\xff\x51") + 42] & 0x7F) + 1


def _portable_picture(unloaded: ImageFile.ImageFile, content: bytes) -> Image.Image | None:
    start = unloaded.tile[0].offset
    fields = re.sub(rb"#.*", b"", content[:start]).split()
    if len(fields) < 4 or int(fields[3]) <= 255:
        return None
    shape = unloaded.height, unloaded.width, len(unloaded.getbands())
    count = shape[0] * shape[1] * shape[2]
    if fields[0] in (b"P2", b"P3"):
        values = np.array(content[start:].split()[:count], np.uint16)
    else:
        values = np.frombuffer(content, ">u2", count, start)
    values, white = values.reshape(shape), int(fields[3])
    return eight_bit(Scale(0, white).shown(values) if white < 65535 else values)


def jpeg_xl_picture(content: bytes) -> Image.Image:
    import imagecodecs

    check_size(*_jpeg_xl_size(content))
    return eight_bit(imagecodecs.jpegxl_decode(content, index=0), profiled=True)


def _jpeg_xl_size(content: bytes) -> tuple[int, int]:
    """Read here, since the decoder would unpack a picture of any size."""
    box = re.match(rb"\xff\x0a", content) or re.search(rb"jxl[cp].{0,12}?\xff\x0a", content, re.S)
    if box is None:
        raise ValueError("There is no code stream.")
    bits = int.from_bytes(content[box.end() : box.end() + 10], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    small = take(1)

    def length() -> int:
        return 8 * (take(5) + 1) if small else take((9, 13, 18, 30)[take(2)]) + 1

    height = length()
    return int(height * _JXL_RATIOS[take(3)]) or length(), height
