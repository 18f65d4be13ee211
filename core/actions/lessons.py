"""Reading and embedding what the user wants to teach."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from PIL.Image import Image

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.embedding import embed_sources
from handful.core.common.results import Group, Lesson, Shot, Skipped
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder, find_classes, find_images
from handful.core.images.sources import ImageLike, Source
from handful.core.jobs import Job

Images: TypeAlias = "ImageLike | Iterable[ImageLike]"
Labelled: TypeAlias = "Images | Mapping[str, Images] | Sequence[ClassFolder]"


def listed(images: Images) -> list[ImageLike]:
    return [images] if isinstance(images, str | os.PathLike | Source | Image) else list(images)


def classes_in(images: Labelled, name: str | None, job: Job) -> list[ClassFolder]:
    """With a `name` everything is that class. Otherwise folders, or a mapping's keys, name them."""
    if isinstance(images, Mapping):
        named = images
    else:
        items: list[ImageLike | ClassFolder] = list(listed(images))  # type: ignore[arg-type]
        folders = [item for item in items if isinstance(item, ClassFolder)]
        others = [item for item in items if not isinstance(item, ClassFolder)]
        if name is None:
            return _not_empty(folders + find_classes(others, job))
        named = {name: [*others, *(source for one in folders for source in one.train)]}
    return _not_empty(
        [ClassFolder(key, tuple(find_images(listed(some), job))) for key, some in named.items()]
    )


def _not_empty(classes: list[ClassFolder]) -> list[ClassFolder]:
    if not any(one.train or one.test for one in classes):
        raise HandfulError("No images were found there. Choose image files, or folders of them.")
    return classes


def read_lesson(
    backbone: Backbone, classes: Sequence[ClassFolder], job: Job, *, pictures: bool = True
) -> Lesson:
    sources = [source for one in classes for source in one.train + one.test]
    batches = embed_sources(backbone, sources, job, pictures=pictures, thumbnails=pictures)
    read = iter([item for batch in batches for item in batch])
    skipped = []

    def shots(half: Sequence[Source]) -> Iterator[Shot]:
        for source, item in zip(half, read, strict=False):
            if item.digest is None or item.embedding is None:
                skipped.append(Skipped(source.path, item.error or ""))
            else:
                copies = item.picture or b"", item.thumbnail or b""
                yield Shot(source.path, item.digest, item.embedding, *copies)

    groups = [Group(one.name, tuple(shots(one.train)), tuple(shots(one.test))) for one in classes]
    return Lesson(tuple(groups), tuple(skipped), backbone.spec.fingerprint)


def nothing_readable(lesson: Lesson) -> HandfulError:
    causes = "".join(f"\n{one.path}: {one.reason}" for one in lesson.skipped[:10])
    if len(lesson.skipped) > 10:
        causes += f"\nAnd {len(lesson.skipped) - 10} more."
    return HandfulError(f"There is no readable image to learn from, so nothing changed.{causes}")
