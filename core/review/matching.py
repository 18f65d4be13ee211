"""Holding a review's entries against the parts of a filter that concern their files."""

import fnmatch
import functools
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from handful.core.common.arrays import Bools, Ints
from handful.core.common.names import name_key
from handful.core.review.filters import Filter
from handful.core.storage.review_table import Entry

_QUARTER = 900  # seconds; every time zone's day begins on one


def file_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind(os.sep)) + 1 :]


def folder_of(entry: Entry) -> str | None:
    return None if entry.root is None else os.path.dirname(entry.path)  # noqa: PTH120


def _none() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Files:
    """What filters ask about each entry, worked out once: the window filters on its own thread."""

    names: tuple[str, ...] = ()  # folded
    folders: tuple[str | None, ...] = ()  # each once
    folder: Ints = field(default_factory=_none)  # a place among `folders`
    day: Ints = field(default_factory=_none)  # an ordinal; 0 for none

    def extended(self, entries: Sequence[Entry]) -> "Files":
        places = {folder: place for place, folder in enumerate(self.folders)}
        folder = [places.setdefault(folder_of(entry), len(places)) for entry in entries]
        return Files(
            self.names + tuple(_folded(file_name(entry.path)) for entry in entries),
            tuple(places),
            np.concatenate([self.folder, np.array(folder, np.int64)]),
            np.concatenate([self.day, np.array([*map(_day_of, entries)], np.int64)]),
        )

    def redated(self, entries: dict[int, Entry]) -> "Files":
        """By row, those that have been read."""
        day = self.day.copy()
        day[[*entries]] = [*map(_day_of, entries.values())]
        return replace(self, day=day)

    def days(self, rows: Ints) -> list[date]:
        return [date.fromordinal(day) for day in np.unique(self.day[rows]).tolist() if day]

    def folder_counts(self, rows: Ints) -> Counter[str]:
        pairs = zip(self.folders, np.bincount(self.folder[rows]).tolist(), strict=False)
        return Counter({folder: count for folder, count in pairs if folder and count})

    def fitting(self, wanted: Filter) -> Bools:
        fits = np.ones(len(self.names), bool)
        if wanted.folder is not None:
            start = _as_prefix(os.path.abspath(os.path.expanduser(wanted.folder)))  # noqa: PTH100, PTH111
            inside = [one is not None and _as_prefix(one).startswith(start) for one in self.folders]
            fits &= np.array(inside, bool)[self.folder]
        if wanted.since or wanted.until:
            first, last = wanted.since or date.min, wanted.until or date.max
            fits &= (first.toordinal() <= self.day) & (self.day <= last.toordinal())
        if text := name_key(wanted.file_name):
            if {*"*?"} & {*text}:
                # Brackets are common in file names.
                pattern = re.compile(fnmatch.translate(text.replace("[", "[[]")))
                fits &= np.array([pattern.match(name) is not None for name in self.names], bool)
            else:
                fits &= np.array([text in name for name in self.names], bool)
        return fits


def _as_prefix(folder: str) -> str:
    return os.path.normcase(folder).rstrip(os.sep) + os.sep


def _day_of(entry: Entry) -> int:
    """A file's stamp ends with its time; that of a zip's member has none."""
    if entry.captured:
        return date.fromisoformat(entry.captured[:10]).toordinal()
    _, _, nanoseconds = entry.stamp.partition(" ")
    return _day_at(int(nanoseconds) // (_QUARTER * 10**9)) if nanoseconds.isdigit() else 0


@functools.lru_cache(1024)
def _day_at(quarter: int) -> int:
    try:
        return date.fromtimestamp(quarter * _QUARTER).toordinal()
    except (OverflowError, OSError, ValueError):  # a damaged disk can give any time
        return 0


def _folded(name: str) -> str:
    return name.lower() if name.isascii() and "  " not in name else name_key(name)
