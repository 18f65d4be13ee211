"""The JPEGs that need nothing but decoding, reducing and turning, which a GPU can do too."""

import io
from dataclasses import dataclass, field
from typing import NamedTuple

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from handful.core.images.colour import needs_converting
from handful.core.images.decoding import HUGE_PIXELS, turn_of
from handful.core.images.formats import format_of
from handful.core.images.short_jpegs import END

LEAST_SIDE = 16

# By Pillow's number for 4:4:4, 4:2:2 and 4:2:0, the rows and columns that share a colour.
_SHARING = {0: (1, 1), 1: (1, 2), 2: (2, 2)}


class Layout(NamedTuple):
    """What `decode` does with a file. Pictures of one layout can be worked on together."""

    height: int
    width: int
    scale: int  # it is decoded at 1 / scale
    blended: tuple[int, int]  # how far its colours are then stretched, by linear interpolation
    turn: Image.Transpose | None


@dataclass(frozen=True)
class PlainJpeg:
    content: bytes = field(repr=False)  # up to the picture's end
    layout: Layout


def plain_jpeg(content: bytes, side: int) -> PlainJpeg | None:
    """None for a file that needs more of `decode(content, side)`. Reads the header only."""
    try:
        # Not `Image.open`, which rewinds a file of several pictures, as phones write them.
        opened = JpegImageFile(io.BytesIO(content)) if format_of(content) == "JPEG" else None
    except Exception:  # damage, which `decode` will put into words
        return None
    if opened is None or not _is_plain(opened):
        return None
    assert opened.fp is not None
    end = content.find(END, opened.fp.tell())  # a thumbnail in the header has an end too
    sharing = (1, 1) if opened.mode == "L" else _SHARING.get(get_sampling(opened))
    width, height = opened.size
    if end < 0 or sharing is None or not (drafted := opened.draft(None, (side, side))):
        return None
    _, (_, _, reduced_width, _) = drafted
    scale = round(width / reduced_width)
    # At a reduced scale libjpeg decodes 4:2:0 colours finely enough, and at the least it repeats.
    blended = (1, 1) if scale == 8 or (scale > 1 and sharing == (2, 2)) else sharing
    layout = Layout(height, width, scale, blended, turn_of(opened))
    return PlainJpeg(content[: end + len(END)], layout)


def _is_plain(opened: JpegImageFile) -> bool:
    info = opened.info
    stored_as_rgb = info.get("adobe_transform") == 0 or opened.layer[0][0] == ord("R")
    return (
        (opened.mode == "L" or (opened.mode == "RGB" and not stored_as_rgb))
        and not info.get("progressive")
        and min(opened.size) >= LEAST_SIDE
        and opened.width * opened.height <= HUGE_PIXELS
        and not needs_converting(info.get("icc_profile"), opened.mode)
    )
