"""The boxes of one picture while they are edited, with their own undo."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from handful.app.widgets.boxes import NO_CLASS, Outline
from handful.core.common.answers import Region
from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation, Named
from handful.core.common.overlaps import ious
from handful.core.images.sources import Source

SAME_OBJECT = 0.5  # IoU


class Thing(NamedTuple):
    name: str | None  # None only while it is proposed
    box: Box
    proposed: bool = False  # not accepted yet
    found: bool = False  # by Handful, which learns from its removal


class State(NamedTuple):
    things: tuple[Thing, ...] = ()
    rejected: tuple[Box, ...] = ()
    complete: bool = False


class Boxing:
    def __init__(self, subject: Source | int) -> None:
        self.subject = subject  # a picture, or the id of an example
        self.state = self._first = State()
        self.past: list[State] = []
        self.future: list[State] = []

    def begin(self, taught: Annotation | None, found: Sequence[Region] = ()) -> None:
        """From what was taught of the picture, and an answer that is to be corrected."""
        taught = taught or Annotation()
        things = tuple(Thing(*one) for one in taught.objects)
        self.state = State(things, taught.rejected, taught.complete)
        others = (one._replace(proposed=one.name is None) for one in self._new_among(found))
        self.state = self._first = self.state._replace(things=(*things, *others))

    @property
    def kept(self) -> list[Thing]:
        return [one for one in self.state.things if not one.proposed]

    @property
    def proposed(self) -> list[Thing]:
        return [one for one in self.state.things if one.proposed]

    @property
    def says_something(self) -> bool:
        return bool(self.kept or self.state.rejected or self.state.complete)

    @property
    def edited(self) -> bool:
        return bool(self.past) and (self.says_something or bool(self._first.things))

    def annotation(self) -> Annotation:
        """A box that was removed and then drawn better does hold an object."""
        objects = tuple(Named(one.name, one.box) for one in self.kept if one.name)
        rejected = self.state.rejected
        apart = _apart(rejected, [one.box for one in objects])
        rejected = tuple(box for box, alone in zip(rejected, apart, strict=True) if alone)
        return Annotation(objects, rejected, self.state.complete)

    def outlines(self, colours: Mapping[str, str], but: int = -1) -> list[Outline]:
        boxes = defaultdict[tuple[str, bool], list[Box]](list)
        for index, one in enumerate(self.state.things):
            if index != but:
                boxes[one.name or "", one.proposed].append(one.box)
        return [Outline(colours.get(it[0], NO_CLASS), own, it[1]) for it, own in boxes.items()]

    def propose(self, regions: Sequence[Region]) -> None:
        """In place of the earlier proposals. The user may have gone on boxing meanwhile."""
        self.state = self.state._replace(things=tuple(self.kept))
        self.state = self.state._replace(things=(*self.kept, *self._new_among(regions)))

    def add(self, name: str, box: Box) -> None:
        """It takes the place of a proposal for the same object."""
        things = self.state.things
        apart = _apart([one.box for one in things], [box])
        stay = (one for one, alone in zip(things, apart, strict=True) if alone or not one.proposed)
        self._change(self.state._replace(things=(*stay, Thing(name, box))))

    def put(self, things: Mapping[int, Thing]) -> None:
        """What the user has changed is accepted, if it has a name."""
        settled = {at: one._replace(proposed=one.name is None) for at, one in things.items()}
        every = tuple(settled.get(at, one) for at, one in enumerate(self.state.things))
        self._change(self.state._replace(things=every))

    def accept_all(self) -> None:
        self.put(dict(enumerate(self.state.things)))

    def remove(self, index: int) -> None:
        things, rejected, complete = self.state
        rejected += (things[index].box,) * things[index].found
        self._change(State(things[:index] + things[index + 1 :], rejected, complete))

    def set_complete(self, complete: bool) -> None:
        """Proposals are accepted, or else the objects in them would be taught as background."""
        things: Iterable[Thing] = self.state.things
        if complete:
            things = (one._replace(proposed=one.name is None) for one in things)
        self._change(State(tuple(things), self.state.rejected, complete))

    def travel(self, *, back: bool) -> None:
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if source:
            target.append(self.state)
            self.state = source.pop()

    def _change(self, state: State) -> None:
        if state != self.state:
            self.past.append(self.state)
            self.state, self.future = state, []

    def _new_among(self, regions: Sequence[Region]) -> list[Thing]:
        settled = [*(one.box for one in self.state.things), *self.state.rejected]
        pairs = zip(regions, _apart([one.box for one in regions], settled), strict=True)
        return [Thing(it.label, it.box, proposed=True, found=True) for it, new in pairs if new]


def _apart(boxes: Sequence[Box], others: Sequence[Box]) -> list[bool]:
    """For each box, whether none of the others is on the same object."""
    overlaps = ious(*(np.array(some, np.float32).reshape(-1, 4) for some in (boxes, others)))
    return [bool(most < SAME_OBJECT) for most in overlaps.max(axis=1, initial=0)]
