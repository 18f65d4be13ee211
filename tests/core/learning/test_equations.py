"""Each equation of the two papers' heads, against a value worked out another way."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from handful.core.learning.base_training import gaussian_start
from handful.core.learning.episodes import sample_episodes
from handful.core.learning.learner import Learner
from handful.core.learning.linear import IDENTITY, Linear
from handful.core.learning.method import METHODS
from handful.core.learning.projection import fine_tune, project, tuned_offset
from handful.core.learning.whitening import (
    base_whitening,
    class_means,
    session_whitening,
)
from handful.core.research.training.episode_losses import episode_loss, log_zeta, projection_loss


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def zeta_2(s):
    return 1 / (1 + math.exp(-10 * (s - 0.5))) + 1 / (1 + math.exp(-10 * (-s - 0.5)))


def test_a_prototype_is_the_mean_of_its_class():  # Eq. 7
    vectors = np.array([[1, 2], [10, 0], [3, 6]], np.float32)
    assert class_means(vectors, np.array([0, 1, 0])).tolist() == [[2, 4], [10, 0]]


def test_similarity_is_the_cosine_of_squashed_projections():  # Eq. 8 and 9
    layer = Linear(np.array([[2, 0], [0, 1]], np.float32))
    query, prototype = project(layer, np.array([[1, 1], [0.5, -1]], np.float32))
    # tanh(2, 1) = (0.96403, 0.76159) and tanh(1, -1) = (0.76159, -0.76159)
    assert query @ prototype == pytest.approx(0.15417 / (1.22856 * 1.07706), abs=1e-4)


def test_zeta_1_is_an_exponential():  # Eq. 11
    assert log_zeta(torch.tensor(0.3), 1, 10).exp() == pytest.approx(20.0855, abs=1e-3)


@pytest.mark.parametrize(("s", "value"), [(0, 0.013386), (0.5, 0.500045), (-1, 0.993307)])
def test_zeta_2_is_even_and_least_at_a_right_angle(s, value):  # Eq. 12
    assert log_zeta(torch.tensor([s, -s]), 2, 10).exp().tolist() == pytest.approx([value] * 2, 1e-4)


def test_the_meta_loss_is_the_cross_entropy_of_normalised_zetas():  # Eq. 10
    support = torch.tensor([[[1.0, 0], [3, 0]], [[0, 1], [0, 1]]])
    queries = torch.tensor([[[1.0, 1]], [[0, 5]]])
    expected = (math.log(2) - math.log(zeta_2(1) / (zeta_2(1) + zeta_2(0)))) / 2
    assert projection_loss(support, queries, lambda x: x, 2, 10) == pytest.approx(expected, 1e-4)


def test_the_transform_loss_compares_transformed_vectors_by_cosine():
    support = queries = torch.tensor([[[1.0, 0]], [[0, 1]]])
    shear = torch.tensor([[1.0, 0], [1, 1]])  # puts the two 45 degrees apart
    expected = math.log(1 + math.exp(16 * (math.sqrt(0.5) - 1)))
    assert episode_loss(support, queries, lambda x: x @ shear, 1, 16) == pytest.approx(
        expected, 1e-3
    )


@pytest.mark.parametrize("classes", [3, 12])  # kept as two factors, and folded into the weights
def test_fine_tuning_is_gradient_descent_on_the_mean_cosine(classes):  # Eq. 13
    prototypes, start = normal(classes, 10) + 1, normal(10, 8, seed=1) / 3
    weights = torch.tensor(start, requires_grad=True)
    optimiser = torch.optim.SGD([weights], lr=0.05)
    for _ in range(20):
        outputs = torch.tanh(torch.tensor(prototypes) @ weights)
        pairs = torch.combinations(torch.arange(classes))
        optimiser.zero_grad()
        torch.cosine_similarity(outputs[pairs[:, 0]], outputs[pairs[:, 1]]).mean().backward()
        optimiser.step()
    tuned = fine_tune(Linear(start), prototypes, 20, 0.05)(np.eye(10, dtype=np.float32))
    assert np.abs(tuned - start).max() > 0.01
    np.testing.assert_allclose(tuned, weights.detach(), atol=1e-5)


def test_only_the_published_method_matches_opposites():  # Eq. 14
    shots = np.array([[1, 0, 0], [0, 1, 0]], np.float32)
    opposite = np.array([[-1, 0.2, 0]], np.float32)
    best = {}
    for name in ("eprc", "default"):
        learner = Learner(replace(METHODS[name], tuning_steps=0))
        learner.learn(shots, np.arange(2))
        best[name] = learner.head.judge(opposite).best[0]
    assert best == {"eprc": 0, "default": 1}


def test_the_tuned_offset_brings_the_mean_cosine_near_its_least():  # Eq. 13
    prototypes = normal(20, 64) * np.linspace(0.5, 2, 20, dtype=np.float32)[:, None] + 2
    directions = project(IDENTITY, (prototypes - tuned_offset(prototypes, 5)) / 100)
    assert (directions @ directions.T)[np.triu_indices(20, 1)].mean() < -0.7 / 19


def test_the_gaussian_start_has_variance_one_over_d():
    weights = gaussian_start(512, 256, np.random.default_rng(0))
    assert (weights.mean(), weights.var() * 512) == pytest.approx((0, 1), abs=0.02)


def test_episodes_keep_support_and_queries_apart():
    labels = np.repeat(np.arange(5), [1, 2, 4, 30, 30])
    episodes = sample_episodes(labels, 15, 3, 6, np.random.default_rng(0))
    for _ in range(20):
        support, queries = next(episodes)
        assert (support.shape, queries.shape) == ((4, 3), (4, 6))
        assert not set(support.flat) & set(queries.flat)
        assert (labels[queries] == labels[support[:, :1]]).all()


def test_base_whitening_makes_the_covariance_the_identity():
    residuals = normal(4000, 4) @ (np.eye(4, dtype=np.float32) + 0.3) * np.float32([1, 2, 3, 4])
    whitened = residuals @ base_whitening(residuals, 0.001)
    np.testing.assert_allclose(whitened.T @ whitened / 4000, np.eye(4), atol=0.03)


def test_base_whitening_does_not_magnify_the_noise_of_few_images():
    spreads = np.linalg.svd(base_whitening(normal(60, 120), 0.2), compute_uv=False)
    assert spreads.max() / spreads.min() < 2  # the truth is 1


@pytest.mark.parametrize("count", [3, 40])
def test_session_whitening_is_the_inverse_square_root(count):
    residuals = normal(count, 12)
    layer = session_whitening(residuals, count, 2.5)[0](np.eye(12, dtype=np.float32))
    covariance = np.eye(12) + 2.5 * count * residuals.T @ residuals / np.square(residuals).sum()
    np.testing.assert_allclose(layer @ covariance @ layer, np.eye(12), atol=1e-3)


def test_identical_shots_bend_nothing():
    assert session_whitening(np.zeros((4, 6), np.float32), 3, 2.5) == (IDENTITY, 0)
