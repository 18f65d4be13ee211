"""What a caller may hand over as images, and the classes that they fall into."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from PIL.Image import Image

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
