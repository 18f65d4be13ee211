"""What a caller may hand over as images, and the classes that they fall into."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from PIL.Image import Image

from handful.core.common.layouts import Layout
from handful.core.common.names import printable
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder, find_classes, find_images
from handful.core.images.formats import is_table
from handful.core.images.layouts.by_tables import marked
from handful.core.images.layouts.classes import Sorting, joined, refused
from handful.core.images.layouts.tables import read_table
from handful.core.images.sources import ImageLike, Source
from handful.core.jobs import Job

Images: TypeAlias = "ImageLike | Iterable[ImageLike]"
Labelled: TypeAlias = "Images | Mapping[str, Images] | Sequence[ClassFolder]"


def listed(images: Images) -> list[ImageLike]:
    return [images] if isinstance(images, str | os.PathLike | Source | Image) else list(images)


def classes_in(
    images: Labelled,
    name: str | None,
    job: Job,
    layout: str | None = None,
    boxes: str | os.PathLike[str] | None = None,
    known: Collection[str] = (),
) -> list[ClassFolder]:
    """With a `name` everything is that class. Otherwise folders, tables or keys name the classes.

    `boxes` is a table of marks. `known` names the project's classes, which can settle a layout.
    """
    if layout is not None and (name is not None or isinstance(images, Mapping)):
        raise HandfulError("Give either a class's name or a layout, not both.")
    if isinstance(images, Mapping):
        classes = [one_class(key, listed(some), job) for key, some in images.items()]
    else:
        items: list[ImageLike | ClassFolder] = list(listed(images))  # type: ignore[arg-type]
        classes = [item for item in items if isinstance(item, ClassFolder)]
        others = [item for item in items if not isinstance(item, ClassFolder)]
        if name is None:
            classes += find_classes(others, job, layout, known) if others else []
        else:
            given = [Sorting((replace(one, name=name, test=()),)) for one in classes]
            classes = [*joined([Sorting((one_class(name, others, job),)), *given]).classes]
    if not any(one.train or one.test for one in classes):
        raise HandfulError("No images were found there. Choose image files, or folders of them.")
    if boxes is None:
        return classes
    return marked(classes, read_table(Source(printable(str(Path(boxes).expanduser().absolute())))))


def one_class(name: str, items: Sequence[ImageLike], job: Job) -> ClassFolder:
    """All that was brought, under one name. A table brings the pictures that it lists."""
    tables = [item for item in items if _is_table(item)]
    pictures = find_images([item for item in items if not _is_table(item)], job)
    if not tables or pictures:  # as in `folder/*`, where a table only happens to lie
        reason = "Pictures came with it under one name, so its rows were not used."
        unused = refused(find_images(tables, job), reason, on_purpose=True)
        return ClassFolder(name, (*pictures, *unused))
    listed_classes = find_classes(tables, job, Layout.LIKELIEST)
    parts = (replace(one, name=name, train=one.train + one.test, test=()) for one in listed_classes)
    return joined([Sorting((ClassFolder(name, ()), *parts))]).classes[0]


def _is_table(item: ImageLike) -> bool:
    return isinstance(item, str | os.PathLike) and is_table(os.fspath(item))
