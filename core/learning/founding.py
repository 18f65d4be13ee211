"""The base session: learning the foundation from classes with many images."""

from dataclasses import replace

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.base_training import meta_train, train_transform
from handful.core.learning.calibration import measured
from handful.core.learning.linear import IDENTITY, Linear
from handful.core.learning.method import Method
from handful.core.learning.spaces import Chain, Footing, Foundation, SessionLayers, parts_of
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
    parts = parts_of(embeddings, widths or embeddings.shape[1:])
    return Foundation(tuple(_footing(method, it, labels, projection, rng, job) for it in parts))


def _footing(
    method: Method,
    embeddings: Floats,
    labels: Ints,
    projection: Floats | None,
    rng: np.random.Generator,
    job: Job,
) -> Footing:
    job.step("Studying the base")
    footing = _whitened(method, embeddings, labels)
    if (np.bincount(labels) > 1).sum() > 1:
        footing = _trained(method, footing, embeddings, labels, projection is None, rng, job)
    if projection is not None:
        footing = replace(footing, projection=Linear(projection))
    return measured(footing, _trials(method, footing, embeddings, labels, rng))


def _whitened(method: Method, embeddings: Floats, labels: Ints) -> Footing:
    if method.transform != "whitened":
        return Footing(images=len(labels))
    means = class_means(embeddings, labels)
    whitening = base_whitening(embeddings - means[labels], method.shrinkage)
    return Footing(means.mean(axis=0), Linear(whitening), images=len(labels))


def _trained(
    method: Method,
    footing: Footing,
    embeddings: Floats,
    labels: Ints,
    with_projection: bool,
    rng: np.random.Generator,
    job: Job,
) -> Footing:
    if method.transform == "gaussian" or (method.transform == "whitened" and method.episodes):
        learned = train_transform(method, footing(embeddings), labels, rng, job)
        start = footing.transform.dense
        footing = replace(footing, transform=Linear(learned if start is None else start @ learned))
    if with_projection and method.projection != "none":
        layer = meta_train(method, footing(embeddings), labels, rng, job)
        footing = replace(footing, projection=layer)
    return footing


def _trials(
    method: Method,
    footing: Footing,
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
        footing = _whitened(method, rest, rest_labels)
    layers = SessionLayers(method, IDENTITY, footing.projection)
    chain = Chain(Foundation((footing,)), rest.shape[1:], (layers,), class_means(rest, rest_labels))
    unnamed = np.zeros((asked.sum(), classes), np.float32)
    trials = Trials.of(chain.cosines(embeddings[asked]), None, unnamed, labels[asked])
    return replace(trials, support=np.bincount(rest_labels)[trials.labels])
