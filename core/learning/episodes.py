"""Few-shot episodes, and the gradient of the loss that both papers train on."""

from collections.abc import Iterator

import numpy as np

from handful.core.common.arrays import TINY, Floats, Ints, softmax


def sample_episodes(
    labels: Ints, ways: int, shots: int, queries: int, rng: np.random.Generator
) -> Iterator[tuple[Ints, Ints]]:
    """Endless rows of support [ways, shots] and queries [ways, queries]; no row is in both.

    A class with too few images repeats some. Classes of one image take no part.
    """
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    members = [rows for rows in members if len(rows) > 1]
    while True:
        support, asked = [], []
        for way in rng.choice(len(members), min(ways, len(members)), replace=False):
            rows = rng.permutation(members[way])
            cut = min(shots, len(rows) - 1)
            support.append(np.resize(rows[:cut], shots))
            asked.append(np.resize(rows[cut:], queries))
        yield np.stack(support), np.stack(asked)


def episode_gradient(outputs: Floats, ways: int, zeta: int, alpha: float) -> Floats:
    """Of the cross-entropy of queries against prototypes by cosine (EPRC's Eq. 10), at `outputs`.

    Those are [W + W Q, d]: the W prototypes, then each one's Q queries.
    """
    lengths = np.maximum(np.linalg.norm(outputs, axis=1, keepdims=True), TINY)
    directions = outputs / lengths
    prototypes, queries = directions[:ways], directions[ways:]
    logits, slopes = _log_zeta(queries @ prototypes.T, zeta, alpha)
    errors, rows = softmax(logits), np.arange(len(queries))
    errors[rows, rows // (len(queries) // ways)] -= 1
    errors *= slopes / len(queries)
    pulls = np.concatenate([errors.T @ queries, errors @ prototypes])
    pulls -= directions * np.vecdot(pulls, directions)[:, None]
    pulls /= lengths
    return pulls


def _log_zeta(cosines: Floats, zeta: int, alpha: float) -> tuple[Floats, Floats | float]:
    """The log of EPRC's Eq. 11 or 12, and its slope.

    zeta 1 = exp(alpha s);  zeta 2 = sigmoid(alpha (s - 1/2)) + sigmoid(alpha (-s - 1/2)).
    """
    if zeta == 1:
        return alpha * cosines, alpha
    logs = -np.logaddexp(0, alpha * (0.5 - np.stack([cosines, -cosines])))  # of the two sigmoids
    total = np.logaddexp(*logs)
    rising, falling = np.exp(logs - total) * -np.expm1(logs)
    return total, alpha * (rising - falling)
