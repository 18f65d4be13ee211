"""When a picture or a clip was taken, from its file's header alone."""

import re
import struct
from datetime import datetime, timedelta

from PIL import ExifTags, Image

from handful.core.images.formats import CLIP, RAW, format_of
from handful.core.images.plugins import exif_of

_EXIF_TIME = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D ?(\d\d)\D(\d\d)\D(\d\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_AVI_TIME = re.compile(rf"({'|'.join(_MONTHS)}) +(\d\d?) +(\d\d?):(\d\d):(\d\d) +(\d{{4}})", re.I)
# By how Reconyx's maker note starts: where its clock is, how it is packed, and in what order.
_RECONYX = {
    b"\x01\xf1": (0x16, "<6H", "second minute hour month day year"),  # HyperFire
    b"RECONYXUF\0": (0x3B, "<5BH", "second minute hour day month year"),  # UltraFire
    b"RECONYXH2\0": (0x3E, "<6H", "second minute hour day month year"),  # HyperFire 2
}
_HEADER_BYTES = 256_000
_MOVIE_EPOCH = datetime(1904, 1, 1)
_EARLIEST = datetime(1971, 1, 1)  # a clock that was never set starts before this


def capture_time(content: bytes) -> datetime | None:
    """What the camera's clock showed, with no time zone. No pixel is decoded."""
    kind = format_of(content)
    try:
        if kind == CLIP:
            taken = _of_movie(content) or _of_avi(content) or _first_written(content)
        elif kind == RAW:
            taken = _first_written(content)
        else:
            taken = _of_exif(exif_of(content, kind)) if kind else None
    except Exception:  # readers answer damaged metadata with almost any kind of error
        return None
    return taken if taken and taken >= _EARLIEST else None


def _of_exif(exif: Image.Exif) -> datetime | None:
    """The plain `DateTime` tag is left alone: editors set it to when they saved the file."""
    tags, tag = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}, ExifTags.Base
    taken = _parsed(str(tags.get(tag.DateTimeOriginal) or tags.get(tag.DateTimeDigitized)))
    fraction = str(tags.get(tag.SubsecTimeOriginal)).strip("\0 ")
    if taken and fraction.isdecimal():
        return taken + timedelta(seconds=float(f"0.{fraction}"))
    return taken or _of_maker_note(tags.get(tag.MakerNote, b""))


def _of_maker_note(note: bytes) -> datetime | None:
    for start, (offset, packing, order) in _RECONYX.items():
        if note.startswith(start):
            numbers = struct.unpack_from(packing, note, offset)
            return datetime(**dict(zip(order.split(), numbers, strict=True)))
    return None


def _parsed(text: str) -> datetime | None:
    found = _EXIF_TIME.search(text)
    return datetime.fromisoformat("{}-{}-{} {}:{}:{}".format(*found.groups())) if found else None


def _first_written(content: bytes) -> datetime | None:
    """RAW and AVI containers differ by maker, but all spell the time out near their start."""
    return _parsed(content[:_HEADER_BYTES].decode("latin-1"))


def _of_avi(content: bytes) -> datetime | None:
    """Its `IDIT` reads "Sun May 19 01:10:38 2019", in English whatever the computer's language."""
    chunk = content[:_HEADER_BYTES].partition(b"IDIT")[2][:64]
    if (found := _AVI_TIME.search(chunk.decode("latin-1"))) is None:
        return None
    day, hour, minute, second, year = map(int, found.groups()[1:])
    return datetime(year, _MONTHS.index(found[1].lower()) + 1, day, hour, minute, second)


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
