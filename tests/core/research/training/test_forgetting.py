import numpy as np
import pytest
import torch
from torch import nn

from handful.core.backbones.families.resnets import ResNet
from handful.core.research.training import forgetting
from handful.core.research.training.forgetting import FineTuning, Icarl, herded, sigmoid_loss
from tests.support.datasets import coloured

RANDOM = np.random.default_rng(0)


def sample(classes, count):
    labels = np.repeat(classes, count)
    return np.stack([coloured(label, 4, RANDOM) for label in labels]), labels


def base_and_new_accuracy(kind):
    torch.manual_seed(0)
    learner = kind(ResNet([nn.Conv2d(3, 16, 1), nn.ReLU()], width=16))
    learner.learn_base(*sample([0, 1, 2], 25))
    fork = learner.fork()
    fork.learn(*sample([3], 5))
    images, labels = sample(range(4), 5)
    assert (learner.answer(images[:15]).best == labels[:15]).all()
    correct = fork.answer(images).best == labels
    return correct[:15].mean(), correct[15:].mean()


@pytest.fixture(autouse=True)
def bolder_steps(monkeypatch):
    monkeypatch.setattr(forgetting, "RATE", 0.1)
    monkeypatch.setattr(forgetting, "STEPS", 40)
    monkeypatch.setattr(forgetting, "ICARL_EPOCHS", 10)


def test_fine_tuning_learns_the_new_class_and_forgets_old_ones():
    base, new = base_and_new_accuracy(FineTuning)
    assert new == 1
    assert base < 0.7


def test_icarl_keeps_them():
    assert base_and_new_accuracy(Icarl) == (1, 1)


def test_icarl_trains_batch_norm_and_keeps_the_exemplars_that_few_shot_papers_allow(monkeypatch):
    monkeypatch.setattr(forgetting, "BASE_EXEMPLARS", 8)
    learner = Icarl(ResNet([nn.Conv2d(3, 16, 1), nn.BatchNorm2d(16), nn.ReLU()], width=16))
    learner.learn_base(*sample([0, 1, 2], 25))
    assert not learner.network.layers[1].running_mean.any()
    learner.learn(*sample([3, 4], 5))
    assert learner.network.layers[1].running_mean.all()
    assert not learner.network.training
    assert [len(labels) for _, labels in learner.memory] == [3, 3, 2, 1, 1]


def test_old_outputs_are_distilled_and_new_ones_learn_their_class():
    logits = torch.tensor([[2.0, -1.0, 0.0], [0.5, 0.0, 0.0]], requires_grad=True)
    sigmoid_loss(logits, torch.tensor([0, 2]), logits.detach()[:, :2]).backward()
    np.testing.assert_allclose(200 * logits.grad, [[0, 0, 0.5], [0, 0, -0.5]], atol=1e-6)


def test_herding_keeps_the_running_mean_close_to_the_true_one():
    assert herded(np.array([[0.0], [10.0], [3.0], [7.5]]), 3) == [2, 3, 0]
