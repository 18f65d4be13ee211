"""The base session: learning the foundation from classes with many images."""

from dataclasses import replace

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.calibration import measured
from handful.core.learning.linear import IDENTITY, Linear
from handful.core.learning.method import Method
from handful.core.learning.spaces import Foundation, SessionLayers
from handful.core.learning.trials import Trials
from handful.core.learning.whitening import base_whitening, class_means

MOST_TRIALS = 3000


def fit_foundation(
    method: Method,
    embeddings: Floats,
    labels: Ints,
    seed: int = 0,
    projection: Floats | None = None,
    job: Job = UNWATCHED,
    widths: tuple[int, ...] = (),
) -> Foundation:
    """`labels` run from 0 without gaps. A `projection`, [D, d], was meta-trained already."""
    rng = np.random.default_rng(seed)
    job.step("Learning the transform")
    foundation = _whitened(method, embeddings, labels)
    if (np.bincount(labels) > 1).sum() > 1:
        foundation = _trained(method, foundation, embeddings, labels, projection is None, rng, job)
    if projection is not None:
        foundation = replace(foundation, projection=Linear(projection))
    return measured(foundation, _trials(method, foundation, embeddings, labels, rng))


def _whitened(method: Method, embeddings: Floats, labels: Ints) -> Foundation:
    if method.transform != "whitened":
        return Foundation(images=len(labels))
    means = class_means(embeddings, labels)
    whitening = base_whitening(embeddings - means[labels], method.shrinkage)
    return Foundation(means.mean(axis=0), Linear(whitening), images=len(labels))


def _trained(
    method: Method,
    foundation: Foundation,
    embeddings: Floats,
    labels: Ints,
    with_projection: bool,
    rng: np.random.Generator,
    job: Job,
) -> Foundation:
    if method.transform == "gaussian" or (method.transform == "whitened" and method.episodes):
        from handful.core.learning.base_training import train_transform

        learned = train_transform(method, foundation(embeddings), labels, rng, job)
        start = foundation.transform.dense
        foundation = replace(
            foundation, transform=Linear(learned if start is None else start @ learned)
        )
    if with_projection and method.projection != "none":
        from handful.core.learning.base_training import meta_train

        layer = meta_train(method, foundation(embeddings), labels, rng, job)
        foundation = replace(foundation, projection=layer)
    return foundation


def _trials(
    method: Method,
    foundation: Foundation,
    embeddings: Floats,
    labels: Ints,
    rng: np.random.Generator,
) -> Trials:
    """Score a fifth of the images by the rest. Whitening flatters what it saw, so is redone."""
    asked = np.zeros(len(labels), np.bool_)
    classes = int(labels.max()) + 1
    for label in range(classes):
        rows = rng.permutation(np.flatnonzero(labels == label))
        asked[rows[: min((len(rows) + 3) // 5, MOST_TRIALS // classes + 1)]] = True
    rest, rest_labels = embeddings[~asked], labels[~asked]
    if method.transform == "whitened":
        foundation = _whitened(method, rest, rest_labels)
    return Trials.of(
        SessionLayers(method, IDENTITY, foundation.projection),
        foundation(class_means(rest, rest_labels)),
        np.bincount(rest_labels),
        foundation(embeddings[asked]),
        labels[asked],
        np.flatnonzero(asked),
    )
