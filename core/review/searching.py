"""Ordering a review's images by how like a picture, or a few words, they are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.embedding import embed_sources
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Floats, Ints, unit
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.images.sources import ImageLike, Source, UnreadableImage
from handful.core.jobs import Job
from handful.core.learning.features import parts_of
from handful.core.learning.prompts import prompts
from handful.core.review.host import Host
from handful.core.review.results import Result, Results
from handful.core.review.running import CHUNK, Runner

SourceOf = Callable[[int], Source]  # for each row of some embeddings
Scorer = Callable[[Floats, SourceOf], Floats]  # embeddings [N, D] to likeness [N]


def space_of(host: Host) -> Callable[[Floats], Floats]:
    """Embeddings as unit vectors to compare: the head's, or with an equal say for each network."""
    if (head := host.head) is not None:
        return head.features
    spec = host.store.spec
    # With nothing taught, the rest of a close look has nothing to go by.
    widths = spec.wholes if isinstance(spec, CloseSpec) else spec.widths
    return lambda embeddings: unit(np.hstack(_parts(embeddings, widths)))


def like_picture(host: Host, image: ImageLike, job: Job) -> Scorer:
    if len(sources := find_images([image], job)) != 1:
        raise HandfulError(f"{image} is not a single image. Choose one to look for.")
    ((read,),) = embed_sources(host.load_backbone(job), sources, job)
    if read.embedding is None:
        raise UnreadableImage(f"{read.source.path}: {read.error}")
    features = space_of(host)
    sought = features(read.embedding[None])[0]
    return lambda embeddings, source: features(completed(host, embeddings, source, job)) @ sought


def like_words(host: Host, text: str, job: Job) -> Scorer:
    if not text.strip():
        raise HandfulError("Say in a few words what to look for.")
    sought = unit(unit(host.embed_words(prompts(text), job)).mean(axis=0))
    widths, worded = host.store.spec.widths, host.store.spec.worded
    assert worded is not None

    def score(embeddings: Floats, source: SourceOf) -> Floats:
        return _parts(with_worded_part(host, embeddings, source, job), widths)[worded] @ sought

    return score


def completed(host: Host, embeddings: Floats, source: SourceOf, job: Job) -> Floats:
    """With the parts that an early exit left out. A close look needs no more to compare by."""
    spec = host.store.spec
    parts = () if isinstance(spec, CloseSpec) else range(len(spec.widths))
    return _with_parts(host, embeddings, source, parts, job)


def with_worded_part(host: Host, embeddings: Floats, source: SourceOf, job: Job) -> Floats:
    worded = host.store.spec.worded
    return _with_parts(host, embeddings, source, () if worded is None else [worded], job)


def _with_parts(
    host: Host, embeddings: Floats, source: SourceOf, wanted: Iterable[int], job: Job
) -> Floats:
    """An answer may not have needed some network. Then it sees the file now."""
    filled = embeddings.copy()
    for index in wanted:
        part = parts_of(filled, host.store.spec.widths)[index]
        if blank := np.flatnonzero(~part.any(axis=1)).tolist():
            network = host.load_backbone(job).networks[index]
            lone = Backbone(BackboneSpec.lone(network.spec), (network,))
            batches = embed_sources(lone, list(map(source, blank)), replace(job, on_progress=None))
            for row, read in zip(blank, chain.from_iterable(batches), strict=True):
                part[row] = 0 if read.embedding is None else read.embedding
    return filled


def _parts(embeddings: Floats, widths: Sequence[int]) -> list[Floats]:
    """Each network's own, of unit length."""
    return [unit(part) for part in parts_of(embeddings, widths)]


@dataclass(frozen=True, eq=False)
class Found:
    """The closest first."""

    results: Results
    rows: Ints
    likeness: Floats  # a cosine, for each of those rows

    def __iter__(self) -> Iterator[tuple[Result, float]]:
        return zip(map(self.results.at, self.rows.tolist()), self.likeness.tolist(), strict=True)


def find(runner: Runner, among: Results, score: Scorer, limit: int | None, job: Job) -> Found:
    ledger = runner.ledger()
    rows = np.flatnonzero(among.included & np.isin(among.ids, ledger.ids[ledger.embedded()]))
    likeness = np.empty(len(rows), np.float32)

    def scored(some: Ints) -> Floats:
        return score(runner.embeddings(among.ids[some]), lambda at: among.source(int(some[at])))

    for start in range(0, len(rows), CHUNK):
        job.step("Searching", start, len(rows))
        likeness[start : start + CHUNK] = scored(rows[start : start + CHUNK])
    order = np.argsort(-likeness, kind="stable")[:limit]
    return Found(among, rows[order], likeness[order])
