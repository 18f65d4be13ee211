"""What the projection may be tuned by besides Eq. 13, and when."""

from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from handful.core.learning.learner import Learner
from handful.core.learning.linear import Linear
from handful.core.learning.method import METHODS, Method
from handful.core.learning.projection import fine_tune


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def squares(outputs, start):
    first, second = torch.combinations(torch.arange(len(outputs))).T
    return functional.cosine_similarity(outputs[first], outputs[second]).square().mean()


def signs(outputs, start):
    return -functional.cosine_similarity(outputs, start.sign()).mean()


@pytest.mark.parametrize("classes", [3, 12])
@pytest.mark.parametrize("loss", [squares, signs])
def test_tuning_is_gradient_descent_on_the_loss(loss, classes):
    prototypes, start = normal(classes, 10) + 1, normal(10, 8, seed=1) / 3
    weights, inputs = torch.tensor(start, requires_grad=True), torch.tensor(prototypes)
    optimiser = torch.optim.SGD([weights], lr=0.05)
    for _ in range(20):
        optimiser.zero_grad()
        loss(torch.tanh(inputs @ weights), torch.tensor(prototypes @ start)).backward()
        optimiser.step()
    tuned = fine_tune(Linear(start), prototypes, 20, 0.05, loss=loss.__name__)
    tuned = tuned(np.eye(10, dtype=np.float32))
    assert np.abs(tuned - start).max() > 0.01
    np.testing.assert_allclose(tuned, weights.detach(), atol=1e-5)


@pytest.mark.parametrize("tunes_base", [False, True])
def test_session_0_is_tuned_only_if_asked(tunes_base):
    learner = Learner(replace(METHODS["eprc"], tuning_steps=20, tunes_base=tunes_base))
    projection, embeddings = normal(6, 4, seed=1), normal(30, 6) + 1
    learner.fit_base(embeddings, np.arange(30) % 3, projection=projection)
    tuned = learner.head.scorer.prototypes[0].layers.projection(embeddings)
    assert np.allclose(tuned, embeddings @ projection) != tunes_base


def test_a_project_stored_before_these_settings_goes_on_as_it_did():
    record = asdict(METHODS["eprc"])
    del record["tuning_loss"], record["tunes_base"]
    stored = Method.from_record(record | {"centring": 0.0, "collapse_weight": 0.0})
    assert (stored.tuning_loss, stored.tunes_base) == ("cosines", False)
