"""Holding a review's entries against the parts of a filter that concern their files."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator
from datetime import date

from handful.core.common.names import name_key
from handful.core.review.filters import Filter
from handful.core.storage.review_table import Entry


def file_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind(os.sep)) + 1 :]


def folder_of(entry: Entry) -> str | None:
    return None if entry.root is None else os.path.dirname(entry.path)  # noqa: PTH120


def day_of(entry: Entry) -> str | None:
    """As ISO text. A file's stamp ends with its time; that of a zip's member has none."""
    if entry.captured:
        return entry.captured[:10]
    _, _, nanoseconds = entry.stamp.partition(" ")
    return date.fromtimestamp(int(nanoseconds) / 1e9).isoformat() if nanoseconds.isdigit() else None


def tests_of(wanted: Filter) -> Iterator[Callable[[Entry], object]]:
    if wanted.folder is not None:
        folder = os.path.abspath(os.path.expanduser(wanted.folder))  # noqa: PTH100, PTH111
        start = os.path.normcase(os.path.join(folder, ""))  # noqa: PTH118
        yield lambda entry: os.path.normcase(entry.path).startswith(start)
    if wanted.since or wanted.until:
        first, last = (wanted.since or date.min).isoformat(), (wanted.until or date.max).isoformat()
        yield lambda entry: first <= (day_of(entry) or "") <= last
    if text := name_key(wanted.file_name):
        pattern = text.replace("[", "[[]")  # brackets are common in file names
        fits = re.compile(fnmatch.translate(pattern if {*"*?"} & {*text} else f"*{pattern}*")).match
        yield lambda entry: fits(_folded(file_name(entry.path)))


def _folded(name: str) -> str:
    return name.lower() if name.isascii() and "  " not in name else name_key(name)
