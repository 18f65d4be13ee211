"""The base session: layers that are learned once, from classes with many examples."""

import math
from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Floats, Ints, unit
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.base_training import meta_train, train_transform
from handful.core.learning.features import parts_of
from handful.core.learning.likeness import USUAL_LIKENESS, pooled_likeness
from handful.core.learning.linear import IDENTITY, Linear
from handful.core.learning.method import Method
from handful.core.learning.projection import project, projection_input
from handful.core.learning.weights import most_probable_weights, usual_inverse_temperature
from handful.core.learning.whitening import base_whitening, class_means

MOST_SCORED = 3000


@dataclass(frozen=True, eq=False)
class BaseLayers:
    """What the base session learned of one part. An empty start has learned nothing."""

    centre: Floats | None = None  # [D]
    transform: Linear = IDENTITY
    projection: Linear = IDENTITY
    images: int = 0  # how many it learned from
    # Measured on images that it had not learned from; 0 without any
    likeness: float = 0.0
    inverse_temperature: float = 0.0

    def __call__(self, embeddings: Floats) -> Floats:
        return self.transform(embeddings if self.centre is None else embeddings - self.centre)


Base = tuple[BaseLayers, ...]  # for the first parts, or for none


def untrained(projection: Floats | None) -> Base:
    """`projection` is one that was meta-trained with its backbone."""
    return (BaseLayers(projection=Linear(projection)),)


def for_each_part(base: Base, parts: int) -> Base:
    return base + (BaseLayers(),) * (parts - len(base))


def fit_base(
    method: Method,
    embeddings: Floats,
    labels: Ints,
    seed: int = 0,
    projection: Floats | None = None,
    job: Job = UNWATCHED,
    widths: tuple[int, ...] = (),
) -> Base:
    """`labels` run from 0 without gaps. A `projection`, [D, d], was meta-trained already."""
    rng = np.random.default_rng(seed)

    def fit(part: Floats) -> BaseLayers:
        job.step("Studying the base")
        layers, trains = _whitened(method, part, labels), (np.bincount(labels) > 1).sum() > 1
        if trains and method.transform != "none" and (method.episodes or layers.centre is None):
            learned = train_transform(method, layers(part), labels, rng, job)
            start = layers.transform.dense
            layers = replace(
                layers, transform=Linear(learned if start is None else start @ learned)
            )
        if projection is not None:
            layers = replace(layers, projection=Linear(projection))
        elif trains and method.projection == "gaussian":
            layers = replace(layers, projection=meta_train(method, layers(part), labels, rng, job))
        return _measured(method, layers, part, labels, rng)

    return tuple(map(fit, parts_of(embeddings, widths or embeddings.shape[1:])))


def _whitened(method: Method, embeddings: Floats, labels: Ints) -> BaseLayers:
    if method.transform != "whitened":
        return BaseLayers(images=len(labels))
    means = class_means(embeddings, labels)
    whitening = base_whitening(embeddings - means[labels], method.shrinkage)
    return BaseLayers(means.mean(axis=0), Linear(whitening), images=len(labels))


def _measured(
    method: Method, layers: BaseLayers, embeddings: Floats, labels: Ints, rng: np.random.Generator
) -> BaseLayers:
    """Score a fifth of the images by the rest. Whitening flatters what it saw, so is redone."""
    asked, classes = np.zeros(len(labels), np.bool_), int(labels.max()) + 1
    for label in range(classes):
        rows = rng.permutation(np.flatnonzero(labels == label))
        asked[rows[: min((len(rows) + 3) // 5, math.ceil(MOST_SCORED / classes))]] = True
    if not asked.any():
        return layers
    rest, known, truth = embeddings[~asked], labels[~asked], labels[asked]
    apart = _whitened(method, rest, known) if method.transform == "whitened" else layers
    pair = [apart(embeddings[asked]), apart(class_means(rest, known))]
    own, ones = (unit(pair[0]) * unit(pair[1])[truth]).sum(axis=1), np.ones(len(truth), np.float32)
    if method.projection != "none":
        pair = [project(apart.projection, projection_input(method, one)) for one in pair]
    cosines = (unit(pair[0]) @ unit(pair[1]).T)[:, None]
    usual = np.array([usual_inverse_temperature(classes)])
    (weight,) = most_probable_weights(
        np.abs(cosines) if method.even_scores else cosines, truth, ones, usual, 0 * usual
    )
    likeness = pooled_likeness(own, np.bincount(known)[truth], ones, USUAL_LIKENESS)
    return replace(layers, likeness=likeness, inverse_temperature=float(weight))
