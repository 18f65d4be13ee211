"""Where every image of a review stands: an immutable table, compact at 100,000 rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from handful.core.common.answers import Match
from handful.core.common.arrays import Bools, Floats, Ints

MATCHES = 3


class Status(IntEnum):
    WAITING = 0  # not read yet
    UNREADABLE = 1
    UNKNOWN = 2
    PREDICTED = 3
    DECIDED = 4  # the user taught it, so the model has no say


class Result(NamedTuple):
    path: str
    label: str | None  # the user's decision, or else the answer; None if unknown or unreadable
    best: str | None  # the model's nearest class
    confidence: float | None  # the chance that `best` is right
    status: str
    error: str | None


@dataclass(frozen=True, eq=False)
class Results:
    """Arrays have a row for each image that the review holds. Classes are indexes into `names`."""

    revision: int  # of the project that gave the answers
    names: tuple[str, ...]
    paths: tuple[str, ...] = field(repr=False)
    digests: tuple[bytes | None, ...] = field(repr=False)
    errors: tuple[str | None, ...] = field(repr=False)
    status: Ints = field(repr=False)
    label: Ints = field(repr=False)  # -1 for none
    nearest: Ints = field(repr=False)  # [N, MATCHES], the best first; -1 for none
    chances: Floats = field(repr=False)  # [N, MATCHES]
    familiarity: Floats = field(repr=False)  # what the unknown rule goes by
    order: Ints = field(repr=False)  # of all rows, the least certain first
    included: Bools = field(repr=False)  # `only` narrows this

    @property
    def best(self) -> Ints:
        return self.nearest[:, 0]

    @property
    def confidence(self) -> Floats:
        return self.chances[:, 0]

    def __len__(self) -> int:
        return int(self.included.sum())

    def __iter__(self) -> Iterator[Result]:
        return map(self.at, self.rows().tolist())

    def at(self, row: int) -> Result:
        label, best = self.label[row], self.best[row]
        return Result(
            self.paths[row],
            self.names[label] if label >= 0 else None,
            self.names[best] if best >= 0 else None,
            round(float(self.confidence[row]), 4) if best >= 0 else None,
            Status(self.status[row]).name.lower(),
            self.errors[row],
        )

    def matches(self, row: int) -> tuple[Match, ...]:
        pairs = zip(self.nearest[row].tolist(), self.chances[row].tolist(), strict=True)
        return tuple(Match(self.names[place], chance) for place, chance in pairs if place >= 0)

    def only(self, paths: Collection[str]) -> "Results":
        wanted = set(paths)
        return replace(self, included=np.array([path in wanted for path in self.paths], bool))

    def rows(self, *statuses: Status, name: str | None = None) -> Ints:
        """In order of arrival: those with one of these statuses and this label, if given."""
        chosen = self.included & (np.isin(self.status, statuses) if statuses else True)
        if name is not None:
            chosen &= self.label == (self.names.index(name) if name in self.names else -2)
        return np.flatnonzero(chosen)

    def least_certain_first(self, rows: Ints) -> Ints:
        """The order in which corrections teach the most. Settled and unread images come last."""
        chosen = np.zeros(len(self.paths), bool)
        chosen[rows] = True
        return self.order[chosen[self.order]]

    def confirmable(self, rows: Ints) -> Ints:
        return rows[(self.best[rows] >= 0) & (self.status[rows] != Status.DECIDED)]

    def count(self, status: Status) -> int:
        return int(np.count_nonzero(self.included & (self.status == status)))

    def class_counts(self) -> dict[str, int]:
        """How many images bear each label, for the labels in use."""
        counts = np.bincount(self.label[self.included & (self.label >= 0)])
        return {name: int(count) for name, count in zip(self.names, counts, strict=False) if count}
