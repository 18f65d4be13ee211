"""The objects that a review's pictures show, packed: there may be millions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handful.core.actions.objects.taught import TaughtPicture
from handful.core.common.answers import Region
from handful.core.common.arrays import Bools, Ints
from handful.core.common.boxes import Box
from handful.core.common.detections import Detections
from handful.core.storage.state import ClassRow

_REGION = np.dtype([("box", "f4", 4), ("id", "i4"), ("confidence", "f4")])


class Shown(NamedTuple):
    """One picture's, at one strictness. Classes are by id, which outlasts an edit."""

    regions: bytes = b""
    tally: bytes = b""  # pairs of a class and its number of objects, the commonest first

    @classmethod
    def of(cls, found: Detections, places: Mapping[int, int], strictness: float) -> "Shown":
        seen = found.seen(strictness)
        regions = np.empty(np.count_nonzero(seen), _REGION)
        regions["box"], regions["confidence"] = found.boxes[seen], found.confidence[seen]
        regions["id"] = np.where(found.counted(strictness), found.classes, -1)[seen]
        tally = Counter(id for id in regions["id"].tolist() if id in places).most_common()
        return cls(regions.tobytes(), np.array(tally, np.int32).tobytes())

    @property
    def commonest(self) -> int:
        return int(np.frombuffer(self.tally, np.int32)[0]) if self.tally else -1


NOTHING = Shown()


def as_given(picture: TaughtPicture, classes: Sequence[ClassRow], stamp: int) -> Detections:
    """The user's own boxes, which need not wait for the picture to be read again."""
    ids = np.array([classes[place].id for place in picture.labels.tolist()], np.int64)
    sure = np.ones(len(ids), np.float32)
    return Detections(picture.boxes, ids, sure, sure, sure, stamp)


@dataclass(frozen=True, eq=False)
class Objects:
    shown: Sequence[Shown]  # by row
    classes: tuple[ClassRow, ...]

    def regions(self, row: int) -> tuple[Region, ...]:
        packed = np.frombuffer(self.shown[row].regions, _REGION)
        columns = (packed[name].tolist() for name in ("box", "id", "confidence"))
        return tuple(
            Region(Box(*box), self._names.get(id), confidence)
            for box, id, confidence in zip(*columns, strict=True)
        )

    def classes_in(self, row: int) -> list[int]:
        rows, places, _ = self._tallies
        return sorted(places[slice(*np.searchsorted(rows, (row, row + 1)))].tolist())

    def holding(self, place: int) -> Bools:
        rows, places, _ = self._tallies
        return np.bincount(rows[places == place], minlength=len(self.shown)) > 0

    def totals(self, included: Bools) -> Ints:
        """By a class's place."""
        rows, places, numbers = self._tallies
        return np.bincount(places, numbers * included[rows]).astype(np.int64)

    @cached_property
    def _names(self) -> dict[int, str]:
        return {row.id: row.name for row in self.classes}

    @cached_property
    def _tallies(self) -> tuple[Ints, Ints, Ints]:
        """A row, a class's place and a number, for each class in each picture."""
        tallies = [one.tally for one in self.shown]
        ids, numbers = np.frombuffer(b"".join(tallies), np.int32).reshape(-1, 2).T
        rows = np.repeat(np.arange(len(tallies)), np.fromiter(map(len, tallies), np.int64) // 8)
        places = np.full(max(ids.max(initial=0), *self._names, 0) + 1, -1)
        places[[*self._names]] = range(len(self._names))
        kept = places[ids] >= 0
        return rows[kept], places[ids][kept], numbers[kept].astype(np.int64)
