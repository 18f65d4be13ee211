"""Each pre-training equation against the same sum written out in NumPy."""

import numpy as np
import pytest
import torch
from scipy import stats
from torch import nn

from handful.core.backbones.families.resnets import ResNet
from handful.core.research.training.augmenting import augmented, normalised
from handful.core.research.training.objectives import (
    Classification,
    CosineClassifier,
    Mixup,
    Rotation,
    VirtualClasses,
    mixing_shares,
)
from handful.core.research.training.phases import cosine_rate, pretraining_rate
from handful.core.research.training.recipes import Recipe

RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.normal(size=(3, 3, 2, 2)).astype(np.float32)
LABELS = np.array([0, 2, 1])


class Corner(nn.Module):
    def forward(self, maps):
        return maps[:, :, :1, :1]


def network():
    """f(x) is tanh of the top left pixel: it is not linear, and it depends on the rotation."""
    return ResNet([nn.Tanh(), Corner()], width=3)


def f(image):
    return np.tanh(image[:, 0, 0])


def cross_entropy(logits, label):
    return np.log(np.exp(logits).sum()) - logits[label]


def linear(layer, embedding):
    return layer.weight.detach().numpy() @ embedding + layer.bias.detach().numpy()


def cosine(layer, embedding):
    rows = layer.weight.detach().numpy()
    return 16 * rows @ embedding / np.linalg.norm(rows, axis=1) / np.linalg.norm(embedding)


def loss_of(objective):
    return objective.loss(torch.from_numpy(IMAGES), torch.from_numpy(LABELS)).item()


def test_equation_1_is_the_mean_cross_entropy_of_a_linear_classifier():
    classifier = nn.Linear(3, 3)
    terms = [
        cross_entropy(linear(classifier, f(x)), y) for x, y in zip(IMAGES, LABELS, strict=True)
    ]
    assert loss_of(Classification(network(), classifier)) == pytest.approx(np.mean(terms), 1e-5)


def test_equations_2_and_3_average_class_and_angle_over_four_rotations():
    objective = Rotation(network(), CosineClassifier(3, 3, 16))
    of_class = of_angle = 0
    for image, label in zip(IMAGES, LABELS, strict=True):
        for turns in range(4):
            embedding = f(np.rot90(image, turns, (1, 2)))
            of_class += cross_entropy(cosine(objective.classifier, embedding), label)
            of_angle += cross_entropy(linear(objective.angle_classifier, embedding), turns)
    assert loss_of(objective) == pytest.approx((of_class + of_angle) / (4 * 3), 1e-5)


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_equations_4_to_6_mix_maps_and_losses_by_the_same_share(depth):
    objective, shares = Mixup(network(), CosineClassifier(3, 3, 16)), [0.9, 0.5, 0.2]
    terms = []
    for a, share in enumerate(shares):
        first, second = IMAGES[a], IMAGES[a - 1]
        if depth == 0:
            mixed = f(share * first + (1 - share) * second)
        else:
            mixed = share * f(first) + (1 - share) * f(second)
        logits = cosine(objective.classifier, mixed)
        own, other = cross_entropy(logits, LABELS[a]), cross_entropy(logits, LABELS[a - 1])
        terms.append(share * own + (1 - share) * other)
    loss = objective.mixed_loss(*map(torch.tensor, (IMAGES, LABELS, depth, shares)))
    assert loss.item() == pytest.approx(np.mean(terms), 1e-5)


def test_a_rotated_image_counts_as_another_class():
    images, labels = np.concatenate([IMAGES, -IMAGES]), np.tile(LABELS, 2)
    objective = VirtualClasses(network(), CosineClassifier(3, 12, 16), share=0.5)
    terms = [
        cross_entropy(cosine(objective.classifier, f(np.rot90(x, turns, (1, 2)))), y + 3 * turns)
        for x, y, turns in zip(images, labels, [1, 2, 3, 0, 0, 0], strict=True)
    ]
    loss = objective.loss(torch.from_numpy(images), torch.from_numpy(labels))
    assert loss.item() == pytest.approx(np.mean(terms), 1e-5)


def test_mixing_shares_follow_beta_2_2():
    torch.manual_seed(0)
    shares = mixing_shares(20_000, torch.device("cpu"))
    assert stats.kstest(shares.numpy(), stats.beta(2, 2).cdf).statistic < 0.015


@pytest.mark.parametrize(
    ("annealing", "expected"),
    [
        ("halving", [0.1, 0.1, 0.05, 0.0125, 0.00625]),
        ("stairs", [0.1, 0.1, 0.0814, 0.0211, 0.0025]),
    ],
)
def test_the_first_papers_rate_changes_every_20_of_100_epochs(annealing, expected):
    rate = pretraining_rate(Recipe(annealing=annealing))
    rates = [rate(epoch / 100) for epoch in (0, 19.9, 20, 60, 99.9)]
    assert rates == pytest.approx(expected, abs=5e-5)


def test_the_cosine_rate_falls_to_nothing():
    assert [cosine_rate(0.1)(done) for done in (0, 0.5, 1)] == pytest.approx([0.1, 0.05, 0])


def test_a_small_image_is_shifted_by_whole_pixels_and_mirrored():
    torch.manual_seed(0)
    pixels = torch.randint(256, (1, 32, 32, 3), dtype=torch.uint8)
    padded = nn.functional.pad(normalised(pixels)[0], (4, 4, 4, 4))
    crops = torch.stack([padded[:, y : y + 32, x : x + 32] for y in range(9) for x in range(9)])
    possible = torch.cat([crops, crops.flip(3)])
    gaps = torch.cdist(augmented(pixels.expand(60, -1, -1, -1)).flatten(1), possible.flatten(1))
    nearest = gaps.min(1)
    assert nearest.values.max() < 0.5  # any other crop is about 90 away
    assert len(nearest.indices.unique()) > 40
    assert 15 < (nearest.indices < 81).sum() < 45


def test_a_large_image_is_cropped_from_inside():
    torch.manual_seed(0)
    white = torch.full((20, 84, 84, 3), 255, dtype=torch.uint8)
    assert augmented(white)[:, :, 1:-1, 1:-1].min() == pytest.approx(2, abs=1e-4)
