"""The last few heads that an open project had, so that undo and redo need not fit them again."""

from collections import deque
from typing import NamedTuple

from handful.core.actions.embeddings import words_key
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.learning.out_of_fold import Fit
from handful.core.learning.packing import size_of
from handful.core.learning.scorecard import Scorecard
from handful.core.storage.state import ClassRow, State, difference
from handful.core.storage.vectors import VectorKey

KEPT = 4
LARGE_BYTES = 150_000_000  # of large heads; the file has the rest


class Outcome(NamedTuple):
    """What a project keeps of a fit."""

    fit: Fit | None  # None without classes
    scorecard: Scorecard


def ingredient(spec: BackboneSpec, row: ClassRow) -> tuple[int, int, bytes, VectorKey | None]:
    """What a head takes from a class's row. Names count only if there are words."""
    return row.id, row.session, row.carried_mean, words_key(spec, row)


def same_ingredients(spec: BackboneSpec, one: State, other: State) -> bool:
    """Whether two states give the same head."""
    if one.images != other.images or (isinstance(spec, CloseSpec) and one.passing != other.passing):
        return False
    old, new = difference(one.classes, other.classes)
    return [ingredient(spec, row) for row in old] == [ingredient(spec, row) for row in new]


class RecentHeads:
    """A large head depends on the edits that led to it, so it is found by its revision."""

    def __init__(self, spec: BackboneSpec) -> None:
        self._spec = spec
        self._kept: deque[tuple[State, Outcome]] = deque(maxlen=KEPT)
        self._large: list[tuple[int, Outcome]] = []

    def add(self, revision: int, state: State, outcome: Outcome) -> None:
        if outcome.fit and outcome.fit.budget:
            others = [one for one in self._large if one[0] != revision]
            room = min(KEPT, LARGE_BYTES // size_of(outcome.fit))
            self._large = [(revision, outcome), *others][:room]
        elif self.find(state) is None:
            self._kept.append((state, outcome))

    def find(self, state: State) -> Outcome | None:
        found = (it for then, it in self._kept if same_ingredients(self._spec, then, state))
        return next(found, None)

    def at(self, revision: int) -> Outcome | None:
        return dict(self._large).get(revision)

    def forget_after(self, revision: int) -> None:
        self._large = [one for one in self._large if one[0] <= revision]
