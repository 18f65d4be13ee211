"""What the user brought, as a list of images or as classes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from handful.core.common.names import means_unknown, name_key
from handful.core.images.file_names import UNKNOWN_FOLDER, class_of_folder
from handful.core.images.layouts.classes import ClassFolder as ClassFolder
from handful.core.images.layouts.classes import refused
from handful.core.images.layouts.readings import Readings
from handful.core.images.sources import ImageLike, Source
from handful.core.images.walking import in_depth
from handful.core.jobs import UNWATCHED, Job


def find_images(items: Iterable[ImageLike], job: Job = UNWATCHED) -> list[Source]:
    """Every image in `items`, folders and zips in depth, in a stable order and each file once.

    Whatever may be a picture but can't be read is listed too: reading it raises the cause.
    """
    return [*each_image(items, job)]


def each_image(items: Iterable[ImageLike], job: Job = UNWATCHED) -> Iterator[Source]:
    """Those of `find_images`, as the search comes to them."""
    listed = set()
    for item in items:
        for source in in_depth(item, job):
            if source.content is not None or source.path not in listed:
                listed.add(source.path)
                yield source


def find_classes(
    items: Iterable[ImageLike],
    job: Job = UNWATCHED,
    layout: str | None = None,
    known: Collection[str] = (),
    every_object: bool = False,
) -> list[ClassFolder]:
    """A folder of images is a class, a folder of such folders is several, and so is a table.

    An image in memory has the name "". What belongs to no class travels with the first, as
    unreadable sources, so that it is reported. `known` names the project's classes.
    """
    sorting = Readings(items, job, known, every_object).read(layout)
    allowed = {name_key(name) for name in known}
    classes, left_out = [], sorting.left_out
    for one in sorting.classes:
        if means_unknown(one.name) and name_key(one.name) not in allowed:
            reason = (
                f"Its folder is called '{one.name}', which is the answer for a picture of no "
                "class. To teach it, give it another name, such as 'Other'."
            )
            exported = one.name == UNKNOWN_FOLDER
            left_out += refused(one.train + one.test, reason, on_purpose=exported).left_out
        else:
            classes.append(replace(one, name=class_of_folder(one.name, known)))
    if not left_out:
        return classes
    first = classes[0] if classes else ClassFolder("", ())
    return [replace(first, train=first.train + left_out), *classes[1:]]
