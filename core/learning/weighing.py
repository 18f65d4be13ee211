"""How much each term of the score counts: the weights that best explain the trials."""

import numpy as np

from handful.core.common.arrays import Floats, softmax
from handful.core.learning.trials import Trials

_RIVALS = 32  # further classes take next to no probability
_STEPS = 25


def weigh(
    terms: Floats, trials: Trials, expected: Floats, doubts: Floats, together: float
) -> Floats:
    """The most probable weights for `terms` [N, T, C], whose softmax should pick the labels.

    Their prior is log-normal about `expected` [T]. Each strays from it by its own `doubts` [T], and
    all of them by `together`. It matters when a few trials are all right, which alone would mean
    total certainty.
    """
    truth, counts = trials.labels, trials.weights
    gaps = terms - np.take_along_axis(terms, truth[:, None, None], axis=2)
    if gaps.shape[2] > _RIVALS:
        standing = expected @ gaps
        standing[np.arange(len(truth)), truth] = np.inf
        leading = np.argpartition(-standing, _RIVALS, axis=1)[:, None, :_RIVALS]
        gaps = np.take_along_axis(gaps, leading, axis=2)
    precision = np.linalg.inv(together**2 + np.diag(np.square(doubts, dtype=np.float64) + 1e-6))
    strayed = np.zeros(len(expected))
    for _ in range(_STEPS):  # Gauss-Newton
        weighted = gaps * (expected * np.exp(strayed)).astype(np.float32)[:, None]
        shares = softmax(weighted.sum(axis=1))[:, None]
        pulls = (weighted * shares).sum(axis=2)
        spread = (weighted - pulls[:, :, None]) * np.sqrt(shares * counts[:, None, None])
        curvature = np.tensordot(spread, spread, ((0, 2), (0, 2)))
        step = np.linalg.solve(curvature + precision, counts @ pulls + precision @ strayed)
        strayed -= step / max(1, 2 * np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return (expected * np.exp(strayed)).astype(np.float32)
