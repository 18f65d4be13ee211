"""Closed forms for the transform: play down the ways in which images of one class differ."""

import numpy as np

from handful.core.common.arrays import TINY, Bools, Floats, Ints, blocks
from handful.core.learning.linear import IDENTITY, Linear


def class_sums(
    vectors: Floats, labels: Ints, classes: int, weights: Floats | None = None
) -> tuple[Floats, Ints]:
    """Each class's sum, [K, d], and count, [K]."""
    counts = np.bincount(labels, minlength=classes)
    sums = np.zeros((classes, vectors.shape[1]), np.float32)
    order = np.argsort(labels, kind="stable")
    ends = np.cumsum(counts)
    for label in np.flatnonzero(counts):
        members = vectors[rows := order[ends[label] - counts[label] : ends[label]]]
        if weights is not None:
            members *= weights[rows, None]
        sums[label] = members.sum(axis=0)
    return sums, counts


def class_means(vectors: Floats, labels: Ints) -> Floats:
    sums, counts = class_sums(vectors, labels, int(labels.max()) + 1)
    return sums / np.maximum(counts, 1).astype(np.float32)[:, None]


def base_whitening(residuals: Floats, shrinkage: float) -> Floats:
    """The [D, D] inverse square root of the within-class covariance, shrunk to its diagonal.

    Shrinking to the diagonal makes it blind to the scale of each part of an embedding.
    """
    variances = np.square(residuals).mean(axis=0)
    # A unit that hardly fires on the base classes must not be magnified without bound.
    scales = 1 / np.sqrt(variances + 2e-4 * variances.mean() + TINY)
    scaled = residuals * scales
    spreads, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    shrunk = (1 - shrinkage) * np.maximum(spreads, 0) + shrinkage
    return (scales[:, None] * ((axes / np.sqrt(shrunk)) @ axes.T)).astype(np.float32)


def fewest_residuals(
    shots: Floats, labels: Ints, means: Floats, balanced: Bools, weights: Floats
) -> Floats:
    """Rows with the weighted R'R of `shots - means[labels]`. Whitening takes their number cubed.

    A class is `balanced` if its mean is that of its shots. A Householder reflection then folds its
    last row into the rest.
    """
    last = np.full(len(means), -1)
    last[labels] = np.arange(len(labels))
    totals = np.bincount(labels, weights, len(means)).astype(np.float32)
    folded = np.flatnonzero(balanced & (last >= 0))
    shares = 1 / (1 + np.sqrt(totals[folded] / weights[last[folded]]))
    origins = means.copy()
    origins[folded] += shares[:, None] * (shots[last[folded]] - means[folded])
    kept = np.delete(np.arange(len(labels)), last[folded])
    residuals = shots[kept]
    for rows in blocks(*residuals.shape):
        residuals[rows] -= origins[labels[kept[rows]]]
    residuals *= np.sqrt(weights[kept, None])
    return residuals


def session_whitening(residuals: Floats, freedom: float, strength: float) -> Linear:
    """(I + strength * R'R / v) ** -1/2, where v is the variance that one residual carries.

    Few shots bend a few directions and leave the rest alone; many approach full whitening.
    """
    energy = float(np.einsum("ij,ij->i", residuals, residuals).sum())
    if strength == 0 or freedom <= 0 or energy < TINY:
        return IDENTITY
    (count, width), gain = residuals.shape, strength * freedom / energy
    if count < width:
        scaled = residuals * np.float32(np.sqrt(gain))
        spreads, mixes = np.linalg.eigh(scaled @ scaled.T)
        kept = spreads > 1e-3 * strength
        axes = scaled.T @ (mixes[:, kept] / np.sqrt(spreads[kept]))
    else:
        spreads, axes = np.linalg.eigh(residuals.T @ residuals * np.float32(gain))
        kept = spreads > 1e-3 * strength
        axes = axes[:, kept]
    return IDENTITY.plus(axes, (axes * (1 / np.sqrt(1 + spreads[kept]) - 1)).T)
