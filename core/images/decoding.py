"""A file's bytes to upright sRGB pixels. Safe to call from several threads."""

import io
import threading
from contextlib import nullcontext

from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from handful.core.images import depth
from handful.core.images.colour import in_srgb
from handful.core.images.formats import check_size, format_of, too_large
from handful.core.images.plugins import open_as
from handful.core.images.sources import UnreadableImage

COPY_SIDE = 320  # the shorter side of the copy that a project keeps
THUMBNAIL_SIDE = 192  # the longer side

_JPEG_END = b"\xff\xd9"
_HUGE_PIXELS = 40_000_000
_one_huge_picture = threading.Lock()

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(content: bytes, side: int) -> Image.Image:
    """The first page or frame as upright "RGB" in sRGB, without metadata.

    A large picture is reduced where that is cheap, never below `side` on either side.
    """
    if not content:
        raise UnreadableImage("The file is empty.")
    kind = format_of(content)
    if kind is None:
        raise UnreadableImage(
            "It is not a picture in a format that Handful reads. Save it as JPEG, PNG or TIFF."
        )
    try:
        return _decoded_jpeg(content, side) if kind == "JPEG" else _decoded(content, kind, side)
    except UnreadableImage:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise too_large() from error
    except MemoryError as error:
        raise UnreadableImage("There is not enough free memory to read it.") from error
    except Exception as error:  # decoders answer damage with almost any kind of error
        raise UnreadableImage(
            f"The {kind} file is damaged, cut short or of an unusual kind. Save it again."
        ) from error


def _decoded_jpeg(content: bytes, side: int) -> Image.Image:
    try:
        return _decoded(content, "JPEG", side)
    except OSError:
        # Some cameras leave out the end marker. The picture is whole if no pixel depends on
        # what follows the last byte.
        ended = _decoded(content + _JPEG_END, "JPEG", side)
        if ended != _decoded(content + b"\x55\xa7" * 64 + _JPEG_END, "JPEG", side):
            raise
        return ended


def _opened(content: bytes, kind: str) -> Image.Image:
    try:
        return open_as(content, kind)
    except UnidentifiedImageError:
        if kind != "TIFF":
            raise
    with _one_huge_picture:
        return depth.scientific_tiff(content)


def _decoded(content: bytes, kind: str, side: int) -> Image.Image:
    opened = _opened(content, kind)
    check_size(*opened.size)
    huge = opened.width * opened.height > _HUGE_PIXELS
    # For HEIF a draft is the embedded preview, which is too coarse at its own size.
    opened.draft(None, (side, side) if kind == "JPEG" else (2 * side, 2 * side))
    with _one_huge_picture if huge else nullcontext():
        image = _plain(opened, content)
        # Half the reduction is left to the caller's better filter.
        factor = min(image.size) // (2 * side)
        if factor > 1:
            image = image.reduce(factor)
    turn = _turn(opened)
    image = in_srgb(image, opened.info.get("icc_profile"))
    image = image.copy() if turn is None else image.transpose(turn)
    image.info = {}
    return image


def _turn(loaded: Image.Image) -> Image.Transpose | None:
    """Ask after loading: the TIFF and HEIF readers turn the picture and clear the tag."""
    try:
        return _TURNS.get(loaded.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata is no reason to refuse sound pixels
        return None


def _plain(opened: Image.Image, content: bytes) -> Image.Image:
    """Load the pixels, in one of the 8-bit modes that `in_srgb` takes."""
    if isinstance(opened, ImageFile.ImageFile):
        if opened.mode.startswith(("I", "F")):
            return depth.deep_grey(opened)
        if opened.format in ("PNG", "TIFF") and depth.is_deep_colour(opened):
            return depth.deep_colour(opened, content)
    opened.load()
    if opened.has_transparency_data and opened.mode not in ("LA", "RGBA"):
        return opened.convert("RGBA")
    if opened.mode in ("L", "LA", "RGB", "RGBA", "CMYK"):
        return opened
    return opened.convert("L" if opened.mode == "1" else "RGB")


def _jpeg(image: Image.Image, scale: float, quality: int, subsampling: str) -> bytes:
    scale = min(scale, 65_000 / max(image.size))  # the most that JPEG can hold
    if scale < 1:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        image = image.resize(size, Image.Resampling.BICUBIC)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality, subsampling=subsampling, comment=b"")
    return buffer.getvalue()


def reduced_copy(image: Image.Image) -> bytes:
    """The JPEG that a project keeps of a decoded image, good enough to embed again."""
    # Every artefact of a tiny picture is magnified for the backbone, and its bytes are few.
    quality = 100 if min(image.size) < COPY_SIDE // 2 else 92
    return _jpeg(image, COPY_SIDE / min(image.size), quality, "4:4:4")


def thumbnail(image: Image.Image) -> bytes:
    return _jpeg(image, THUMBNAIL_SIDE / max(image.size), 80, "4:2:0")
