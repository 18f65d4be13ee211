"""Two rivals that go on training the backbone in every session, and so forget."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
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
from handful.core.research.training.hardware import Hardware, best_device
from handful.core.research.training.stepping import MOMENTUM

TRAINING = "Training the backbone"
BATCH, READING_BATCH = 128, 500
STEPS, RATE, WEIGHT_DECAY = 100, 0.01, 5e-4  # of each session of fine-tuning
# iCaRL's schedule for CIFAR-100, whose rate is meant for a loss averaged over 100 outputs.
ICARL_EPOCHS, ICARL_RATE, ICARL_DECAY, ICARL_OUTPUTS = 70, 2.0, 1e-5, 100
ICARL_SLOWINGS = (0.7, 0.9)  # at these shares of the epochs the rate falls to a fifth
# The memory that TOPIC gave iCaRL, for the figures that few-shot papers quote.
BASE_EXEMPLARS, NEW_EXEMPLARS = 400, 1  # in all, and for each class


class Retrainer(Rival):
    """Goes on from a `network` that is trained on the base, with a linear classifier on top."""

    def __init__(self, network: ResNet, seed: int = 0) -> None:
        super().__init__(seed)
        self.device = best_device()
        self.network = copy.deepcopy(network).to(self.device).eval()
        self.network.to(memory_format=torch.channels_last)
        self.weights = torch.zeros(0, network.width, device=self.device)
        self.biases = torch.zeros(0, device=self.device)

    def fork(self) -> Self:
        return copy.deepcopy(self)

    def logits(self, embeddings: Tensor) -> Tensor:
        return functional.linear(embeddings, self.weights, self.biases)

    @torch.no_grad()
    def embed(self, pixels: Pixels) -> Floats:
        batches = torch.from_numpy(pixels).split(READING_BATCH)
        embeddings = [self.network(normalised(batch.to(self.device))) for batch in batches]
        return torch.cat(embeddings).cpu().numpy()

    def on_device(self, array: Floats | Ints | Pixels) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    @contextmanager
    def widened(self, labels: Ints) -> Iterator[list[Tensor]]:
        """Adds outputs for the new classes, and gives the classifier's parameters to train."""
        torch.manual_seed(self.seed + len(self.biases))
        added = int(labels.max()) + 1 - len(self.biases)
        self.weights = nn.Parameter(functional.pad(self.weights, (0, 0, 0, added)))
        self.biases = nn.Parameter(functional.pad(self.biases, (0, added)))
        yield [self.weights, self.biases]
        self.weights, self.biases = self.weights.detach(), self.biases.detach()


class FineTuning(Retrainer):
    """Trains the whole network on each session's shots alone.

    Batch norm keeps the base's statistics, which a few shots would only spoil.
    """

    def learn(self, inputs: Pixels, labels: Ints, job: Job = UNWATCHED) -> None:
        if not len(self.biases):
            fitted = fit_logistic(self.embed(inputs), labels)
            self.weights, self.biases = map(self.on_device, fitted)
            return
        images, truth = self.on_device(inputs), self.on_device(labels)
        with self.widened(labels) as classifier:
            parameters = [*classifier, *self.network.parameters()]
            optimiser = torch.optim.SGD(parameters, RATE, MOMENTUM, weight_decay=WEIGHT_DECAY)
            for step in range(STEPS):
                job.step(TRAINING, step, STEPS)
                rows = torch.randperm(len(images), device=self.device)[:BATCH]
                optimiser.zero_grad()
                logits = self.logits(self.network(augmented(images[rows])))
                functional.cross_entropy(logits, truth[rows]).backward()
                nn.utils.clip_grad_norm_(parameters, 1.0)  # frozen batch norm steadies no step
                optimiser.step()

    def answer(self, inputs: Pixels) -> Answers:
        logits = self.logits(self.on_device(self.embed(inputs)))
        confidence, best = logits.softmax(1).cpu().max(1)
        return Answers(best.numpy(), confidence.numpy())


def herded(embeddings: Floats, count: int) -> list[int]:
    """The rows that, added one by one, keep their mean closest to the mean of all."""
    chosen: list[int] = []
    mean = embeddings.mean(0)
    for size in range(1, min(count, len(embeddings)) + 1):
        errors = np.linalg.norm((embeddings[chosen].sum(0) + embeddings) / size - mean, axis=1)
        errors[chosen] = np.inf
        chosen.append(int(errors.argmin()))
    return chosen


def sigmoid_loss(logits: Tensor, labels: Tensor, old_logits: Tensor) -> Tensor:
    """Each old output keeps to what it said before, and each new one learns its class."""
    targets = functional.one_hot(labels, logits.shape[1]).float()
    targets[:, : old_logits.shape[1]] = old_logits.sigmoid()
    total = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
    return total / (len(labels) * ICARL_OUTPUTS)


class Icarl(Retrainer):
    """Rehearses herded exemplars, distils the old sigmoid outputs, and answers by nearest mean."""

    memory: tuple[tuple[Pixels, Ints], ...] = ()

    def learn(self, inputs: Pixels, labels: Ints, job: Job = UNWATCHED) -> None:
        classes = np.unique(labels)
        if self.memory:
            self._rehearse(*self._with_memory((inputs, labels)), job)
        embeddings, counts = self.embed(inputs), np.full(len(classes), NEW_EXEMPLARS)
        if not self.memory:
            self._fit_outputs(embeddings, labels)
            shares = np.bincount(np.arange(BASE_EXEMPLARS) % len(classes), minlength=len(classes))
            counts = np.maximum(shares, 1)
        for label, count in zip(classes, counts, strict=True):
            rows = np.flatnonzero(labels == label)
            kept = rows[herded(unit(embeddings[rows]), count)]
            self.memory += ((inputs[kept], labels[kept]),)
        exemplars, their_labels = self._with_memory()
        mirrored = np.ascontiguousarray(exemplars[:, :, ::-1])
        both = unit(self.embed(exemplars)) + unit(self.embed(mirrored))
        self.means = unit(class_means(both, their_labels))

    def answer(self, inputs: Pixels) -> Answers:
        return Answers((self.embed(inputs) @ self.means.T).argmax(1))

    def _fit_outputs(self, embeddings: Floats, labels: Ints) -> None:
        """The sigmoid outputs that the base session would have left; a softmax's say too much."""
        table, truth = self.on_device(embeddings), self.on_device(labels)
        with self.widened(labels) as classifier:
            optimiser = torch.optim.LBFGS(classifier, max_iter=200, line_search_fn="strong_wolfe")

            def loss() -> Tensor:
                optimiser.zero_grad()
                decay = ICARL_DECAY / 2 * self.weights.square().sum()
                total = sigmoid_loss(self.logits(table), truth, table[:, :0]) + decay
                total.backward()
                return total.detach()

            optimiser.step(loss)

    def _rehearse(self, pixels: Pixels, labels: Ints, job: Job) -> None:
        before, hardware = self.fork(), Hardware(self.device)
        images, truth = self.on_device(pixels), self.on_device(labels)
        self.network.train()
        with self.widened(labels) as classifier:
            parameters = [*classifier, *self.network.parameters()]
            optimiser = torch.optim.SGD(parameters, ICARL_RATE, MOMENTUM, weight_decay=ICARL_DECAY)
            for epoch in range(ICARL_EPOCHS):
                slowings = sum(epoch / ICARL_EPOCHS >= share for share in ICARL_SLOWINGS)
                optimiser.param_groups[0]["lr"] = ICARL_RATE / 5**slowings
                order = torch.randperm(len(images), device=self.device)
                for rows in order.split(BATCH)[: max(1, len(order) // BATCH)]:
                    job.step(TRAINING, epoch, ICARL_EPOCHS)
                    batch = augmented(images[rows])
                    with hardware.autocast():
                        now = self.network(batch).float()
                        with torch.no_grad():
                            then = before.network(batch).float()
                    optimiser.zero_grad()
                    sigmoid_loss(self.logits(now), truth[rows], before.logits(then)).backward()
                    optimiser.step()
        self.network.eval()

    def _with_memory(self, *more: tuple[Pixels, Ints]) -> tuple[Pixels, Ints]:
        pixels, labels = zip(*self.memory, *more, strict=True)
        return np.concatenate(pixels), np.concatenate(labels)


FORGETTERS = {"fine-tuning": FineTuning, "icarl": Icarl}
