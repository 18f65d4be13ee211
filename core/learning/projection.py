"""EPRC's projection at a session: its output, and fine-tuning it by replaying prototypes."""

import numpy as np

from handful.core.common.arrays import TINY, Floats, unit
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.linear import Linear


def project(layer: Linear, vectors: Floats) -> Floats:
    """tanh(Proj(x)) at unit length, so that a dot product is the similarity of Eq. 9."""
    return unit(np.tanh(layer(vectors)))


def mean_cosine_gradient(outputs: Floats) -> Floats:
    """The gradient of Eq. 13, the mean of cos(tanh(p_i), tanh(p_j)) over pairs, at p [K, d].

    Written out because importing torch takes many times longer than a whole session.
    """
    squashed = np.tanh(outputs)
    lengths = np.maximum(np.linalg.norm(squashed, axis=1, keepdims=True), TINY)
    directions = squashed / lengths
    others = directions.sum(axis=0) - directions
    across = others - directions * (others * directions).sum(axis=1, keepdims=True)
    pairs = len(outputs) * (len(outputs) - 1) / 2
    return across * (1 - np.square(squashed)) / (lengths * pairs)


def fine_tune(
    layer: Linear, prototypes: Floats, steps: int, rate: float, job: Job = UNWATCHED
) -> Linear:
    """Gradient descent on Eq. 13 over the layer's weights, replaying `prototypes` [K, d].

    Every step adds `prototypes.T @ something` to the weights, so only that factor is tracked.
    """
    if len(prototypes) < 2 or steps == 0:
        return layer
    start, gram = layer(prototypes), prototypes @ prototypes.T
    change = -rate * mean_cosine_gradient(start)
    for step in range(1, steps):
        if step % 50 == 0:
            job.step("Learning from the examples", step, steps)
        change -= rate * mean_cosine_gradient(start + gram @ change)
    return layer.plus(prototypes.T, change)
