"""The base's training in NumPy, against torch's autograd and optimiser on the same episodes."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from handful.core.jobs import UNWATCHED
from handful.core.learning.base_training import gaussian_start, meta_train, train_transform
from handful.core.learning.episodes import episode_gradient, sample_episodes
from handful.core.learning.method import METHODS
from handful.core.research.training.episode_losses import episode_loss, projection_loss

WIDTH, STEPS = 40, 10
LABELS = np.repeat(np.arange(4), 12)
VECTORS = np.random.default_rng(0).standard_normal((len(LABELS), WIDTH), np.float32)
EVERY_INPUT = np.eye(WIDTH, dtype=np.float32)


@pytest.mark.parametrize(("zeta", "alpha"), [(1, 16), (2, 10), (2, 500)])
def test_the_gradient_is_autograds(zeta, alpha):
    outputs = torch.tensor(VECTORS[:16, :5], requires_grad=True)
    prototypes, queries = outputs[:4, None], outputs[4:].unflatten(0, (4, 3))
    episode_loss(prototypes, queries, lambda x: x, zeta, alpha).backward()
    found = episode_gradient(VECTORS[:16, :5], 4, zeta, alpha)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, outputs.grad, atol=1e-4 * np.abs(found).max())


def descended(starts, loss, shape, rate, rng):
    weights = [torch.tensor(start, requires_grad=True) for start in starts]
    optimiser, table = torch.optim.SGD(weights, rate, momentum=0.9), torch.tensor(VECTORS)
    halving = torch.optim.lr_scheduler.StepLR(optimiser, STEPS // 5, 0.5)
    episodes = sample_episodes(LABELS, *shape, rng)
    for _ in range(STEPS):
        support, queries = next(episodes)
        optimiser.zero_grad()
        loss(table[support], table[queries], *weights).backward()
        optimiser.step()
        halving.step()
    return [it.detach().numpy() for it in weights]


@pytest.mark.parametrize("name", ["default", "feature-transform"])
def test_the_transform_is_trained_as_torch_would(name):
    method, rng = replace(METHODS[name], episodes=STEPS), np.random.default_rng(1)
    start = EVERY_INPUT if name == "default" else gaussian_start(WIDTH, WIDTH, rng)

    def loss(support, queries, weights):
        return episode_loss(support, queries, lambda x: x @ weights, 1, method.temperature)

    shape = method.ways, method.shots, method.queries
    (expected,) = descended([start], loss, shape, method.transform_rate, rng)
    found = train_transform(method, VECTORS, LABELS, np.random.default_rng(1), UNWATCHED)
    assert np.abs(expected - start).max() > 0.01
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_projection_is_trained_as_torch_would():
    method = replace(METHODS["eprc"], meta_episodes=STEPS, meta_rate=0.3)
    start = gaussian_start(WIDTH, 512, rng := np.random.default_rng(1))

    def loss(support, queries, weights):
        return projection_loss(support, queries, lambda x: x @ weights, 2, 10)

    shape = method.meta_ways, method.meta_shots, method.meta_queries
    (expected,) = descended([start], loss, shape, method.meta_rate, rng)
    found = meta_train(method, VECTORS, LABELS, np.random.default_rng(1), UNWATCHED)
    assert np.abs(expected - start).max() > 0.01
    np.testing.assert_allclose(found.dense, expected, atol=1e-5)
