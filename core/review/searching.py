"""Ordering a review's images by how like a picture, or a few words, they are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.embedding import embed_sources
from handful.core.common.arrays import Floats, Ints, unit
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.images.sources import ImageLike, UnreadableImage
from handful.core.jobs import Job
from handful.core.learning.prompts import prompts
from handful.core.review.host import Host
from handful.core.review.results import Result, Results
from handful.core.review.running import CHUNK, Runner

Scorer = Callable[[Floats], Floats]  # embeddings [N, D] to likeness [N]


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
    return lambda embeddings: features(embeddings) @ sought


def like_words(host: Host, text: str, job: Job) -> Scorer:
    if not text.strip():
        raise HandfulError("Say in a few words what to look for.")
    sought = unit(unit(host.embed_words(prompts(text), job)).mean(axis=0))
    widths, worded = host.store.spec.widths, host.store.spec.worded
    assert worded is not None
    return lambda embeddings: _parts(embeddings, widths)[worded] @ sought


def _parts(embeddings: Floats, widths: Sequence[int]) -> list[Floats]:
    """Each network's own, of unit length."""
    return [unit(part) for part in np.split(embeddings, np.cumsum(widths), axis=1)[:-1]]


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
    for start in range(0, len(rows), CHUNK):
        job.step("Searching", start, len(rows))
        ids = among.ids[rows[start : start + CHUNK]]
        likeness[start : start + CHUNK] = score(runner.embeddings(ids))
    order = np.argsort(-likeness, kind="stable")[:limit]
    return Found(among, rows[order], likeness[order])
