"""How long the stage in hand will still take."""

import time
from collections import deque

from handful.core.jobs import Progress

WINDOW_SECONDS = 30  # only the recent pace counts: the first steps include compiling
SETTLE_SECONDS = 2


class TimeLeft:
    def __init__(self) -> None:
        self._stage = ""
        self._marks: deque[tuple[float, int]] = deque()

    def text(self, progress: Progress, now: float | None = None) -> str:
        """Such as "3 min left", or nothing while the pace is unknown."""
        now, marks = time.monotonic() if now is None else now, self._marks
        if progress.stage != self._stage or (marks and progress.done < marks[-1][1]):
            self._stage = progress.stage
            marks.clear()
        if not marks or progress.done > marks[-1][1]:
            marks.append((now, progress.done))
        while len(marks) > 2 and now - marks[0][0] > WINDOW_SECONDS:
            marks.popleft()
        (began, first), (ended, last) = marks[0], marks[-1]
        if not progress.total or ended - began < SETTLE_SECONDS:
            return ""
        seconds = (progress.total - last) * (ended - began) / (last - first)
        for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
            if seconds >= 2 * length:
                return f"{seconds / length:,.0f} {unit} left"
        return f"{seconds:.0f} s left"
