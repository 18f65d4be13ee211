"""A class's *likeness* is the cosine between two of its images.

The cosine between an image and the mean of n others follows from it for every n, so one number
serves classes of all sizes.
"""

import numpy as np

from handful.core.common.arrays import Floats, Ints

USUAL_LIKENESS = 0.4  # it counts as one shot, beside those that are scored
LEAST_LIKENESS = 0.15


def expected_cosine(likeness: float | Floats, counts: Ints) -> Floats:
    """Between an image and the mean of `counts` others of its class."""
    counts = np.maximum(counts, 1)
    return (likeness * np.sqrt(counts / (1 + (counts - 1) * likeness))).astype(np.float32)


def _likenesses(cosines: Floats, counts: Ints) -> Floats:
    """The inverse of `expected_cosine`."""
    squared = np.square(cosines.clip(0, 1))
    pull = squared * (counts - 1)
    return (pull + np.sqrt(pull * pull + 4 * counts * squared)) / (2 * counts)


def pooled_likeness(cosines: Floats, counts: Ints, weights: Floats, usual: float) -> float:
    mean = (_likenesses(cosines, counts) @ weights + usual) / (weights.sum() + 1)
    return max(LEAST_LIKENESS, float(mean))
