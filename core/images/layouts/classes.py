"""Pictures under a class name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from handful.core.common.boxes import Box
from handful.core.common.names import name_key
from handful.core.images.sources import Source


class Example(NamedTuple):
    """A picture with several marks is several of these."""

    name: str
    source: Source
    held_out: bool = False
    box: Box | None = None


@dataclass(frozen=True)
class ClassFolder:
    name: str
    train: tuple[Source, ...]
    test: tuple[Source, ...] = ()
    boxes: Mapping[str, tuple[Box, ...]] = field(default_factory=dict, hash=False)  # by path

    def examples(self) -> Iterable[Example]:
        for held_out, half in ((False, self.train), (True, self.test)):
            for source in half:
                for box in self.boxes.get(source.path) or (None,):
                    yield Example(self.name, source, held_out, box)


@dataclass(frozen=True)
class Sorting:
    """Examples, and what fell into no class."""

    examples: tuple[Example, ...] = ()
    left_out: tuple[Source, ...] = ()  # each with its `problem`
    doubt: str = ""  # why this may not be what the user meant, as a sentence

    def __add__(self, other: "Sorting") -> "Sorting":
        return joined((self, other))

    @cached_property
    def classes(self) -> tuple[ClassFolder, ...]:
        """Names that are equal make one class. A file counts once in each."""
        alike: dict[str, list[Example]] = {}
        for one in dict.fromkeys(self.examples):
            alike.setdefault(name_key(one.name), []).append(one)
        return tuple(map(_class_of, alike.values()))

    def labels(self) -> set[tuple[str, str]]:
        """Each picture's path with the key of its class."""
        return {(one.source.path, name_key(one.name)) for one in self.examples}


def _class_of(examples: list[Example]) -> ClassFolder:
    boxes: dict[str, tuple[Box, ...]] = {}
    for one in examples:
        if one.box:
            boxes[one.source.path] = (*boxes.get(one.source.path, ()), one.box)
    train = dict.fromkeys(one.source for one in examples if not one.held_out)
    test = dict.fromkeys(one.source for one in examples if one.held_out)
    return ClassFolder(examples[0].name, tuple(train), tuple(test), boxes)


def joined(sortings: Iterable[Sorting]) -> Sorting:
    parts = list(sortings)
    return Sorting(
        tuple(one for part in parts for one in part.examples),
        tuple(dict.fromkeys(source for part in parts for source in part.left_out)),
        next((part.doubt for part in parts if part.doubt), ""),
    )


def refused(sources: Iterable[Source], reason: str, *, on_purpose: bool = False) -> Sorting:
    """A file that is unreadable anyway keeps its own cause."""
    return Sorting(
        left_out=tuple(
            source if source.problem else replace(source, problem=reason, on_purpose=on_purpose)
            for source in dict.fromkeys(sources)
        )
    )
