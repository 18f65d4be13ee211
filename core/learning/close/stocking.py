"""Which of the shots' patches each class keeps.

A class's first few pictures give patches from all over. Each later one gives only what those
lacked, so teaching it leaves nearly all earlier work as it is.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.boxes import Box
from handful.core.common.sheets import Sheet
from handful.core.jobs import Job
from handful.core.learning.close.banks import Bank, spread_out
from handful.core.learning.close.maps import covered

FIRST_SHOTS = 5
SEARCHED = 4096  # patches that every patch of a picture is compared with, over all classes
KEPT = 16384  # those that its few odd patches are compared with
FEWEST_PER_CLASS = 64
LATER_PATCHES = 16  # from each later shot
LATER_SEARCHED = 32  # the newest later shots


@dataclass(frozen=True, eq=False)
class Shots:
    """N taught pictures, oldest first. The labels run through the classes that have any."""

    sheets: Sequence[Sheet]
    labels: Ints
    scenes: Ints
    marks: Sequence[Sequence[Box]]

    @property
    def classes(self) -> int:
        return int(self.labels.max(initial=-1)) + 1

    @property
    def marked(self) -> Bools:
        """For each class, whether any of its shots has a mark."""
        return np.bincount(self.labels, [bool(boxes) for boxes in self.marks]) > 0

    def cover(self, shot: int) -> Floats:
        return covered(self.marks[shot], self.sheets[shot].grid)

    def copies(self, shot: int) -> frozenset[int]:
        """The shots of this very picture: it may hold marks of several classes."""
        return frozenset(self._by_picture[self.sheets[shot].key])

    def kin(self, shot: int) -> frozenset[int]:
        """What must be left out with a shot, for it to be seen as a fresh picture would be."""
        return self.copies(shot).union(np.flatnonzero(self.scenes == self.scenes[shot]).tolist())

    def others_marks(self, shot: int) -> Floats:
        """The patches that are marked as another class's, and not as this one's."""
        boxes = [box for other in self.copies(shot) - {shot} for box in self.marks[other]]
        return covered(boxes, self.sheets[shot].grid) * (self.cover(shot) == 0)

    @cached_property
    def _by_picture(self) -> dict[bytes, list[int]]:
        shots = defaultdict(list)
        for shot, sheet in enumerate(self.sheets):
            shots[sheet.key].append(shot)
        return shots


@dataclass(frozen=True, eq=False)
class Stock:
    """One class's patches."""

    first: Bank
    later: Bank  # of the newest shots
    kept: Bank  # all the above, and more


def stocks_of(shots: Shots, job: Job) -> list[Stock]:
    firsts = [first_shots(shots, label) for label in range(shots.classes)]
    later = sorted(set(range(len(shots.labels))).difference(*firsts))
    newest, depth = frozenset(later[-LATER_SEARCHED:]), shots.sheets[0].patches.shape[1]
    stocks = []
    for label, chosen in enumerate(firsts):
        job.step("Choosing patches", label, len(firsts))
        first, kept = (
            Bank.joined([_spread(shots, shot, share // len(chosen)) for shot in chosen], depth)
            for share in (_share(SEARCHED, len(firsts)), _share(KEPT, len(firsts)))
        )
        own = (shot for shot in later if shots.labels[shot] == label)
        added = Bank.joined([_lacking(shots, shot, first) for shot in own], depth)
        latest = added.without(added.shots - newest)
        stocks.append(Stock(first, latest, Bank.joined([kept, added], depth)))
    return stocks


def _share(patches: int, classes: int) -> int:
    """A power of two, so that most new classes leave the others' banks as they are."""
    return max(patches >> (classes - 1).bit_length(), FEWEST_PER_CLASS)


def first_shots(shots: Shots, label: int) -> list[int]:
    """The oldest, but of different scenes as far as there are any."""
    own = np.flatnonzero(shots.labels == label)
    repeats = np.ones(len(own), np.bool_)
    repeats[np.unique(shots.scenes[own], return_index=True)[1]] = False
    return sorted(own[np.argsort(repeats, kind="stable")[:FIRST_SHOTS]].tolist())


def _spread(shots: Shots, shot: int, count: int) -> Bank:
    places = spread_out(shots.sheets[shot], count)
    return Bank.of(shots.sheets[shot], places[shots.others_marks(shot)[places] == 0], shot)


def _lacking(shots: Shots, shot: int, bank: Bank) -> Bank:
    sheet = shots.sheets[shot]
    need = bank.remembered_distances(sheet) + (shots.cover(shot) > 0) - shots.others_marks(shot)
    return Bank.of(sheet, np.argsort(-need, kind="stable")[:LATER_PATCHES], shot)
