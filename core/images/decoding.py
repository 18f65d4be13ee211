"""A file's bytes to upright sRGB pixels. Safe to call from several threads."""

import io
import threading
from contextlib import nullcontext

from PIL import ExifTags, Image, ImageFile

from handful.core.images import clips, deep_formats, raw, short_jpegs, tiffs
from handful.core.images.colour import in_srgb
from handful.core.images.formats import CLIP, JPEG_XL, RAW, check_size, format_of, too_large
from handful.core.images.plugins import open_as
from handful.core.images.sources import UnreadableImage

COPY_SIDE = 320  # the shorter side of the copy that a project keeps
THUMBNAIL_SIDE = 192  # the longer side

HUGE_PIXELS = 40_000_000
_JPEG_BLOCK = 1 << 23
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
    """The picture, or a clip's best frame, as upright "RGB" in sRGB, without metadata.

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
        return _decoded(content, kind, side)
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


def _decoded(content: bytes, kind: str, side: int) -> Image.Image:
    if kind == "TIFF":
        with tiffs.tiff_file(content) as file:
            if tiffs.is_raw(file):
                kind = RAW
            elif (scientific := tiffs.Scientific.of(file)) is not None:
                with _one_huge_picture if scientific.values > HUGE_PIXELS else nullcontext():
                    return _finished(scientific.picture(), side)
    if kind == CLIP:
        return _finished(clips.best_frame(content)[0], side)
    if kind == RAW:
        return _finished(raw.developed(content, side, decode), side)
    if kind == JPEG_XL:
        with _one_huge_picture:
            return _finished(deep_formats.jpeg_xl_picture(content), side)
    try:
        return _by_pillow(content, kind, side)
    except OSError:
        if kind != "JPEG" or (whole := short_jpegs.completed(content)) is None:
            raise
        return _by_pillow(whole, kind, side)


def _by_pillow(content: bytes, kind: str, side: int) -> Image.Image:
    opened = open_as(content, kind)
    check_size(*opened.size)
    if kind == "JPEG":  # libjpeg leaves its quick path near the end of every block
        opened.decodermaxblock = _JPEG_BLOCK
    huge = opened.width * opened.height > HUGE_PIXELS
    # For HEIF a draft is the embedded preview, which is too coarse at its own size.
    opened.draft(None, (side, side) if kind == "JPEG" else (2 * side, 2 * side))
    with _one_huge_picture if huge else nullcontext():
        return _finished(_plain(opened, content), side, opened)


def _finished(image: Image.Image, side: int, tagged: Image.Image | None = None) -> Image.Image:
    """Reduce, and apply the profile and orientation of `tagged`, or else of the image itself."""
    tagged = image if tagged is None else tagged
    # Half the reduction is left to the caller's better filter.
    factor = min(image.size) // (2 * side)
    if factor > 1:
        image = image.reduce(factor)
    turn = turn_of(tagged)
    image = in_srgb(image, tagged.info.get("icc_profile"))
    image = image.copy() if turn is None else image.transpose(turn)
    image.info = {}
    return image


def turn_of(loaded: Image.Image) -> Image.Transpose | None:
    """Ask after loading: the TIFF and HEIF readers turn the picture and clear the tag."""
    try:
        return _TURNS.get(loaded.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata is no reason to refuse sound pixels
        return None


def _plain(opened: ImageFile.ImageFile, content: bytes) -> Image.Image:
    """Load the pixels, in one of the 8-bit modes that `in_srgb` takes."""
    if (deep := deep_formats.deep_picture(opened, content)) is not None:
        return deep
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


def reduced_copy(image: Image.Image, side: int = COPY_SIDE) -> bytes:
    """The JPEG that a project keeps of a decoded image, good enough to embed again."""
    # Every artefact of a tiny picture is magnified for the backbone, and its bytes are few.
    quality = 100 if min(image.size) < COPY_SIDE // 2 else 92
    return _jpeg(image, side / min(image.size), quality, "4:4:4")


def thumbnail(image: Image.Image, side: int = THUMBNAIL_SIDE) -> bytes:
    return _jpeg(image, side / max(image.size), 80, "4:2:0")
