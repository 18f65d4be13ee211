"""How much each term of the score counts: the weights that best explain out-of-fold scores."""

import math

import numpy as np

from handful.core.common.arrays import Floats, Ints, softmax

COMMON_DEVIATION = 0.5  # of the prior on all the weights together, as a logarithm
_RIVALS = 32  # further classes take next to no probability
_STEPS = 25


def usual_inverse_temperature(classes: int) -> float:
    return 4 + 6 * math.log(classes)


def most_probable_weights(
    terms: Floats,
    truth: Ints,
    counts: Floats,
    expected: Floats,
    deviations: Floats,
    together: float = COMMON_DEVIATION,
) -> Floats:
    """For `terms` [N, T, C], whose softmax should pick the `truth`. Each row has its `counts`.

    The prior is log-normal about `expected` [T]. Each weight strays from it by its own
    `deviations`, and all of them `together`. It matters when a few shots are all right, which
    alone would mean total certainty.
    """
    gaps = terms - np.take_along_axis(terms, truth[:, None, None], axis=2)
    if gaps.shape[2] > _RIVALS:
        logits = expected.astype(np.float32) @ gaps
        logits[np.arange(len(truth)), truth] = np.inf
        leading = np.argpartition(-logits, _RIVALS, axis=1)[:, None, :_RIVALS]
        gaps = np.take_along_axis(gaps, leading, axis=2)
    precision = np.linalg.inv(together**2 + np.diag(np.square(deviations, dtype=np.float64) + 1e-6))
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
