"""Training the transform and the projection on episodes of frozen embeddings."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.jobs import Job
from handful.core.learning.episodes import episode_gradient, sample_episodes
from handful.core.learning.linear import Linear
from handful.core.learning.method import Method
from handful.core.learning.projection import projection_input

MOMENTUM = 0.9


def gaussian_start(inputs: int, outputs: int, rng: np.random.Generator) -> Floats:
    """Weights [inputs, outputs] of mean 0 and variance 1 / inputs."""
    return rng.standard_normal((inputs, outputs), np.float32) / np.float32(math.sqrt(inputs))


def train_transform(
    method: Method, vectors: Floats, labels: Ints, rng: np.random.Generator, job: Job
) -> Floats:
    """The first paper's layer. `vectors` that are whitened already start it at the identity."""
    width = vectors.shape[1]
    if method.transform == "gaussian":
        weights = gaussian_start(width, method.transform_width or width, rng)
    else:
        weights = np.eye(width, dtype=np.float32)

    def gradient(x: Floats, ways: int) -> Floats:
        return x.T @ episode_gradient(x @ weights, ways, 1, method.temperature)

    episodes = sample_episodes(labels, method.ways, method.shots, method.queries, rng)
    for done in _descend(
        weights, gradient, vectors, episodes, method.episodes, method.transform_rate
    ):
        job.step("Studying the base", done, method.episodes)
    return weights


def meta_train(
    method: Method, vectors: Floats, labels: Ints, rng: np.random.Generator, job: Job
) -> Linear:
    """EPRC's projection, on `vectors` that have been through the transform's layers."""
    width = vectors.shape[1]
    weights = gaussian_start(width, method.projection_width or width, rng)

    def gradient(x: Floats, ways: int) -> Floats:
        """Of Eq. 7 to 12: the episode's loss on tanh(x W)."""
        x = projection_input(method, x)
        squashed = np.tanh(x @ weights)
        return x.T @ (
            episode_gradient(squashed, ways, method.zeta, method.alpha) * (1 - squashed**2)
        )

    episodes = sample_episodes(
        labels, method.meta_ways, method.meta_shots, method.meta_queries, rng
    )
    for done in _descend(
        weights, gradient, vectors, episodes, method.meta_episodes, method.meta_rate
    ):
        job.step("Practising on the base", done, method.meta_episodes)
    return Linear(weights)


def _descend(
    weights: Floats,
    gradient: Callable[[Floats, int], Floats],
    vectors: Floats,
    episodes: Iterator[tuple[Ints, Ints]],
    count: int,
    rate: float,
) -> Iterator[int]:
    """SGD with momentum, in place, halving the rate at each fifth. Yields the episodes done.

    `gradient` takes an episode's prototypes followed by its queries, and the number of the first.
    """
    speed = np.zeros_like(weights)
    for done, (support, queries) in zip(range(count), episodes, strict=False):
        yield done
        rows = np.concatenate([vectors[support].mean(axis=1), vectors[queries.ravel()]])
        step = rate / 2 ** (5 * done // count)
        speed *= MOMENTUM
        speed += (change := gradient(rows, len(support)))
        weights -= np.multiply(speed, step, out=change)
