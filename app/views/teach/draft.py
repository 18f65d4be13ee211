"""A class as it is being put together, before it is taught."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from handful.app.drops import NO_PICTURES
from handful.core.common.results import Advice, Group, Lesson, Shot
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder, find_classes, find_images
from handful.core.images.sources import ImageLike
from handful.core.jobs import Job
from handful.core.project import Project

CHUNK = 16  # images between chances for other work


@dataclass(eq=False)
class Draft:
    name: str
    backbone: str = ""  # the fingerprint of the one that embedded its first shots
    shots: list[Shot] = field(default_factory=list)
    tests: list[Shot] = field(default_factory=list)
    advice: list[tuple[Shot | None, str]] = field(default_factory=list)

    def group(self) -> Group:
        return Group(self.name.strip() or "Unnamed", tuple(self.shots), tuple(self.tests))

    def add(self, group: Group) -> None:
        """A file that is dropped twice counts once."""
        for mine, theirs in ((self.shots, group.shots), (self.tests, group.tests)):
            present = {(shot.source, shot.digest) for shot in mine}
            mine += [shot for shot in theirs if (shot.source, shot.digest) not in present]

    def advice_on(self, shot: Shot) -> list[str]:
        return [message for about, message in self.advice if about is shot]


def lesson_of(drafts: Sequence[Draft]) -> Lesson:
    return Lesson(tuple(draft.group() for draft in drafts), backbone=drafts[0].backbone)


def hand_out(advice: Sequence[Advice], lesson: Lesson, drafts: Sequence[Draft]) -> None:
    for draft in drafts:
        draft.advice = []
    for one in advice:
        shot = None if one.shot is None else lesson.groups[one.group].shots[one.shot]
        drafts[one.group].advice.append((shot, one.message))


def read_in_chunks(
    project: Project, images: Sequence[ImageLike], name: str | None, job: Job
) -> Iterator[Lesson]:
    """Embed dropped images a few at a time, so that their thumbnails arrive as they are read."""
    if name is None:
        classes = find_classes(images, job)
    else:
        classes = [ClassFolder(name, tuple(find_images(images, job)))]
    total, done = sum(len(one.train) + len(one.test) for one in classes), 0
    if not total:
        raise HandfulError(NO_PICTURES)
    project.load_backbone(job)
    quiet = Job(cancel=job.cancel)
    for one in classes:
        for sources in (one.train, one.test):
            for start in range(0, len(sources), CHUNK):
                job.step("Looking at images", done, total)
                chunk = sources[start : start + CHUNK]
                lesson = project.prepare(chunk, "chunk", job=quiet)
                shots = tuple(shot for group in lesson.groups for shot in group.shots)
                done += len(chunk)
                halves = (shots, ()) if sources is one.train else ((), shots)
                yield replace(lesson, groups=(Group(one.name, *halves),))
