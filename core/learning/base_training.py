"""Training the transform and the projection on episodes of frozen embeddings. Needs torch."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from handful.core.common.arrays import Floats, Ints
from handful.core.jobs import Job
from handful.core.learning.episodes import episode_loss, projection_loss, sample_episodes
from handful.core.learning.linear import IDENTITY, Linear
from handful.core.learning.method import Method
from handful.core.learning.spaces import projection_input

IDENTITY_RANK = 32  # a few dozen base classes can't pin down more, and it keeps sessions quick


def gaussian_start(inputs: int, outputs: int, rng: np.random.Generator) -> Floats:
    """Weights [inputs, outputs] of mean 0 and variance 1 / inputs."""
    return rng.standard_normal((inputs, outputs), np.float32) / np.float32(math.sqrt(inputs))


def train_transform(
    method: Method, vectors: Floats, labels: Ints, rng: np.random.Generator, job: Job
) -> Floats:
    """The first paper's layer. `vectors` that are whitened already start it at the identity."""
    width = vectors.shape[1]
    if method.transform == "gaussian":
        start = gaussian_start(width, method.transform_width or width, rng)
    else:
        start = np.eye(width, dtype=np.float32)
    weights = torch.tensor(start, requires_grad=True)

    def loss(support: Tensor, queries: Tensor) -> Tensor:
        return episode_loss(support, queries, lambda x: x @ weights, 1, method.temperature)

    episodes = sample_episodes(labels, method.ways, method.shots, method.queries, rng)
    for done in _descend(
        [weights], loss, vectors, episodes, method.episodes, method.transform_rate
    ):
        job.step("Studying the base", done, method.episodes)
    return weights.detach().numpy()


def meta_train(
    method: Method, vectors: Floats, labels: Ints, rng: np.random.Generator, job: Job
) -> Linear:
    """EPRC's projection, on `vectors` that have been through the transform's layers."""
    width = vectors.shape[1]
    if method.projection == "gaussian":
        starts = [gaussian_start(width, method.projection_width or width, rng)]
    else:
        rank = min(IDENTITY_RANK, width)
        starts = [gaussian_start(width, rank, rng), np.zeros((rank, width), np.float32)]
    weights = [torch.tensor(start, requires_grad=True) for start in starts]

    def layer(x: Tensor) -> Tensor:
        x = projection_input(method, x)
        return x @ weights[0] if len(weights) == 1 else x + x @ weights[0] @ weights[1]

    def loss(support: Tensor, queries: Tensor) -> Tensor:
        return projection_loss(support, queries, layer, method.zeta, method.alpha)

    episodes = sample_episodes(
        labels, method.meta_ways, method.meta_shots, method.meta_queries, rng
    )
    for done in _descend(weights, loss, vectors, episodes, method.meta_episodes, method.meta_rate):
        job.step("Practising on the base", done, method.meta_episodes)
    trained = [tensor.detach().numpy() for tensor in weights]
    return Linear(trained[0]) if len(trained) == 1 else IDENTITY.plus(*trained)


def _descend(
    weights: list[Tensor],
    loss: Callable[[Tensor, Tensor], Tensor],
    vectors: Floats,
    episodes: Iterator[tuple[Ints, Ints]],
    count: int,
    rate: float,
) -> Iterator[int]:
    """SGD with momentum, halving the rate at each fifth. Yields the number of episodes done."""
    table = torch.tensor(vectors)
    optimiser = torch.optim.SGD(weights, lr=rate, momentum=0.9)
    for done, (support, queries) in zip(range(count), episodes, strict=False):
        yield done
        optimiser.param_groups[0]["lr"] = rate / 2 ** (5 * done // count)
        optimiser.zero_grad()
        loss(table[support], table[queries]).backward()
        optimiser.step()
