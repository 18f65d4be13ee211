"""One drop, on its way from files to drafts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from handful.app.drops import NO_PICTURES
from handful.app.views.teach.draft import Draft
from handful.app.worker import Task
from handful.core.common.layouts import Layout
from handful.core.common.results import Lesson, Skipped
from handful.core.errors import HandfulError
from handful.core.images.labelling import one_class
from handful.core.images.labels.name_files import list_of_names
from handful.core.images.layouts.classes import ClassFolder, Sorting
from handful.core.images.layouts.readings import Readings
from handful.core.images.sources import ImageLike
from handful.core.jobs import Job
from handful.core.project import Project

CHUNK = 16  # images between chances for other work


class Choice(NamedTuple):
    """The class names that each way of reading a drop gives, the likeliest first."""

    options: dict[str, tuple[str, ...]]
    doubt: str = ""


@dataclass(eq=False)
class Arrival:
    images: Sequence[ImageLike]
    name: str | None  # of the class that it was dropped on
    layout: str | None = None  # once the user has chosen one
    choice: Choice = field(default_factory=lambda: Choice({}))
    drafts: dict[str, Draft] = field(default_factory=dict)  # by the name that they arrived with
    paths: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    task: Task | None = None  # while it is being read


def read_in_chunks(
    project: Project, images: Sequence[ImageLike], name: str | None, layout: str | None, job: Job
) -> Iterator[Choice | Lesson | str]:
    """Embed dropped images a few at a time, so that their thumbnails arrive as they are read.

    A list of names gives its text instead.
    """
    if name is None and (text := list_of_names(images, job)):
        yield text
        return
    if name is None:
        readings = Readings(images, job, [info.name for info in project.snapshot().classes])
        sorting = readings.read(layout or Layout.LIKELIEST)
        yield Choice(readings.choices, readings.doubt)
    else:
        sorting = Sorting(tuple(one_class(name, images, job).examples()))
    total, done = sum(len(one.train) + len(one.test) for one in sorting.classes), 0
    if not total and not sorting.left_out:
        raise HandfulError(NO_PICTURES)
    project.load_backbone(job)
    left_out = (
        Skipped(one.path, one.problem or "", not one.on_purpose) for one in sorting.left_out
    )
    yield Lesson((), tuple(left_out))
    for chunk in (chunk for one in sorting.classes for chunk in _chunks(one)):
        job.step("Looking at images", done, total)
        done += len(chunk.train) + len(chunk.test)
        yield project.prepare([chunk], job=Job(cancel=job.cancel))


def _chunks(one: ClassFolder) -> Iterator[ClassFolder]:
    for start in range(0, len(one.train), CHUNK):
        yield replace(one, train=one.train[start : start + CHUNK], test=())
    for start in range(0, len(one.test), CHUNK):
        yield replace(one, train=(), test=one.test[start : start + CHUNK])
