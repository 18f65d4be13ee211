"""JPEGs that end early, as trail cameras often write them."""

import re

import numpy as np

from handful.core.images.plugins import open_as

MOST_MISSING = 0.1  # of the picture's area

END = b"\xff\xd9"
_FILLER = b"\x55\xa7" * 64
# A scan of one component's detail: the component, its last coefficient, the bits still to come.
_DETAIL_SCAN = re.compile(rb"\xff\xda\x00\x08\x01(.).[^\x00](.)(.)", re.DOTALL)


def completed(content: bytes) -> bytes | None:
    """The file with an end, if nearly all of its picture is there. The rest will be grey."""
    ended = content + END
    header = open_as(content, "JPEG")
    if header.info.get("progressive"):
        return ended if _in_last_passes(content, len(header.getbands())) else None
    pixels = _pixels(ended)
    blank = (pixels == pixels[-1, -1]).all(axis=2)
    rows = len(blank) if blank[:, -1].all() else int(blank[::-1, -1].argmin())
    if blank[-rows:].sum() <= MOST_MISSING * blank.size:
        return ended
    # A plain background looks missing. It is whole if no pixel depends on what follows.
    return ended if np.array_equal(pixels, _pixels(content + _FILLER + END)) else None


def _pixels(content: bytes) -> np.ndarray:
    image = open_as(content, "JPEG")
    image.draft(None, (256, 256))
    return np.atleast_3d(np.asarray(image))


def _in_last_passes(content: bytes, components: int) -> bool:
    """A progressive file covers the whole picture early, and then only sharpens it."""
    scans = _DETAIL_SCAN.findall(content)
    if len({component for component, _, _ in scans}) < components:
        return False
    _, last_coefficient, bits = scans[-1]
    return ord(last_coefficient) == 63 and ord(bits) & 0xF == 0
