"""When a picture or a clip was taken, from its file's header alone."""

import io
import re
import struct
from datetime import datetime, timedelta

from PIL import ExifTags, Image

from handful.core.images.formats import CLIP, RAW, format_of
from handful.core.images.plugins import open_as

_EXIF_TIME = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)")
_HEADER_BYTES = 256_000
_MOVIE_EPOCH = datetime(1904, 1, 1)
_EARLIEST = datetime(1971, 1, 1)  # a clock that was never set starts before this


def capture_time(content: bytes) -> datetime | None:
    """What the camera's clock showed, with no time zone. No pixel is decoded."""
    kind = format_of(content)
    try:
        if kind == CLIP:
            taken = _of_movie(content) or _first_written(content)
        elif kind == RAW:
            taken = _first_written(content)
        else:
            taken = _of_exif(_exif(content, kind)) if kind else None
    except Exception:  # readers answer damaged metadata with almost any kind of error
        return None
    return taken if taken and taken >= _EARLIEST else None


def _exif(content: bytes, kind: str) -> Image.Exif:
    exif = Image.Exif()
    if kind == "TIFF":  # also those whose pixels Pillow can't read, such as a RAW file's
        exif.load_from_fp(io.BytesIO(content))
    elif block := open_as(content, kind).info.get("exif"):
        exif.load(block)
    return exif


def _of_exif(exif: Image.Exif) -> datetime | None:
    """The plain `DateTime` tag is left alone: editors set it to when they saved the file."""
    tags, tag = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}, ExifTags.Base
    taken = _parsed(str(tags.get(tag.DateTimeOriginal) or tags.get(tag.DateTimeDigitized)))
    fraction = str(tags.get(tag.SubsecTimeOriginal)).strip("\0 ")
    if taken and fraction.isdecimal():
        return taken + timedelta(seconds=float(f"0.{fraction}"))
    return taken


def _parsed(text: str) -> datetime | None:
    found = _EXIF_TIME.search(text)
    return datetime.fromisoformat("{}-{}-{} {}:{}:{}".format(*found.groups())) if found else None


def _first_written(content: bytes) -> datetime | None:
    """RAW and AVI containers differ by maker, but all spell the time out near their start."""
    return _parsed(content[:_HEADER_BYTES].decode("latin-1"))


def _of_movie(content: bytes) -> datetime | None:
    """From the header of an MP4 or QuickTime file, which is a list of sized boxes."""
    start = 0
    while start + 24 <= len(content):
        size, name, long_size = struct.unpack_from(">I4sQ", content, start)
        if name == b"mvhd":
            (seconds,) = struct.unpack_from(
                ">Q" if content[start + 8] else ">I", content, start + 12
            )
            return _MOVIE_EPOCH + timedelta(seconds=seconds)
        if not name.isalnum():
            break
        start += 8 if name == b"moov" else max(8, long_size if size == 1 else size)
    return None
