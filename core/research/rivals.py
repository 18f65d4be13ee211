"""Other ways to learn classes from frozen embeddings, for the benchmark to compare with."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from handful.core.common.arrays import TINY, Floats, Ints, softmax, unit
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.whitening import class_means

SHARPNESS = 16  # of a softmax over cosines, as in TEEN and CEC


class Answers(NamedTuple):
    best: Ints
    confidence: Floats | None = None


class Rival(ABC):
    """Labels are 0..K-1 in order of arrival. Without a base, the first session serves."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def introduce(self, names: Sequence[str]) -> None:  # noqa: B027  (few can use names)
        """The names of the classes that the next session adds."""

    def learn_base(self, inputs: Any, labels: Ints, job: Job = UNWATCHED) -> None:
        self.learn(inputs, labels, job)

    @abstractmethod
    def learn(self, inputs: Any, labels: Ints, job: Job = UNWATCHED) -> None: ...

    @abstractmethod
    def answer(self, inputs: Any) -> Answers: ...

    def fork(self) -> Self:
        """An independent copy. `learn` replaces what it changes, so the rest can be shared."""
        return copy.copy(self)


def fit_logistic(embeddings: Floats, labels: Ints, strength: float = 1.0) -> tuple[Floats, Floats]:
    """Weights [K, d] and biases [K] of a logistic regression whose C is `strength`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    if labels.max() == 0:
        return np.zeros((1, embeddings.shape[1]), np.float32), np.zeros(1, np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")  # few shots are the point
        model = LogisticRegression(C=strength).fit(embeddings, labels)
    weights, biases = model.coef_, model.intercept_
    if len(weights) == 1:  # two classes are fitted as one score
        weights, biases = np.r_[-weights, weights] / 2, np.r_[-biases, biases] / 2
    return weights.astype(np.float32), biases.astype(np.float32)


class PrototypeRival(Rival):
    """Keeps each class's mean embedding."""

    prototypes: Floats
    base_classes = 0

    def learn(self, inputs: Floats, labels: Ints, job: Job = UNWATCHED) -> None:
        means = class_means(inputs, labels - labels.min())
        if self.base_classes:
            self.prototypes = np.concatenate([self.prototypes, means])
        else:
            self.prototypes, self.base_classes = means, len(means)
            self.fit_base(inputs, labels, job)

    def fit_base(self, embeddings: Floats, labels: Ints, job: Job) -> None:
        """For what a rival learns from the base beyond its prototypes."""

    @abstractmethod
    def scores(self, embeddings: Floats) -> Floats: ...

    def answer(self, inputs: Floats) -> Answers:
        return Answers(self.scores(inputs).argmax(1))


class Pca(PrototypeRival):
    """PCA of the K prototypes and one test image, to K dimensions, then cosine.

    K + 1 centred points span at most K dimensions, so the projection only turns them. What is
    left is the centring, which is done here for all images at once.
    """

    def scores(self, embeddings: Floats) -> Floats:
        count = len(self.prototypes)
        centre = self.prototypes.mean(0)
        prototypes, images = self.prototypes - centre, embeddings - centre
        # The joint mean is image / (K + 1), which leaves the image's direction as it is.
        dots, pull = images @ prototypes.T, (images**2).sum(1, keepdims=True) / (count + 1)
        squared = (prototypes**2).sum(1) - (2 * dots - pull) / (count + 1)
        return (dots - pull) / np.sqrt(np.maximum(squared * pull * (count + 1), TINY))


class Tca(PrototypeRival):
    """Transfer component analysis from base images to the prototypes, to K dimensions.

    The kernel is Gaussian with width 1, on unit embeddings.
    """

    SOURCE_IMAGES = 500
    REGULARISER = 1.0

    def fit_base(self, embeddings: Floats, labels: Ints, job: Job) -> None:
        chosen = np.random.default_rng(self.seed).permutation(len(embeddings))
        self.source = unit(embeddings[chosen[: self.SOURCE_IMAGES]])

    def scores(self, embeddings: Floats) -> Floats:
        from scipy.linalg import eigh

        sources, targets = len(self.source), len(self.prototypes)
        anchors = np.concatenate([self.source, unit(self.prototypes)])

        def kernel(vectors: Floats) -> Floats:
            return np.exp(unit(vectors) @ anchors.T - 1)  # exp(-|a - b|^2 / 2)

        gram = kernel(anchors).astype(np.float64)
        gap = gram @ np.r_[np.full(sources, 1 / sources), np.full(targets, -1 / targets)]
        centred = gram - gram.mean(0)
        discrepancy = np.outer(gap, gap) + self.REGULARISER * np.eye(len(gram))
        components = eigh(centred.T @ centred, discrepancy)[1][:, -targets:].astype(np.float32)
        return unit(kernel(embeddings) @ components) @ unit(kernel(self.prototypes) @ components).T


class Grand(PrototypeRival):
    """One step of propagation over a graph of cosines, then a two-layer perceptron, then cosine.

    An image's neighbours are the prototypes, so test images never inform each other. It trains on
    15-way 1-shot episodes, with neighbours dropped at random and GRAND's consistency loss.
    """

    EPISODES, WAYS, QUERIES = 1000, 15, 15
    HIDDEN = 512
    DROPPED = 0.5

    def fit_base(self, embeddings: Floats, labels: Ints, job: Job) -> None:
        import torch
        from torch import nn

        from handful.core.learning.episodes import sample_episodes

        random, width = np.random.default_rng(self.seed), embeddings.shape[1]
        episodes = sample_episodes(labels, self.WAYS, 1, self.QUERIES, random)
        count = self.EPISODES if np.bincount(labels).max() > 1 else 0
        torch.manual_seed(self.seed)
        self.perceptron = nn.Sequential(
            nn.Linear(width, self.HIDDEN), nn.ReLU(), nn.Linear(self.HIDDEN, self.HIDDEN)
        )
        optimiser = torch.optim.Adam(self.perceptron.parameters(), 1e-3, weight_decay=5e-4)
        for done, (support, asked) in zip(range(count), episodes, strict=False):
            job.step("Training GRAND", done, count)
            shots, queries = embeddings[support.ravel()], embeddings[asked.ravel()]
            truth = torch.arange(len(shots)).repeat_interleave(self.QUERIES)
            kept = (random.random((2, len(shots))) >= self.DROPPED) / (1 - self.DROPPED)
            views = torch.stack([SHARPNESS * self._cosines(queries, shots, it) for it in kept])
            chances = views.softmax(-1)
            sharpened = nn.functional.normalize(chances.mean(0).detach() ** 2, p=1)
            loss = nn.functional.cross_entropy(views.flatten(0, 1), truth.repeat(2))
            optimiser.zero_grad()
            (loss + (chances - sharpened).square().sum(-1).mean()).backward()
            optimiser.step()
        self.perceptron.requires_grad_(False)

    def _cosines(self, images: Floats, prototypes: Floats, kept: Any = 1.0) -> Any:
        import torch

        nodes, neighbours = unit(np.concatenate([prototypes, images])), unit(prototypes)
        edges = softmax(SHARPNESS * nodes @ neighbours.T) * np.float32(kept)
        spread = (nodes + edges @ neighbours) * np.float32(nodes.shape[1] ** 0.5 / 2)
        outputs = torch.nn.functional.normalize(self.perceptron(torch.from_numpy(spread)))
        return outputs[len(prototypes) :] @ outputs[: len(prototypes)].T

    def scores(self, embeddings: Floats) -> Floats:
        return self._cosines(embeddings, self.prototypes).numpy()


class Teen(PrototypeRival):
    """Moves each new unit prototype part of the way to the base prototypes that it resembles."""

    SHIFT = 0.3

    def scores(self, embeddings: Floats) -> Floats:
        base, new = np.split(unit(self.prototypes), [self.base_classes])
        moved = (1 - self.SHIFT) * new + self.SHIFT * softmax(SHARPNESS * new @ base.T) @ base
        return unit(embeddings) @ np.concatenate([base, unit(moved)]).T


class LinearRival(Rival):
    """Fits a logistic regression on unit embeddings anew in each session."""

    STRENGTH = 10.0  # unit embeddings are short, so scikit-learn's default of 1 underfits

    @abstractmethod
    def training_set(self, embeddings: Floats, labels: Ints) -> tuple[Floats, Ints]: ...

    def learn(self, inputs: Floats, labels: Ints, job: Job = UNWATCHED) -> None:
        embeddings, labels = self.training_set(inputs, labels)
        self.weights, self.biases = fit_logistic(unit(embeddings), labels, self.STRENGTH)

    def answer(self, inputs: Floats) -> Answers:
        chances = softmax(unit(inputs) @ self.weights.T + self.biases)
        return Answers(chances.argmax(1), chances.max(1))


class Logistic(LinearRival):
    """Keeps every embedding that it has seen."""

    seen: tuple[tuple[Floats, Ints], ...] = ()

    def training_set(self, embeddings: Floats, labels: Ints) -> tuple[Floats, Ints]:
        self.seen += ((embeddings, labels),)
        all_embeddings, all_labels = zip(*self.seen, strict=True)
        return np.concatenate(all_embeddings), np.concatenate(all_labels)


class Fetril(LinearRival):
    """An old class is stood in for by the most similar new class, moved to the old mean."""

    old_means: tuple[Floats, ...] = ()

    def training_set(self, embeddings: Floats, labels: Ints) -> tuple[Floats, Ints]:
        means = class_means(embeddings, labels - labels.min())
        own = [embeddings[labels == label] for label in np.unique(labels)]
        nearest = [int((unit(means) @ mean).argmax()) for mean in self.old_means]
        groups = [
            own[new] - means[new] + mean for new, mean in zip(nearest, self.old_means, strict=True)
        ] + own
        self.old_means += tuple(means)
        return np.concatenate(groups), np.repeat(range(len(groups)), [len(it) for it in groups])


RIVALS: Mapping[str, Callable[[int], Rival]] = {
    "pca": Pca,
    "tca": Tca,
    "grand": Grand,
    "fetril": Fetril,
    "teen": Teen,
    "logistic": Logistic,
}
