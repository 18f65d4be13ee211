"""The few-shot class-incremental protocol: which images each session teaches and scores."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from handful.core.common.arrays import Ints
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import Source
from handful.core.research.data.datasets import DataSet
from handful.core.research.data.session_lists import read_session_lists

VALIDATION_SHARE = 0.2
MOST_DRAWS = 1000


@dataclass(frozen=True)
class Protocol:
    base_classes: int | None = None  # None: as is usual for the data set
    ways: int | None = None
    shots: int = 5  # 0 teaches names alone
    unequal: bool = False  # each class gets from 1 to `shots`, log-uniformly
    draws: int = 5
    seed: int = 0
    classes: int | None = None  # no base, and this many classes picked afresh in each draw
    validation: bool = False  # score a fifth of the training images, and no test image
    base_images: int | None = None  # per class, at most
    test_images: int | None = None
    lists: Path | None = None  # standard session lists, which make the one draw

    def __post_init__(self) -> None:
        for name in ("ways", "draws", "classes", "base_images", "test_images"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise HandfulError(f"Choose at least 1 for {name.replace('_', ' ')}.")
        if min(self.seed, self.shots, self.base_classes or 0) < 0:
            raise HandfulError("The seed, the shots and the base classes cannot be negative.")
        if self.draws > MOST_DRAWS:
            raise HandfulError(f"Choose at most {MOST_DRAWS} draws.")
        if self.classes and (self.base_classes or self.lists):
            raise HandfulError("A subset of classes has no base and no lists. Leave one out.")


@dataclass(frozen=True)
class Split:
    rows: Ints  # into the plan's sources
    labels: Ints  # in order of arrival

    def without(self, rows: Collection[int]) -> "Split":
        kept = ~np.isin(self.rows, list(rows))
        return Split(self.rows[kept], self.labels[kept])


@dataclass(frozen=True)
class Session:
    names: tuple[str, ...]  # of the classes that it introduces
    train: Split
    test: Split  # of those classes alone

    def without(self, rows: Collection[int]) -> "Session":
        left = replace(self, train=self.train.without(rows), test=self.test.without(rows))
        for before, after in ((self.train, left.train), (self.test, left.test)):
            for lost in np.setdiff1d(before.labels, after.labels):
                name = self.names[lost - before.labels.min()]
                raise HandfulError(f"Too few images of {name} can be read. Replace its files.")
        return left


@dataclass(frozen=True)
class Plan:
    dataset: str
    protocol: Protocol
    sources: tuple[Source, ...]  # each image that any draw uses, once
    base: Session | None
    draws: tuple[tuple[Session, ...], ...]  # the few-shot sessions of each

    def sessions(self, draw: int) -> tuple[Session, ...]:
        return ((self.base,) if self.base else ()) + self.draws[draw]

    def without(self, rows: Collection[int]) -> "Plan":
        """The same plan less the images that could not be read."""
        if not rows:
            return self
        return replace(
            self,
            base=self.base and self.base.without(rows),
            draws=tuple(tuple(session.without(rows) for session in draw) for draw in self.draws),
        )


def some(images: Sequence[Source], count: int | None, *seed: int) -> tuple[Source, ...]:
    """At most `count` of the images. With one seed, a smaller count picks among a larger's."""
    order = np.random.default_rng(seed).permutation(len(images))[:count]
    return tuple(images[index] for index in sorted(order))


def validation_split(dataset: DataSet) -> DataSet:
    """The data set with a fixed fifth of each class's training images as its test images."""
    classes = []
    for index, images in enumerate(dataset.classes):
        held = some(images.train, max(1, round(len(images.train) * VALIDATION_SHARE)), 0, index)
        held_paths = {source.path for source in held}
        rest = tuple(source for source in images.train if source.path not in held_paths)
        classes.append(ClassFolder(images.name, rest, held))
    return replace(dataset, classes=tuple(classes))


def base_count(dataset: DataSet, asked: int | None) -> int:
    count = dataset.base_classes if asked is None else asked
    if count == 1 or not 0 <= count <= len(dataset.classes):
        raise HandfulError(
            f"{dataset.name} has {len(dataset.classes)} classes. "
            "Choose from 2 to that many base classes."
        )
    return count


def make_plan(dataset: DataSet, protocol: Protocol) -> Plan:
    if protocol.validation:
        dataset = validation_split(dataset)
    classes = dataset.classes
    for images in classes:
        if not (images.train and images.test):
            raise HandfulError(
                f"{images.name} has no {'test' if images.train else 'training'} images. Give each "
                "class images in train/ and in test/, or score on a validation split."
            )
    if (protocol.classes or 0) > len(classes):
        raise HandfulError(f"{dataset.name} has only {len(classes)} classes. Choose fewer.")
    bases = 0 if protocol.classes else base_count(dataset, protocol.base_classes)
    ways = protocol.ways or dataset.ways
    rows: dict[str, int] = {}
    sources: list[Source] = []

    def split(groups: list[Sequence[Source]], first_label: int) -> Split:
        images = [source for group in groups for source in group]
        for source in images:
            if rows.setdefault(source.path, len(sources)) == len(sources):
                sources.append(source)
        labels = np.repeat(np.arange(len(groups)) + first_label, [len(it) for it in groups])
        return Split(np.array([rows[source.path] for source in images], np.int64), labels)

    def sessions(lessons: Sequence[dict[int, list[Source]]], label: int) -> tuple[Session, ...]:
        made = []
        for shots in lessons:
            tests = [some(classes[it].test, protocol.test_images, 1, it) for it in shots]
            names = tuple(classes[index].name for index in shots)
            made.append(Session(names, split([*shots.values()], label), split([*tests], label)))
            label += len(shots)
        return tuple(made)

    def drawn(draw: int) -> list[dict[int, list[Source]]]:
        random = np.random.default_rng([2, protocol.seed, draw])
        order = list(range(bases, len(classes)))
        if protocol.classes:
            order = random.permutation(order)[: protocol.classes].tolist()
        lessons: list[dict[int, list[Source]]] = []
        for place, index in enumerate(order):
            count = protocol.shots
            if protocol.unequal and count:
                count = int((count + 1) ** random.random())
            if place % ways == 0:
                lessons.append({})
            lessons[-1][index] = [*some(classes[index].train, count, 3, protocol.seed, draw, index)]
        return lessons

    base_images = {
        it: [*some(classes[it].train, protocol.base_images, 4, it)] for it in range(bases)
    }
    base = sessions([base_images], 0)[0] if bases else None
    if protocol.lists:
        lessons = [read_session_lists(protocol.lists, dataset, bases)]
    else:
        lessons = [drawn(draw) for draw in range(protocol.draws)]
    draws = tuple(sessions(draw, bases) for draw in lessons)
    settled = replace(protocol, base_classes=bases, ways=ways, draws=len(draws))
    return Plan(dataset.name, settled, tuple(sources), base, draws)
