"""The last few heads that an open project had, so that undo and redo need not fit them again."""

from collections import deque

from handful.core.actions.embeddings import words_key
from handful.core.backbones.spec import BackboneSpec
from handful.core.learning.head import Head
from handful.core.learning.scorecard import Scorecard
from handful.core.storage.state import State

KEPT = 4  # about 25 MB each at 1,000 classes

Outcome = tuple[Head | None, Scorecard]  # what a project keeps of a fit


def ingredients(spec: BackboneSpec, state: State) -> object:
    """Equal for two states that give the same head. Names count only if there are words."""
    classes = [
        (row.id, row.session, row.carried_mean, words_key(spec, row)) for row in state.classes
    ]
    return classes, state.images


class RecentHeads:
    def __init__(self, spec: BackboneSpec) -> None:
        self._spec = spec
        self._kept: deque[tuple[object, Outcome]] = deque(maxlen=KEPT)

    def add(self, state: State, outcome: Outcome) -> None:
        if self.find(state) is None:
            self._kept.append((ingredients(self._spec, state), outcome))

    def find(self, state: State) -> Outcome | None:
        wanted = ingredients(self._spec, state)
        return next((outcome for then, outcome in self._kept if then == wanted), None)
