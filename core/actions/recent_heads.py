"""The last few heads that an open project had, so that undo and redo need not fit them again."""

from collections import deque

from handful.core.learning.head import Head
from handful.core.learning.scorecard import Scorecard
from handful.core.storage.state import State

KEPT = 4  # about 25 MB each at 1,000 classes


class RecentHeads:
    def __init__(self) -> None:
        self._kept: deque[tuple[State, Head, Scorecard]] = deque(maxlen=KEPT)

    def add(self, state: State, head: Head, scorecard: Scorecard) -> None:
        if self.find(state) is None:
            self._kept.append((state, head, scorecard))

    def find(self, state: State) -> tuple[Head, Scorecard] | None:
        for then, head, scorecard in self._kept:
            if (then.classes, then.images) == (state.classes, state.images):
                return head, scorecard
        return None
