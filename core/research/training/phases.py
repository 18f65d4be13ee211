"""The phases of a recipe: what each one minimises, on which batches, at which learning rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from handful.core.backbones.families.resnets import ResNet
from handful.core.common.arrays import Floats, Ints
from handful.core.errors import HandfulError
from handful.core.learning.episodes import sample_episodes
from handful.core.research.training.hardware import Hardware
from handful.core.research.training.objectives import (
    Classification,
    Episode,
    Mixup,
    Objective,
    Rotation,
    VirtualClasses,
    classifier_for,
)
from handful.core.research.training.recipes import Recipe

EPOCH_EPISODES = 100
RATE_STEPS = 5  # the paper's 100 epochs change their rate every 20


@dataclass(frozen=True)
class Phase:
    title: str
    objective: Objective
    steps: int
    rate: Callable[[float], float]  # of the share of the phase that is done
    batches: Callable[[int], Tensor]  # from a seed, an epoch's rows for this process [steps, N]
    chance: float  # the loss of one that sees nothing in the images
    muon: bool = False


def cosine_rate(first: float) -> Callable[[float], float]:
    return lambda done: first * (1 + math.cos(math.pi * done)) / 2


def pretraining_rate(recipe: Recipe) -> Callable[[float], float]:
    """The learning rate, given the share of pre-training that is done."""
    cosine = cosine_rate(recipe.rate)

    def stepped(done: float) -> float:
        step = int(done * RATE_STEPS + 1e-9)
        if recipe.annealing == "halving":
            return recipe.rate / 2**step
        return recipe.rate * cosine((step + 0.5) / RATE_STEPS) / cosine(0.5 / RATE_STEPS)

    return cosine if recipe.annealing == "cosine" else stepped


def _entropy(counts: Ints | Floats) -> float:
    shares = counts[counts > 0] / counts.sum()
    return -float(shares @ np.log(shares))


def pretraining_phases(
    recipe: Recipe, network: ResNet, labels: Ints, hardware: Hardware
) -> list[Phase]:
    def phase(
        title: str,
        objective: Classification,
        epochs: int,
        batch: int,
        rate: Callable[[float], float],
    ) -> Phase:
        each = min(batch, len(labels)) // hardware.processes
        if each < 2:
            raise HandfulError("The batch is too small for this run. Choose a larger one.")
        steps = len(labels) // (each * hardware.processes)

        def batches(seed: int) -> Tensor:
            order = torch.from_numpy(np.random.default_rng(seed).permutation(len(labels)))
            shares = order[: steps * hardware.processes * each].view(steps, -1, each)
            return shares[:, hardware.rank]

        chance = _entropy(np.bincount(labels)) + _entropy(np.array(objective.angle_shares))
        return Phase(
            title, objective, epochs * steps, rate, batches, chance, recipe.optimiser == "muon"
        )

    outputs = (int(labels.max()) + 1) * (4 if recipe.turned else 1)
    classifier = classifier_for(recipe, network.width, outputs)
    objective = Classification(network, classifier)
    if recipe.rotation:
        objective = Rotation(network, classifier)
    elif recipe.turned:
        objective = VirtualClasses(network, classifier, recipe.turned)
    views, rate = 4 if recipe.rotation else 1, pretraining_rate(recipe)
    phases = [phase("Pre-training", objective, recipe.epochs, recipe.batch // views, rate)]
    if recipe.mixup_epochs:
        mixup, rate = Mixup(network, classifier), cosine_rate(recipe.mixup_rate)
        phases.append(phase("Mix-up", mixup, recipe.mixup_epochs, recipe.batch, rate))
    return phases


def meta_phase(objective: Episode, labels: Ints, hardware: Hardware) -> Phase:
    """Each process draws its own episodes, and a step averages one from each."""
    method = objective.method
    ways = min(method.meta_ways, int((np.bincount(labels) > 1).sum()))
    if ways < 2:
        raise HandfulError("Meta-training needs two classes with at least two images each.")

    def batches(seed: int) -> Tensor:
        random = np.random.default_rng([seed, hardware.rank])
        episodes = sample_episodes(
            labels, method.meta_ways, method.meta_shots, method.meta_queries, random
        )
        rows = [np.hstack(episode).ravel() for episode in islice(episodes, EPOCH_EPISODES)]
        return torch.from_numpy(np.stack(rows))

    steps = math.ceil(method.meta_episodes / hardware.processes)
    rate = cosine_rate(method.meta_rate)
    return Phase("Meta-training", objective, steps, rate, batches, math.log(ways))
