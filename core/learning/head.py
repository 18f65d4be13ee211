"""The head: embeddings in, scores and verdicts out. Predicting never changes it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, softmax, unit
from handful.core.common.snapshots import Stage
from handful.core.learning.spaces import Foundation, SessionLayers
from handful.core.learning.trials import Trials

DEFAULT_STRICTNESS = 0.5
# Between these familiarities confidence fades: a stranger is sure to be nearest to some class.
FADING = (0.1, 0.4)
FAINTEST = 0.01
FAR_BEHIND = 0.4


def least_familiarity(strictness: float) -> float:
    """The familiarity under which an image is unknown."""
    return -np.inf if strictness == 0 else strictness


@dataclass(frozen=True, eq=False)
class Verdicts:
    probabilities: Floats  # [N, K]; what a row lacks of 1 is the chance of no class
    best: Ints
    confidence: Floats  # the chance that `best` is right
    familiarity: Floats  # 0 is like an unrelated picture, 1 like a typical one of the class
    known: Bools


@dataclass(frozen=True, eq=False)
class Head:
    foundation: Foundation
    layers: SessionLayers
    means: Floats  # [K, D]: the stored prototypes, before any layer
    lifts: Floats  # [K]: makes up for the noise that lengthens a mean of few shots
    sharpness: float  # scores to logits
    floors: Floats  # [K]: the cosine of an unrelated picture to each class, after the transform
    typicals: Floats  # [K]: the cosine of its own pictures there

    @cached_property
    def prototypes(self) -> tuple[Floats, Floats]:
        """Unit prototypes [K, d] after the transform, and after the projection."""
        return self.spaces(self.means)

    def spaces(self, embeddings: Floats) -> tuple[Floats, Floats]:
        """Unit vectors [N, d] after the transform, and after the projection."""
        return self.layers(self.foundation(embeddings))

    def prototypes_at(self, stage: Stage) -> Floats:
        if stage == Stage.BACKBONE:
            return unit(self.means)
        return self.prototypes[stage == Stage.PROJECTION]

    def features(self, embeddings: Floats) -> Floats:
        """Unit vectors in the space where images are scored."""
        return self.spaces(embeddings)[1]

    def scores(self, embeddings: Floats) -> Floats:
        """[N, K]: the cosine to each prototype, times the class's lift."""
        return self._scores(self.trials(embeddings))

    def judge(self, embeddings: Floats, strictness: float = DEFAULT_STRICTNESS) -> Verdicts:
        return self.verdicts(self.trials(embeddings), strictness)

    def trials(self, embeddings: Floats, labels: Ints | None = None) -> Trials:
        """Images that the head has not learned from, compared with each class."""
        rows = np.arange(len(embeddings))
        labels = 0 * rows if labels is None else labels
        transformed, features = self.spaces(embeddings)
        cosines = features @ self.prototypes[1].T
        cosines = np.abs(cosines) if self.layers.method.even_scores else cosines
        closeness = transformed @ self.prototypes[0].T
        return Trials(rows, labels, 0 * rows + 1, np.ones(len(rows), "f4"), closeness, cosines)

    def verdicts(
        self, trials: Trials, strictness: float = DEFAULT_STRICTNESS, *, untaught: bool = False
    ) -> Verdicts:
        """`untaught` judges each image as if its own class were not there. That needs another."""
        scores, closeness = self._scores(trials), trials.closeness
        if untaught:
            own = np.eye(scores.shape[1], dtype=np.bool_)[trials.labels]
            scores, closeness = np.where(own, -np.inf, scores), np.where(own, -1, closeness)
        probabilities = softmax(self.sharpness * self.plausible(scores, closeness))
        best = probabilities.argmax(axis=1)
        familiarity = self.familiarities(closeness)[np.arange(len(best)), best]
        belonging = ((familiarity - FADING[0]) / (FADING[1] - FADING[0])).clip(FAINTEST, 1)
        probabilities *= belonging[:, None]
        known = familiarity >= least_familiarity(strictness)
        return Verdicts(probabilities, best, probabilities.max(axis=1), familiarity, known)

    def familiarities(self, closeness: Floats) -> Floats:
        """Rescale cosines [N, K], taken after the transform, from floor to typical."""
        return (closeness - self.floors) / (self.typicals - self.floors)

    def plausible(self, scores: Floats, closeness: Floats) -> Floats:
        """Rule out each class whose cosine after the transform is far behind the greatest.

        Among close classes all scores are small, and a lifted class of quite another kind can win.
        """
        if not self.layers.method.norm_correction:
            return scores
        behind = closeness.max(axis=1, keepdims=True) - closeness
        return np.where(behind > FAR_BEHIND, np.float32(-np.inf), scores)

    def _scores(self, trials: Trials) -> Floats:
        return trials.cosines * self.lifts
