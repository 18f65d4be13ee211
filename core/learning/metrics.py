"""Metrics, as plain functions. Shares run from 0 to 1."""

import math

import numpy as np

from handful.core.common.arrays import Bools, Floats, unit
from handful.core.common.snapshots import Accuracy

_Z_95 = 1.959964


def accuracy(correct: int, images: int, left_out: int = 0) -> Accuracy | None:
    """The share correct with its 95% Wilson interval, or None without images."""
    if images == 0:
        return None
    share, pull = correct / images, _Z_95**2 / images
    middle = (share + pull / 2) / (1 + pull)
    reach = _Z_95 * math.sqrt(share * (1 - share) / images + pull / (4 * images)) / (1 + pull)
    low, high = max(0.0, middle - reach), min(1.0, middle + reach)
    return Accuracy(share, min(low, share), max(high, share), images, left_out)


def harmonic_mean(first: float, second: float) -> float:
    return 2 * first * second / (first + second) if first + second else 0.0


def calibration_error(confidence: Floats, correct: Bools, bins: int = 15) -> float:
    """Expected calibration error: the gap between confidence and accuracy, over equal bins."""
    bin_of = np.minimum((confidence * bins).astype(np.int64), bins - 1)
    gaps = np.bincount(bin_of, weights=confidence - correct, minlength=bins)
    return float(np.abs(gaps).sum() / len(confidence))


def auroc(known: Floats, unseen: Floats) -> float:
    """The chance that a known image scores above an unseen one, ties counting half."""
    ranked = np.sort(unseen)
    below = np.searchsorted(ranked, known, "left") + np.searchsorted(ranked, known, "right")
    return float(below.mean() / (2 * len(unseen)))


def centred_cosines(prototypes: Floats) -> tuple[float, float]:
    """Mean and standard deviation of the cosines between centred prototypes, [K >= 2, d].

    Under neural collapse every one of them is -1 / (K - 1).
    """
    directions = unit(prototypes - prototypes.mean(axis=0))
    cosines = (directions @ directions.T)[np.triu_indices(len(prototypes), 1)]
    return float(cosines.mean()), float(cosines.std())
