"""Metrics, as plain functions. Shares run from 0 to 1."""

import math
import operator
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, unit
from handful.core.common.snapshots import Accuracy

_Z_95 = 1.959964
# How much the log odds of a right answer grow with the log of the shots: at least, and at most.
LEARNING_SLOPES = (0.3, 0.8)


class Tally(NamedTuple):
    """How some classes scored. Tallies add up, field by field."""

    classes: float = 0  # that were scored
    shares: float = 0  # the sum of their accuracies
    noise: float = 0  # the sum of one over their numbers of scenes
    scenes: float = 0
    images: float = 0
    left_out: float = 0
    unscored: float = 0  # classes that have no picture to test them
    withheld: float = 0  # the sum of the log of each one's shots over those that it was scored by

    @classmethod
    def of_one(cls, share: float, scenes: int, images: int, left_out: int = 0) -> "Tally":
        withheld = -math.log(1 - 1 / max(scenes, 2)) if left_out else 0
        return cls(1, share, 1 / scenes, scenes, images, left_out, withheld=withheld)

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(operator.add, self, other))

    def accuracy(self) -> Accuracy | None:
        """The mean over classes, with a 95% Wilson interval that counts scenes, not images.

        None unless most of the classes were scored.
        """
        if self.classes <= self.unscored:
            return None
        # Scored classes are only a sample if others could not be scored.
        unseen = self.unscored / (self.classes + self.unscored)
        pull = _Z_95**2 * (self.noise / self.classes + unseen) / self.classes
        share = min(self.shares / self.classes, 1.0)
        middle = (share + pull / 2) / (1 + pull)
        reach = math.sqrt(share * (1 - share) * pull + pull**2 / 4) / (1 + pull)
        low, high = min(max(0.0, middle - reach), share), max(min(1.0, middle + reach), share)
        # A left-out shot was scored without its scene. The head itself has it, and does better.
        least, most = (math.exp(slope * self.withheld / self.classes) for slope in LEARNING_SLOPES)
        low, high = min(_with_odds(low, least), share), _with_odds(high, most)
        return Accuracy(share, low, high, *map(round, (self.images, self.left_out, self.scenes)))


def _with_odds(share: float, times: float) -> float:
    return min(1.0, share * times / (share * times + 1 - share))


def accuracy(correct: int, images: int) -> Accuracy | None:
    """Of images that were drawn independently. None without any."""
    return Tally.of_one(correct / images, images, images).accuracy() if images else None


def scene_weights(labels: Ints, scenes: Ints) -> Floats:
    """[N]: a class's images of one scene share a weight of 1."""
    pairs = scenes * (labels.max(initial=0) + 1) + labels
    _, groups, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    return (1 / sizes[groups]).astype(np.float32)


def harmonic_mean(first: float, second: float) -> float:
    return 2 * first * second / (first + second) if first + second else 0.0


def calibration_error(confidence: Floats, correct: Bools, bins: int = 15) -> float:
    """Expected calibration error: the gap between confidence and accuracy, over equal bins."""
    bin_of = np.minimum((confidence * bins).astype(np.int64), bins - 1)
    gaps = np.bincount(bin_of, weights=confidence - correct, minlength=bins)
    return float(np.abs(gaps).sum() / len(confidence))


def centred_cosines(prototypes: Floats) -> tuple[float, float]:
    """Mean and standard deviation of the cosines between centred prototypes, [K >= 2, d].

    Under neural collapse every one of them is -1 / (K - 1).
    """
    directions = unit(prototypes - prototypes.mean(axis=0))
    cosines = (directions @ directions.T)[np.triu_indices(len(prototypes), 1)]
    return float(cosines.mean()), float(cosines.std())
