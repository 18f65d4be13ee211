"""From files to embeddings: reading, the cache, decoding and the network, overlapped."""

import math
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import compress, islice, product

import numpy as np

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.backbone import CloseBackbone
from handful.core.backbones.embedding_cache import cache_file
from handful.core.backbones.objects.backbone import ObjectsBackbone
from handful.core.backbones.reading import UNUSABLE, Found, Order, Reader, Shortcut, pixels_of
from handful.core.backbones.runtimes.cpu import MOST_STREAMS
from handful.core.backbones.runtimes.routing import routed
from handful.core.common.arrays import Floats
from handful.core.common.detections import Detections
from handful.core.common.processor import cores, quiet_blas
from handful.core.images.neighbours import Neighbours
from handful.core.images.sources import Source, UnreadableImage
from handful.core.jobs import UNWATCHED, Job

__all__ = ["Embedded", "Shortcut", "embed_sources", "pixels_of"]

STAGE = "Looking at images"
BATCH_SECONDS = 0.1
LARGEST_BATCH = 512
CHUNK_SECONDS = 0.12  # on a CPU: a first answer, and a stop, wait for a whole chunk
CPU_CHUNK = 8
GPU_CHUNK = 32
WORTH_PROCESSES = 1000


@dataclass(frozen=True)
class Embedded:
    source: Source
    digest: bytes | None = None
    embedding: Floats | None = None
    error: str | None = None
    picture: bytes | None = None
    thumbnail: bytes | None = None
    taken: datetime | None = None  # by the camera's clock
    sheet: bytes = b""  # packed, if a close look was asked for pictures
    detections: Detections | None = None


def embed_sources(
    backbone: Backbone,
    sources: Sequence[Source],
    job: Job = UNWATCHED,
    *,
    pictures: bool = False,
    thumbnails: bool = False,
    prints: bool = False,
    cache: bool = True,
    shortcut: Shortcut | None = None,
    neighbours: Neighbours | None = None,
) -> Generator[list[Embedded], None, None]:
    """Yield a result for every source, in order, about ten times a second.

    Each core takes a few pictures all the way from file to embedding, so no core waits for
    another. The caller may leave the generator paused and embed other images meanwhile.

    With `prints`, those of the pictures that get decoded are left in the cache.
    Where a `shortcut` is taken, the other networks' parts of the embedding may be zeros.
    With `neighbours`, a close look finds each source's sighting, and embeds no empty frame unless
    its picture is to be kept.
    """
    total = len(sources)
    job.step(STAGE, 0, total)
    streams = min(cores(), MOST_STREAMS)
    # A close look, or a network that stays on the CPU, hands over one picture from each stream.
    in_chunks = type(backbone) is Backbone and all(n.twin for n in backbone.networks)
    backbone = routed(backbone, total, streams * (GPU_CHUNK if in_chunks else 1))
    gpu_chunk = min(GPU_CHUNK, math.ceil(total / streams))
    most = max(1, min(CPU_CHUNK, total // (4 * streams)))
    order = Order(
        side=backbone.spec.side,
        pictures=pictures,
        thumbnails=thumbnails,
        prints=prints,
        cache=cache_file() if cache else None,
        runtimes=tuple(network.runtime for network in backbone.networks),
    )
    # A GPU outruns what threads can decode under one interpreter lock.
    reader = Reader(order, backbone.on_gpu and total >= WORTH_PROCESSES, shortcut)
    pool = ThreadPoolExecutor(streams, thread_name_prefix="embedding")
    if isinstance(backbone, CloseBackbone):
        embed, most = partial(_look_closely, backbone, order, neighbours), 1
    elif isinstance(backbone, ObjectsBackbone):
        embed, most = partial(_find_objects, backbone, order, job), 1
    else:
        embed = partial(_embed, backbone, reader)
    size = gpu_chunk if backbone.on_gpu else 1

    def timed(chunk: Sequence[Source]) -> list[Embedded]:
        nonlocal size
        start, embedded = time.perf_counter(), embed(chunk, total == 1)
        each = max((time.perf_counter() - start) / len(chunk), 1e-6)
        size = gpu_chunk if backbone.on_gpu else int(np.clip(CHUNK_SECONDS / each, 1, most))
        return embedded

    left = iter(sources)
    tasks = (pool.submit(timed, chunk) for chunk in iter(lambda: [*islice(left, size)], []))
    with closing(reader):
        try:
            running = deque(islice(tasks, 3 * streams))
            done = 0
            while running:
                batch: list[Embedded] = []
                due = time.monotonic() + BATCH_SECONDS
                while running and len(batch) < LARGEST_BATCH and time.monotonic() < due:
                    batch += _awaited(running.popleft(), job, done, total)
                    running.extend(islice(tasks, 1))
                done += len(batch)
                job.step(STAGE, done, total)
                with quiet_blas:
                    yield batch
        finally:
            pool.shutdown(cancel_futures=True)


def _awaited(task: Future[list[Embedded]], job: Job, done: int, total: int) -> list[Embedded]:
    while not task.done() and not wait([task], timeout=0.25).done:
        job.step(STAGE, done, total)
    return task.result()


@quiet_blas
def _embed(
    backbone: Backbone, reader: Reader, sources: Sequence[Source], alone: bool
) -> list[Embedded]:
    (found, pixels), shortcut = reader.read(sources), reader.shortcut
    first = shortcut.network if shortcut else 0
    for index, network in sorted(enumerate(backbone.networks), key=lambda one: one[0] != first):
        fresh = [item for item in found if item.row >= 0 and index not in item.parts]
        fresh = [item for item in fresh if not item.error]
        if shortcut and index != first and fresh:
            settled = shortcut.settles(np.stack([item.parts[first] for item in fresh]))
            fresh = list(compress(fresh, ~settled))
        if not fresh:
            continue
        rows = pixels[[item.row for item in fresh]]
        embeddings, runtime = network.embed_with_runtime(rows, alone=alone)
        for item, embedding in zip(fresh, embeddings, strict=True):
            if np.isfinite(embedding).all():
                item.parts[index] = embedding
            else:
                item.error = UNUSABLE
        usable = {
            item.digest: item.parts[index] for item in fresh if item.digest and not item.error
        }
        reader.remember(runtime, usable)
    for item, (index, width) in product(found, enumerate(backbone.spec.widths)):
        item.parts.setdefault(index, np.zeros(width, np.float32))
    return [_joined(source, item) for source, item in zip(sources, found, strict=True)]


@quiet_blas
def _look_closely(
    backbone: CloseBackbone,
    order: Order,
    neighbours: Neighbours | None,
    sources: Sequence[Source],
    alone: bool,
) -> list[Embedded]:
    (source,) = sources
    if neighbours is not None:
        source, found = neighbours.sighted(source), Found()
        if source.sighting and source.sighting.empty and not order.pictures:
            with suppress(UnreadableImage):
                found.read(source)
                return [Embedded(source, found.digest, taken=found.taken)]
    viewer = backbone.viewer()
    enough = viewer.patches_only and not order.pictures  # an example serves later heads too
    found, sheet = backbone.look(source, order, patches_only=enough, alone=alone)
    if sheet is None:
        return [_joined(source, found)]
    found.parts[0] = viewer.glimpse(sheet)
    return [_joined(source, found, sheet.packed() if order.pictures else b"")]


@quiet_blas
def _find_objects(
    backbone: ObjectsBackbone, order: Order, job: Job, sources: Sequence[Source], alone: bool
) -> list[Embedded]:
    (source,) = sources
    found, detections = backbone.look(source, order, job, alone=alone)
    return [replace(_joined(source, found), detections=detections)]


def _joined(source: Source, found: Found, sheet: bytes = b"") -> Embedded:
    parts = [part for _, part in sorted(found.parts.items())]
    embedding = None if found.error else np.concatenate(parts)
    copies = found.picture, found.thumbnail
    return Embedded(source, found.digest, embedding, found.error, *copies, found.taken, sheet)
