"""Reading a review's pictures, without ever keeping the project's thread waiting."""

from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import TypeVar

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.embedding import Embedded, Shortcut, embed_sources
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.images.neighbours import Neighbours
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.review.agenda import Agenda
from handful.core.storage.review_table import Outcome

TURN_SECONDS = 0.005

T = TypeVar("T")


def read_round(
    backbone: Backbone,
    sources: Sequence[Source],
    stamps: Mapping[str, str],
    agenda: Agenda,
    shortcut: Shortcut | None,
    neighbours: Neighbours | None,
    job: Job,
) -> Generator[list[Outcome], None, None]:
    """Yields what has been read, often nothing. Ends early if other pictures are wanted first."""
    batches = embed_sources(
        backbone,
        sources,
        Job(cancel=job.cancel),
        prints=True,
        shortcut=shortcut,
        neighbours=neighbours,
    )
    with closing(batches), ThreadPoolExecutor(1, thread_name_prefix="reading") as waiter:
        left = len(sources)
        while left:
            batch = yield from _awaited(waiter.submit(next, batches))
            left -= len(batch)
            agenda.strike(read.source.path for read in batch)
            yield [_outcome(read, stamps[read.source.path], backbone) for read in batch]
            if left and agenda.replan():
                yield from _awaited(waiter.submit(batches.close))
                return


def _awaited(future: Future[T]) -> Generator[list[Outcome], None, T]:
    while not wait([future], TURN_SECONDS).done:
        yield []
    return future.result()


def _outcome(read: Embedded, stamp: str, backbone: Backbone) -> Outcome:
    captured = None if read.taken is None else read.taken.isoformat()
    # Where objects are found, the whole picture's embedding is of no use.
    embedding = None if isinstance(backbone.spec, ObjectsSpec) else read.embedding
    path, seen = read.source.path, read.source.sighting and read.source.sighting.packed()
    return Outcome(
        path, stamp, read.digest, embedding, read.error, captured, read.detections, seen or None
    )
