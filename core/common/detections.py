"""The objects of one picture: as the model finds them, and as a person gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from handful.core.common.answers import Region
from handful.core.common.boxes import Box
from handful.core.errors import HandfulError

if TYPE_CHECKING:
    from handful.core.common.arrays import Bools, Floats, Ints

MOST_OBJECTS = 5000  # in a picture
# The finder has seen a box already, so the head need refuse only what is plainly something else.
FAMILIAR_SHARE = 0.75


class Named(NamedTuple):
    name: str
    box: Box


@dataclass(frozen=True)
class Annotation:
    """What a person says of a picture's objects."""

    objects: tuple[Named, ...] = ()
    rejected: tuple[Box, ...] = ()  # boxes that hold no object
    complete: bool = False  # every object is boxed, so all the rest is background


@dataclass(frozen=True, eq=False)
class Detections:
    """N boxes, the likeliest first, down to some that only the laxest setting counts."""

    boxes: "Floats"  # [N, 4]
    classes: "Ints"  # by id
    chances: "Floats"  # that it is an object
    namings: "Floats"  # the chance that its class is right, if it is one
    familiarity: "Floats"
    stamp: int  # of the model that found them

    @property
    def confidence(self) -> "Floats":
        return self.chances * self.namings

    def seen(self, strictness: float) -> "Bools":
        return self.chances >= strictness

    def counted(self, strictness: float) -> "Bools":
        return self.seen(strictness) & (self.familiarity >= least_familiarity(strictness))

    def certainty(self, strictness: float) -> float:
        """The chance that the shakiest decision is right: to count a box as its class, or not."""
        counted, confidence = self.counted(strictness), self.confidence
        return float(
            min(confidence[counted].min(initial=1), 1 - self.chances[~counted].max(initial=0))
        )

    def regions(self, names: Mapping[int, str], strictness: float) -> tuple[Region, ...]:
        """Those that are taken for objects. One of no known class has no label."""
        rows = self.seen(strictness)
        columns = self.boxes, self.classes, self.counted(strictness), self.confidence
        return tuple(
            Region(Box(*box), names.get(number) if known else None, confidence)
            for box, number, known, confidence in zip(
                *(column[rows].tolist() for column in columns), strict=True
            )
        )


def least_familiarity(strictness: float) -> float:
    return FAMILIAR_SHARE * strictness if strictness else -1e9


def refuse_crowd(picture: str, objects: int) -> None:
    if objects > MOST_OBJECTS:
        raise HandfulError(
            f"{picture} has {objects:,} boxes, and a picture can have {MOST_OBJECTS:,} at most. "
            "Cut it into parts."
        )
