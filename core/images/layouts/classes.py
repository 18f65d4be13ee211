"""Pictures under a class name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from handful.core.common.boxes import Box
from handful.core.common.names import name_key
from handful.core.images.sources import Source


@dataclass(frozen=True)
class ClassFolder:
    name: str
    train: tuple[Source, ...]
    test: tuple[Source, ...] = ()
    boxes: Mapping[str, tuple[Box, ...]] = field(default_factory=dict, hash=False)  # by path


@dataclass(frozen=True)
class Sorting:
    """Classes, and what fell into none of them."""

    classes: tuple[ClassFolder, ...] = ()
    left_out: tuple[Source, ...] = ()  # each with its `problem`
    doubt: str = ""  # why this may not be what the user meant, as a sentence

    def __add__(self, other: "Sorting") -> "Sorting":
        return joined((self, other))

    def labels(self) -> dict[str, set[str]]:
        """The paths of each class's pictures, by its name's key."""
        return {name_key(one.name): {s.path for s in one.train + one.test} for one in self.classes}


def joined(sortings: Iterable[Sorting]) -> Sorting:
    """Classes whose names are equal become one. A file counts once in each."""
    parts = list(sortings)
    alike: dict[str, list[ClassFolder]] = {}
    for one in (one for part in parts for one in part.classes):
        alike.setdefault(name_key(one.name), []).append(one)
    classes = tuple(
        ClassFolder(
            same[0].name,
            tuple(dict.fromkeys(source for one in same for source in one.train)),
            tuple(dict.fromkeys(source for one in same for source in one.test)),
            _all_boxes(same),
        )
        for same in alike.values()
    )
    left_out = tuple(dict.fromkeys(source for part in parts for source in part.left_out))
    return Sorting(classes, left_out, next((part.doubt for part in parts if part.doubt), ""))


def _all_boxes(same: Iterable[ClassFolder]) -> dict[str, tuple[Box, ...]]:
    boxes: dict[str, tuple[Box, ...]] = {}
    for one in same:
        for path, marks in one.boxes.items():
            boxes[path] = tuple(dict.fromkeys(boxes.get(path, ()) + marks))
    return boxes


def refused(
    sources: Iterable[Source], reason: str, *, on_purpose: bool = False
) -> tuple[Source, ...]:
    """A file that is unreadable anyway keeps its own cause."""
    return tuple(
        source if source.problem else replace(source, problem=reason, on_purpose=on_purpose)
        for source in sources
    )
