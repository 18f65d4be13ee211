"""What a project holds at one revision, as plain immutable rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import compress, count
from operator import is_not
from typing import NamedTuple, TypeVar

from handful.core.common.boxes import Box
from handful.core.common.names import ByName, name_key
from handful.core.common.verdicts import PASS, means_good
from handful.core.errors import HandfulError

DIGEST_BYTES = 16


class Role(StrEnum):
    SHOT = "shot"
    FOUNDER = "founder"  # the base layers learned from it, so it can never be left out
    HELD_OUT = "held out"


class ClassRow(NamedTuple):
    id: int
    name: str
    session: int
    # The founders of a base model's class travel only as their mean and their digests.
    carried_mean: bytes = b""
    carried_digests: bytes = b""
    description: str = ""
    code: str = ""  # the user's own, such as a product number
    by_name: bool = False  # made from its name, so it needs no picture
    cover: bytes = b""  # a thumbnail that a base model was shared with
    verdict: str = ""  # "pass" or "fail", if the user has said

    @property
    def carried(self) -> int:
        return len(self.carried_digests) // DIGEST_BYTES

    @property
    def founders(self) -> list[bytes]:
        """The digests that it carries."""
        joined = self.carried_digests
        return [joined[at : at + DIGEST_BYTES] for at in range(0, len(joined), DIGEST_BYTES)]


class ImageRow(NamedTuple):
    id: int
    class_id: int
    session: int
    role: Role
    source: str  # empty for an image of a base model, which has no picture either
    digest: bytes
    scene: int = 0  # shared by the frames of a burst and the like; 0 until it is grouped
    picked: bool = False  # a correction: the model's doubt chose it, so it is no fair test
    boxes: tuple[Box, ...] = ()  # the user's marks
    # In a project that finds objects:
    complete: bool = False  # every object is boxed, so all the rest is background
    rejected: tuple[Box, ...] = ()  # boxes that hold no object


class FiguresRow(NamedTuple):
    """How a session scored just before the next one began."""

    id: int  # the session's number
    base: tuple[float, ...]  # a `Tally` of the base's classes
    new: tuple[float, ...]


Row = TypeVar("Row", ClassRow, ImageRow, FiguresRow)


def difference(old: Sequence[Row], new: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The rows that have gone, and those that have come. One that has changed is among both."""
    # Most edits leave most rows where they were, and comparing those is quicker than hashing them.
    start = next(compress(count(), map(is_not, old, new)), min(len(old), len(new)))
    before, after = set(old[start:]), set(new[start:])
    return sorted(before - after), sorted(after - before)


@dataclass(frozen=True)
class State:
    classes: tuple[ClassRow, ...] = ()  # by session, then id: the order of the head's scores
    images: tuple[ImageRow, ...] = ()  # by id
    figures: tuple[FiguresRow, ...] = ()
    next_id: int = 1

    @cached_property
    def places(self) -> dict[int, int]:
        """From a class's id to its place among the head's scores."""
        return {row.id: place for place, row in enumerate(self.classes)}

    @cached_property
    def by_key(self) -> ByName[ClassRow]:
        return ByName((row.name, row) for row in self.classes)

    @cached_property
    def learned(self) -> tuple[ImageRow, ...]:
        held_out = Role.HELD_OUT
        return tuple([image for image in self.images if image.role != held_out])

    @cached_property
    def learned_digests(self) -> frozenset[bytes]:
        """Of every image that helped to make a prototype."""
        carried = [digest for row in self.classes if row.carried for digest in row.founders]
        return frozenset(carried + [image.digest for image in self.learned])

    @cached_property
    def passing(self) -> frozenset[int]:
        """The ids of the classes of good parts. Marks say that a class is a thing to find."""
        alone = len(self.classes) == 1 and not any(image.boxes for image in self.images)
        return frozenset(
            row.id
            for row in self.classes
            if row.verdict == PASS or (not row.verdict and (alone or means_good(row.name)))
        )

    @cached_property
    def sessions(self) -> tuple[int, ...]:
        numbers = {row.session for row in self.classes} | {row.session for row in self.learned}
        return tuple(sorted(numbers))

    def having(self, role: Role) -> list[ImageRow]:
        return [image for image in self.images if image.role == role]

    def matching(self, name: str) -> ClassRow | None:
        """By its name, or as an export names its folder: "Mango [4471]"."""
        if (row := self.by_key.get(name_key(name))) is not None:
            return row
        coded = (row for row in self.classes if row.code)
        key = name_key(name)
        return next((row for row in coded if name_key(f"{row.name} [{row.code}]") == key), None)

    def named(self, name: str) -> ClassRow:
        if (row := self.by_key.get(name_key(name))) is None:
            raise HandfulError(f"There is no class called '{name}'. Check its spelling.")
        return row

    def without_examples(self) -> list[ClassRow]:
        """The classes that have nothing to be recognised by."""
        stocked = {image.class_id for image in self.learned}
        return [
            row for row in self.classes if not (row.id in stocked or row.carried or row.by_name)
        ]

    def without_classes(self, ids: set[int]) -> "State":
        return replace(
            self,
            classes=tuple(row for row in self.classes if row.id not in ids),
            images=tuple(image for image in self.images if image.class_id not in ids),
        )

    def with_only(self, ids: set[int]) -> "State":
        return self.without_classes(self.places.keys() - ids)

    def until(self, session: int) -> "State":
        """What is left today of what had been taught by the end of `session`."""
        early = (row for row in self.images if row.session <= session or row.role == Role.HELD_OUT)
        state = replace(self, images=tuple(early))
        late = [row for row in self.classes if row.session > session] + state.without_examples()
        return state.without_classes({row.id for row in late})
