"""Files that a sync client keeps online. Reading one byte of such a file downloads all of it."""

import os

from handful.core.images import formats

# OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS on Windows; SF_DATALESS on macOS.
_ATTRIBUTES = 0x1000 | 0x40000 | 0x400000
_FLAGS = 0x40000000

NOT_DOWNLOADED = (
    "It is kept online only, and Handful downloads nothing but a folder's pictures. "
    "Keep it on this device, or add it by itself."
)


def is_placeholder(status: os.stat_result) -> bool:
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(attributes & _ATTRIBUTES or flags & _FLAGS)


def may_be_missed(name: str) -> bool:
    """Whether it may hold pictures and be large: a clip, a zip, or a file with no extension."""
    suffix = formats.suffix_of(name)
    return not suffix or suffix in formats.CLIP_SUFFIXES | formats.ZIP_SUFFIXES
