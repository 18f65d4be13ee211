"""Which images are frames of one burst, where the clock doesn't settle it.

Each is compared only with the one listed before it.
"""

import functools
import time
from collections.abc import Generator
from datetime import datetime

import numpy as np

from handful.core.backbones.print_cache import PrintCache
from handful.core.common.arrays import Ints
from handful.core.images import scenes
from handful.core.images.neighbours import LONGEST_PAUSE
from handful.core.images.prints import Print, matches, unpacked
from handful.core.images.sources import source_at
from handful.core.review.filters import Status
from handful.core.review.ledger import Ledger
from handful.core.review.matching import folder_of
from handful.core.storage.review_table import Entry

STRANGERS = 20  # pairs of far-apart pictures, which show how alike a fixed camera makes all
FEWEST_STRANGERS, HIGHEST_BAR = 4, 0.9
MARGIN = 0.2  # above what they reach: a false stack would get a wrong decision
TURN_SECONDS = 0.05


class Linker:
    def __init__(self, ledger: Ledger, cache: PrintCache) -> None:
        self._cache = cache
        self._entries = tuple(ledger.entries)
        self._read = np.flatnonzero(np.isin(ledger.state, (Status.UNKNOWN, Status.EMPTY)))
        self._unasked = self._read[ledger.follows[self._read] < 0].tolist()
        self._files = ledger.files
        self._timely = ledger.timely() if self._unasked else np.zeros(0, bool)
        self._print = functools.lru_cache(2)(self._print_of)
        self._bars: dict[str | None, float] = {}

    def links(self) -> Generator[dict[int, int], None, None]:
        """By id, the id of the frame before, or 0: as many at a time as a moment allows."""
        found, due = {}, time.monotonic() + TURN_SECONDS
        for row in self._unasked:
            entry, before = self._entries[row], self._entries[row - 1]
            found[entry.id] = (
                before.id if row and not self._timely[row] and self._follows(entry, before) else 0
            )
            if time.monotonic() > due or row == self._unasked[-1]:
                yield found
                found, due = {}, time.monotonic() + TURN_SECONDS

    def _follows(self, entry: Entry, before: Entry) -> bool:
        if (folder := folder_of(entry)) is None or folder != folder_of(before):
            return False
        if entry.captured and before.captured:
            gap = datetime.fromisoformat(entry.captured) - datetime.fromisoformat(before.captured)
            if abs(gap.total_seconds()) > LONGEST_PAUSE:
                return False
        match = self._match(before, entry)
        return match > scenes.LEAST_MATCH and match > MARGIN + (1 - MARGIN) * self._bar(folder)

    def _match(self, one: Entry, other: Entry) -> float:
        return float(matches([self._print(one)], [self._print(other)])[0])

    def _print_of(self, entry: Entry) -> Print:
        packed = self._cache.packed({entry.digest: source_at(entry.path)}) if entry.digest else {}
        return unpacked([b"".join(packed.values())])[0]

    def _bar(self, folder: str | None) -> float:
        """A small folder may be all one burst, so it goes by the whole list."""
        if folder not in self._bars:
            rows, files = self._read, self._files
            if folder is not None:
                rows = rows[files.folder[rows] == files.folders.index(folder)]
            few = folder is not None and len(rows) < 2 * STRANGERS
            self._bars[folder] = self._bar(None) if few else self._bar_among(rows)
        return self._bars[folder]

    def _bar_among(self, rows: Ints) -> float:
        if (half := len(rows) // 2) < STRANGERS // 2:
            return HIGHEST_BAR
        places = np.unique(np.linspace(0, half - 1, STRANGERS).astype(int)).tolist()
        pairs = ((self._entries[rows[at]], self._entries[rows[at + half]]) for at in places)
        found = np.array([self._match(*pair) for pair in pairs])
        found = found[found > 0]  # of other colours, which says nothing of the scenery
        if len(found) < FEWEST_STRANGERS:
            return scenes.LEAST_MATCH
        middle, high = np.quantile(found, (0.5, 0.9))
        return float(np.clip(2 * high - middle, scenes.LEAST_MATCH, HIGHEST_BAR))
