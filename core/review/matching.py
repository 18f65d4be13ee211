"""Holding a review's entries against the parts of a filter that concern their files."""

import fnmatch
import functools
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import Bools, Ints
from handful.core.common.names import name_key
from handful.core.common.sightings import LAYOUT, UNSIGHTED, Sighting
from handful.core.review.filters import Filter
from handful.core.storage.review_table import Arrival, Entry

DAY = 86_400  # seconds
_OF_A_CARD = re.compile(r"(?i:dcim)|[1-9]\d\d[A-Z_][A-Z\d_]{4}")  # such as 100RECNX


def file_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind(os.sep)) + 1 :]


def folder_of(entry: Entry | Arrival) -> str | None:
    return None if entry.root is None else os.path.dirname(entry.path)  # noqa: PTH120


def camera_of(entry: Entry | Arrival) -> str | None:
    """Its folder, less those that a camera makes."""
    folder = folder_of(entry)
    while folder and _OF_A_CARD.fullmatch(file_name(folder)):
        folder = os.path.dirname(folder)  # noqa: PTH120
    return folder


def _none() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Files:
    """What filters ask about each entry, worked out once: the window filters on its own thread."""

    names: tuple[str, ...] = ()  # folded
    folders: tuple[str | None, ...] = ()  # each once
    folder: Ints = field(default_factory=_none)  # a place among `folders`
    sites: tuple[str, ...] = ()  # each once
    site: Ints = field(default_factory=_none)
    facts: NDArray[Any] = field(default_factory=lambda: _facts(()))  # that reading gives

    @property
    def day(self) -> Ints:
        """An ordinal; 0 for none."""
        return (self.facts["seconds"] // DAY).astype(np.int64)

    @property
    def seconds(self) -> NDArray[np.float64]:
        """From the start of day 0 to when it was taken, or else last changed."""
        return self.facts["seconds"]

    @property
    def timed(self) -> Bools:
        """Whether that is the camera's word."""
        return self.facts["timed"]

    @property
    def sightings(self) -> NDArray[Any]:
        return self.facts["sighting"]

    @property
    def trapped(self) -> Bools:
        """Which are a camera trap's frames."""
        return self.sightings["animals"] >= 0

    def extended(self, entries: Sequence[Entry]) -> "Files":
        places = {folder: place for place, folder in enumerate(self.folders)}
        folder = [places.setdefault(folder_of(entry), len(places)) for entry in entries]
        sites = {site: place for place, site in enumerate(self.sites)}
        folders = tuple(places)
        named = (
            it.site or _site_of(folders[at], it.root)
            for it, at in zip(entries, folder, strict=True)
        )
        site = [sites.setdefault(name, len(sites)) for name in named]
        return Files(
            self.names + tuple(_folded(file_name(entry.path)) for entry in entries),
            folders,
            np.concatenate([self.folder, np.array(folder, np.int64)]),
            tuple(sites),
            np.concatenate([self.site, np.array(site, np.int64)]),
            np.concatenate([self.facts, _facts(entries)]),
        )

    def after_reading(self, entries: dict[int, Entry]) -> "Files":
        """By row, those that have been read."""
        facts = self.facts.copy()
        facts[[*entries]] = _facts([*entries.values()])
        return replace(self, facts=facts)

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
        if wanted.site is not None:
            fits &= np.array([name_key(it) == name_key(wanted.site) for it in self.sites], bool)[
                self.site
            ]
        if wanted.since or wanted.until:
            first, last = wanted.since or date.min, wanted.until or date.max
            fits &= (first.toordinal() <= (day := self.day)) & (day <= last.toordinal())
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


def captured(entry: Entry) -> datetime | None:
    """By the camera's clock, as the user has set it right."""
    if not entry.captured:
        return None
    return datetime.fromisoformat(entry.captured) + timedelta(seconds=entry.shift or 0)


def sighting_of(entry: Entry) -> Sighting | None:
    packed = _packed_sighting(entry)
    return None if packed is UNSIGHTED else Sighting.unpacked(packed)


def _packed_sighting(entry: Entry) -> bytes:
    packed = entry.sighting
    return packed if isinstance(packed, bytes) and len(packed) == len(UNSIGHTED) else UNSIGHTED


def moment_at(seconds: float) -> datetime:
    """Of `Files.seconds`."""
    return datetime.min + timedelta(seconds=int(seconds) - DAY)


def _facts(entries: Sequence[Entry]) -> NDArray[Any]:
    facts = np.empty(len(entries), [("seconds", "f8"), ("timed", "?"), ("sighting", LAYOUT)])
    facts["seconds"] = [*map(_seconds_of, entries)]
    facts["timed"] = [bool(entry.captured) for entry in entries]
    facts["sighting"] = np.frombuffer(b"".join(map(_packed_sighting, entries)), LAYOUT)
    return facts


def _seconds_of(entry: Entry) -> float:
    """A file's stamp ends with its time; that of a zip's member has none."""
    _, _, nanoseconds = entry.stamp.partition(" ")
    try:
        moment = captured(entry) or datetime.fromtimestamp(
            int(nanoseconds) // 10**9 + (entry.shift or 0)
        )
    except (OverflowError, OSError, ValueError):  # a damaged disk can give any time
        return 0
    return (moment - datetime.min).total_seconds() + DAY


@functools.lru_cache(1024)
def _site_of(folder: str | None, root: str | None) -> str:
    """Its way down from the folder that was added, less the folders that a camera makes."""
    if folder is None or root is None:
        return ""
    parts = PurePath(folder).parts
    below = [part for part in parts[len(PurePath(root).parts) :] if not _OF_A_CARD.fullmatch(part)]
    above = (part for part in reversed(parts) if not _OF_A_CARD.fullmatch(part))
    return "/".join(below) or next(above, folder)


def _folded(name: str) -> str:
    return name.lower() if name.isascii() and "  " not in name else name_key(name)
