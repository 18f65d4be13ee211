"""Which of a review's images are wanted. Free of heavy imports."""

from dataclasses import dataclass
from datetime import date
from enum import IntEnum

LATEST = -1
CONFIDENT = 0.9  # the least confidence that accepting takes by default
DRAWN = 30  # for a spot check
GROUPINGS = ("class", "site", "day", "hour", "verdict")  # by which a review is counted
LONGEST_GAP, MOST_ANIMALS = 10_080, 100_000  # minutes between events, and animals in one


class Status(IntEnum):
    WAITING = 0  # not read yet, or changed since
    UNREADABLE = 1
    UNKNOWN = 2
    PREDICTED = 3
    DECIDED = 4  # the user taught it, so the model has no say
    ACCEPTED = 5  # the model's answer at the time, which the user took without teaching it
    IGNORED = 6
    MISSING = 7  # its file has gone, perhaps only until a disk is plugged in again
    EMPTY = 8  # a camera trap's frame in which nothing came into view


@dataclass(frozen=True)
class Filter:
    """An image must meet every part. Ignored and missing ones pass only if `statuses` says so."""

    statuses: tuple[Status, ...] = ()
    name: str | None = None  # its label
    folder: str | None = None  # in depth
    batch: int | None = None  # a number, or LATEST
    # The day that it was taken or, if the file doesn't say, last changed. Both days count.
    since: date | None = None
    until: date | None = None
    least: float = 0.0  # of the confidence
    most: float = 1.0
    file_name: str = ""  # a part of it, or a pattern with * or ?, in either case
    site: str | None = None
