"""Closed forms for the transform: play down the ways in which images of one class differ."""

import numpy as np

from handful.core.common.arrays import TINY, Floats, Ints
from handful.core.learning.linear import IDENTITY, Linear

NOISE_SHRINKAGE = 2  # an inverse suffers more from noise than the covariance does


def class_sums(
    vectors: Floats, labels: Ints, classes: int, weights: Floats | None = None
) -> tuple[Floats, Ints]:
    """Each class's sum, [K, d], and count, [K]."""
    counts = np.bincount(labels, minlength=classes)
    sums = np.zeros((classes, vectors.shape[1]), np.float32)
    weighted = vectors if weights is None else vectors * weights[:, None]
    order, ends = np.argsort(labels, kind="stable"), np.cumsum(counts)
    sums[counts == 1] = weighted[order[ends[counts == 1] - 1]]
    for label in np.flatnonzero(counts > 1):
        sums[label] = weighted[order[ends[label] - counts[label] : ends[label]]].sum(axis=0)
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
    # The oracle-approximating estimate of how much of the covariance is noise (Chen et al., 2010)
    squares, total = float(np.square(spreads).sum()), float(spreads.sum()) ** 2
    noise = (squares + total) / (len(scaled) * (squares - total / len(spreads)) + TINY)
    shrinkage = max(shrinkage, min(NOISE_SHRINKAGE * noise, 1))
    shrunk = (1 - shrinkage) * np.maximum(spreads, 0) + shrinkage
    return (scales[:, None] * ((axes / np.sqrt(shrunk)) @ axes.T)).astype(np.float32)


def session_whitening(residuals: Floats, freedom: float, strength: float) -> tuple[Linear, float]:
    """(I + gain R'R) ** -1/2 and the gain, which is `strength` over one residual's variance.

    Few shots bend a few directions and leave the rest alone; many approach full whitening.
    """
    energy = float(np.einsum("ij,ij->i", residuals, residuals).sum())
    if strength == 0 or freedom <= 0 or energy < TINY:
        return IDENTITY, 0.0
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
    return IDENTITY.plus(axes, (axes * (1 / np.sqrt(1 + spreads[kept]) - 1)).T), gain
