"""Reading and embedding what the user wants to teach."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.background import background_of
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.embedding import Embedded, embed_sources
from handful.core.backbones.print_cache import PrintCache
from handful.core.common.arrays import pack_vectors
from handful.core.common.results import Group, Lesson, Shot, Skipped
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import Source
from handful.core.jobs import Job


def read_lesson(
    backbone: Backbone, classes: Sequence[ClassFolder], job: Job, *, pictures: bool = True
) -> Lesson:
    """Only shots with `pictures` can be kept. A lesson of tests alone gets prints, to be scored."""
    prints = not any(one.train for one in classes)
    sources = [source for one in classes for source in one.train + one.test]
    batches = embed_sources(
        backbone, sources, job, pictures=pictures, thumbnails=pictures, prints=prints
    )
    items = [item for batch in batches for item in batch]
    packed = _prints_of(items, job) if prints else {}
    read = iter(items)
    skipped = []

    def shots(folder: ClassFolder, half: Sequence[Source]) -> Iterator[Shot]:
        for source, item in zip(half, read, strict=False):
            if item.digest is None or item.embedding is None:
                skipped.append(Skipped(source.path, item.error or "", not source.on_purpose))
            else:
                yield Shot(
                    source.path,
                    item.digest,
                    item.embedding,
                    item.picture or b"",
                    item.thumbnail or b"",
                    folder.boxes.get(source.path, ()),
                    item.taken,
                    item.sheet,
                    packed.get(item.digest, b""),
                )

    groups = [
        Group(one.name, tuple(shots(one, one.train)), tuple(shots(one, one.test)))
        for one in classes
    ]
    return Lesson(tuple(groups), tuple(skipped), backbone.spec.fingerprint)


def _prints_of(items: Sequence[Embedded], job: Job) -> dict[bytes, bytes]:
    sources = {item.digest: item.source for item in items if item.digest and not item.error}
    with closing(PrintCache()) as cache:
        return cache.packed(sources, job)


def packed_background(backbone: Backbone, job: Job) -> bytes:
    """A close look needs none: its patches say what is unknown."""
    close = isinstance(backbone.spec, CloseSpec)
    return b"" if close else pack_vectors(background_of(backbone, job))


def nothing_readable(lesson: Lesson) -> HandfulError:
    causes = "".join(f"\n{one.path}: {one.reason}" for one in lesson.skipped[:10])
    if len(lesson.skipped) > 10:
        causes += f"\nAnd {len(lesson.skipped) - 10} more."
    return HandfulError(f"There is no readable image to learn from, so nothing changed.{causes}")
