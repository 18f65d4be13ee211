"""Two rivals that go on training the backbone in every session, and so forget."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from handful.core.backbones.families.resnets import ResNet
from handful.core.common.arrays import Floats, Ints, Pixels, unit
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.whitening import class_means
from handful.core.research.rivals import Answers, Rival, fit_logistic
from handful.core.research.training.augmenting import augmented, normalised
from handful.core.research.training.hardware import best_device
from handful.core.research.training.stepping import MOMENTUM

STEPS, BATCH, RATE, WEIGHT_DECAY = 100, 128, 0.01, 5e-4  # of each session
EXEMPLARS = 20  # for each class: iCaRL's memory of 2,000 images at 100 classes
READING_BATCH = 500


class FineTuning(Rival):
    """Adds outputs for the new classes, then trains the whole network on their shots alone.

    `network` is already trained on the base, whose classifier is fitted on its embeddings. Batch
    norm keeps the base's statistics, which a few shots would only spoil.
    """

    def __init__(self, network: ResNet, seed: int = 0) -> None:
        super().__init__(seed)
        self.device = best_device()
        self.network = copy.deepcopy(network).to(self.device).eval()
        self.weights = torch.zeros(0, network.width, device=self.device)
        self.biases = torch.zeros(0, device=self.device)

    def fork(self) -> Self:
        return copy.deepcopy(self)

    def learn(self, inputs: Pixels, labels: Ints, job: Job = UNWATCHED) -> None:
        if len(self.biases):
            self._train(inputs, labels, job)
        else:
            fitted = fit_logistic(self.embed(inputs), labels)
            self.weights, self.biases = (torch.from_numpy(it).to(self.device) for it in fitted)

    def answer(self, inputs: Pixels) -> Answers:
        logits = self.logits(torch.from_numpy(self.embed(inputs)).to(self.device))
        confidence, best = logits.softmax(1).cpu().max(1)
        return Answers(best.numpy(), confidence.numpy())

    def logits(self, embeddings: Tensor) -> Tensor:
        return functional.linear(embeddings, self.weights, self.biases)

    @torch.no_grad()
    def embed(self, pixels: Pixels) -> Floats:
        batches = torch.from_numpy(pixels).split(READING_BATCH)
        embeddings = [self.network(normalised(batch.to(self.device))) for batch in batches]
        return torch.cat(embeddings).cpu().numpy()

    def loss_function(self) -> Callable[[Tensor, Tensor], Tensor]:
        """The loss of images and labels for the session that is about to begin."""
        return lambda images, labels: functional.cross_entropy(
            self.logits(self.network(images)), labels
        )

    def _train(self, pixels: Pixels, labels: Ints, job: Job) -> None:
        torch.manual_seed(self.seed + len(self.biases))
        loss = self.loss_function()
        added = int(labels.max()) + 1 - len(self.biases)
        self.weights = nn.Parameter(functional.pad(self.weights, (0, 0, 0, added)))
        self.biases = nn.Parameter(functional.pad(self.biases, (0, added)))
        parameters = [self.weights, self.biases, *self.network.parameters()]
        optimiser = torch.optim.SGD(parameters, RATE, MOMENTUM, weight_decay=WEIGHT_DECAY)
        images, truth = (torch.from_numpy(array).to(self.device) for array in (pixels, labels))
        for step in range(STEPS):
            job.step("Training the backbone", step, STEPS)
            rows = torch.randperm(len(images), device=self.device)[:BATCH]
            optimiser.zero_grad()
            loss(augmented(images[rows]), truth[rows]).backward()
            nn.utils.clip_grad_norm_(parameters, 1.0)  # frozen batch norm does not steady a step
            optimiser.step()
        self.weights, self.biases = self.weights.detach(), self.biases.detach()


def herded(embeddings: Floats, count: int) -> list[int]:
    """The rows that, added one by one, keep their mean closest to the mean of all."""
    chosen: list[int] = []
    mean = embeddings.mean(0)
    for size in range(1, min(count, len(embeddings)) + 1):
        errors = np.linalg.norm((embeddings[chosen].sum(0) + embeddings) / size - mean, axis=1)
        errors[chosen] = np.inf
        chosen.append(int(errors.argmin()))
    return chosen


class Icarl(FineTuning):
    """Rehearses herded exemplars, distils the old sigmoid outputs, and answers by nearest mean."""

    memory: tuple[tuple[Pixels, Ints], ...] = ()

    def learn(self, inputs: Pixels, labels: Ints, job: Job = UNWATCHED) -> None:
        super().learn(*self._with_memory((inputs, labels)), job)
        embeddings = unit(self.embed(inputs))
        for label in np.unique(labels):
            rows = np.flatnonzero(labels == label)
            kept = rows[herded(embeddings[rows], EXEMPLARS)]
            self.memory += ((inputs[kept], labels[kept]),)
        exemplars, their_labels = self._with_memory()
        self.means = unit(class_means(unit(self.embed(exemplars)), their_labels))

    def answer(self, inputs: Pixels) -> Answers:
        return Answers((self.embed(inputs) @ self.means.T).argmax(1))

    def loss_function(self) -> Callable[[Tensor, Tensor], Tensor]:
        before = self.fork()

        def loss(images: Tensor, labels: Tensor) -> Tensor:
            logits = self.logits(self.network(images))
            targets = functional.one_hot(labels, logits.shape[1]).float()
            with torch.no_grad():
                targets[:, : len(before.biases)] = before.logits(before.network(images)).sigmoid()
            total = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
            return total / len(images)

        return loss

    def _with_memory(self, *more: tuple[Pixels, Ints]) -> tuple[Pixels, Ints]:
        pixels, labels = zip(*self.memory, *more, strict=True)
        return np.concatenate(pixels), np.concatenate(labels)


FORGETTERS = {"fine-tuning": FineTuning, "icarl": Icarl}
