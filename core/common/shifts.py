"""A line's shifts, by the clock."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from handful.core.errors import HandfulError

USUAL_SHIFTS = ("06:00", "14:00", "22:00")


def checked_shifts(starts: str | Iterable[str]) -> tuple[str, ...]:
    """From times of day, or one text of them such as "6:00, 18:00"."""
    starts = starts.replace(",", " ").split() if isinstance(starts, str) else starts
    try:
        times = {f"{datetime.strptime(start, '%H:%M'):%H:%M}" for start in starts}
    except ValueError:
        times = set()
    if not times:
        raise HandfulError("Give the times at which the shifts begin, such as 06:00,14:00,22:00.")
    return tuple(sorted(times))


def shift_at(moment: datetime, starts: Sequence[str]) -> str:
    """A shift is known by the day and time at which it began."""
    if begun := [start for start in starts if start <= f"{moment:%H:%M}"]:
        return f"{moment:%Y-%m-%d} {max(begun)}"
    return f"{moment - timedelta(days=1):%Y-%m-%d} {max(starts)}"
