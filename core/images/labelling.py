"""What a caller may hand over as images, and the classes that they fall into."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from PIL.Image import Image

from handful.core.common.layouts import Layout
from handful.core.common.name_lists import listed_names
from handful.core.common.names import printable
from handful.core.common.results import Group, Lesson
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder, find_classes
from handful.core.images.labels.exports import exports_among
from handful.core.images.labels.gathering import marks_in
from handful.core.images.layouts.brought import brought
from handful.core.images.layouts.by_tables import marked
from handful.core.images.layouts.classes import Example, Sorting, refused
from handful.core.images.layouts.copies import without_copies
from handful.core.images.sources import ImageLike, Source
from handful.core.jobs import Job

Images: TypeAlias = "ImageLike | Iterable[ImageLike]"
Labelled: TypeAlias = "Images | Mapping[str, Images] | Sequence[ClassFolder]"


def listed(images: Images) -> list[ImageLike]:
    return [images] if isinstance(images, str | os.PathLike | Source | Image) else list(images)


def names_lesson(text: str) -> Lesson:
    """Classes with no pictures, from a list of their names."""
    if not (entries := listed_names(text)):
        raise HandfulError("Give at least one name.")
    return Lesson(tuple(Group(name, (), (), words, True, code) for name, words, code in entries))


def classes_in(
    images: Labelled,
    name: str | None,
    job: Job,
    layout: str | None = None,
    boxes: str | os.PathLike[str] | None = None,
    known: Collection[str] = (),
    every_object: bool = False,
) -> list[ClassFolder]:
    """With a `name` everything is that class. Otherwise folders, tables or keys name the classes.

    `boxes` is a table of marks. `known` names the project's classes, which can settle a layout.
    With `every_object`, an export's picture may be an example of several classes.
    """
    if layout is not None and (name is not None or isinstance(images, Mapping)):
        raise HandfulError("Give either a class's name or a layout, not both.")
    if isinstance(images, Mapping):
        classes = [one_class(key, listed(some), job, every_object) for key, some in images.items()]
    else:
        items: list[ImageLike | ClassFolder] = list(listed(images))  # type: ignore[arg-type]
        classes = [item for item in items if isinstance(item, ClassFolder)]
        others = [item for item in items if not isinstance(item, ClassFolder)]
        if name is None:
            classes += find_classes(others, job, layout, known, every_object) if others else []
        else:
            given = [replace(one, test=()) for one in classes]
            classes = [_all_as(name, [one_class(name, others, job, every_object), *given])]
    if not any(one.train or one.test for one in classes):
        raise HandfulError("No images were found there. Choose image files, or folders of them.")
    if boxes is None:
        return classes
    sorting = Sorting(tuple(example for one in classes for example in one.examples()))
    table = Source(printable(str(Path(boxes).expanduser().absolute())))
    marks = marks_in(table, [one.source for one in sorting.examples])
    if not every_object:
        marks.refuse_faults()
    first, *rest = (sorting := marked(sorting, [marks], every_object)).classes
    return [replace(first, train=first.train + sorting.left_out), *rest]


def one_class(
    name: str, items: Sequence[ImageLike], job: Job, every_object: bool = False
) -> ClassFolder:
    """All that was brought, under one name. A table brings the pictures that it lists."""
    found = brought(items, job)
    pictures = found.pictures()
    if found.tables and not pictures:
        return _all_as(name, find_classes(items, job, Layout.LIKELIEST, (), every_object))
    sorting = Sorting(tuple(Example(name, source) for source in pictures))
    with suppress(HandfulError):  # naming the class is the way round an export that can't be read
        sorting = marked(sorting, exports_among(found.notes, pictures, job))
    sorting = found.with_masks(without_copies(sorting) if found.folders else sorting)
    reason = "Pictures came with it under one name, so its rows were not used."
    sorting += refused(found.tables, reason, on_purpose=True)  # as in `folder/*`
    unused = ClassFolder(name, (*found.unreadable, *sorting.left_out))
    return _all_as(name, [*sorting.classes, unused])


def _all_as(name: str, classes: Iterable[ClassFolder]) -> ClassFolder:
    examples = (e._replace(name=name, held_out=False) for one in classes for e in one.examples())
    return next(iter(Sorting(tuple(examples)).classes), ClassFolder(name, ()))
