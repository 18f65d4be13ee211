"""Independent events: the visits to a site, which are parted by a gap with no animal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.common.arrays import Bools, Ints
from handful.core.review.matching import Files

GAP = "gap"  # its key among the notes
USUAL_GAP = 30.0  # minutes


@dataclass(frozen=True, eq=False)
class Events:
    files: Files
    burst: Ints
    occupied: Bools  # answered, and neither empty nor ignored
    minutes: float

    @cached_property
    def firsts(self) -> Ints:
        """For each row, its event's first; -1 for none. A burst with no time is one by itself."""
        files, burst = self.files, self.burst
        rows = np.flatnonzero(self.occupied)
        timed = files.timed[burst[rows]]
        starts = np.where(timed, files.seconds[burst[rows]], np.inf)
        order = np.lexsort((burst[rows], starts, files.site[rows]))
        rows, timed = rows[order], timed[order]
        pauses = np.diff(files.seconds[rows], prepend=-np.inf)
        parted = (pauses >= 60 * self.minutes) | ~timed | (self.minutes == 0)
        opens = parted & (np.diff(burst[rows], prepend=-1) != 0)
        opens |= np.diff(files.site[rows], prepend=-1) != 0
        firsts = np.full(len(burst), -1)
        firsts[rows] = rows[opens][np.cumsum(opens) - 1]
        return firsts
