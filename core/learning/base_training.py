"""Training the transform and the projection on episodes of frozen embeddings."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.jobs import Job
from handful.core.learning.episodes import episode_gradient, sample_episodes
from handful.core.learning.linear import IDENTITY, Linear
from handful.core.learning.method import Method
from handful.core.learning.spaces import projection_input

IDENTITY_RANK = 32  # a few dozen base classes can't pin down more, and it keeps sessions quick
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

    def gradients(x: Floats, ways: int) -> list[Floats]:
        return [x.T @ episode_gradient(x @ weights, ways, 1, method.temperature)]

    episodes = sample_episodes(labels, method.ways, method.shots, method.queries, rng)
    for done in _descend(
        [weights], gradients, vectors, episodes, method.episodes, method.transform_rate
    ):
        job.step("Studying the base", done, method.episodes)
    return weights


def meta_train(
    method: Method, vectors: Floats, labels: Ints, rng: np.random.Generator, job: Job
) -> Linear:
    """EPRC's projection, on `vectors` that have been through the transform's layers."""
    width = vectors.shape[1]
    if method.projection == "gaussian":
        weights = [gaussian_start(width, method.projection_width or width, rng)]
    else:
        rank = min(IDENTITY_RANK, width)
        weights = [gaussian_start(width, rank, rng), np.zeros((rank, width), np.float32)]

    def gradients(x: Floats, ways: int) -> list[Floats]:
        """Of Eq. 7 to 12: the episode's loss on tanh(x W), or on tanh(x + x down up)."""
        x = projection_input(method, x)
        inner = x @ weights[0]
        squashed = np.tanh(inner if len(weights) == 1 else x + inner @ weights[1])
        back = episode_gradient(squashed, ways, method.zeta, method.alpha) * (1 - squashed**2)
        return [x.T @ back] if len(weights) == 1 else [x.T @ (back @ weights[1].T), inner.T @ back]

    episodes = sample_episodes(
        labels, method.meta_ways, method.meta_shots, method.meta_queries, rng
    )
    for done in _descend(
        weights, gradients, vectors, episodes, method.meta_episodes, method.meta_rate
    ):
        job.step("Practising on the base", done, method.meta_episodes)
    return Linear(weights[0]) if len(weights) == 1 else IDENTITY.plus(*weights)


def _descend(
    weights: list[Floats],
    gradients: Callable[[Floats, int], list[Floats]],
    vectors: Floats,
    episodes: Iterator[tuple[Ints, Ints]],
    count: int,
    rate: float,
) -> Iterator[int]:
    """SGD with momentum, in place, halving the rate at each fifth. Yields the episodes done.

    `gradients` takes an episode's prototypes followed by its queries, and the number of the first.
    """
    speeds = [np.zeros_like(it) for it in weights]
    for done, (support, queries) in zip(range(count), episodes, strict=False):
        yield done
        rows = np.concatenate([vectors[support].mean(axis=1), vectors[queries.ravel()]])
        step = rate / 2 ** (5 * done // count)
        for it, speed, gradient in zip(weights, speeds, gradients(rows, len(support)), strict=True):
            speed *= MOMENTUM
            speed += gradient
            it -= np.multiply(speed, step, out=gradient)
