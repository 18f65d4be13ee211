"""EPRC's projection at a session: its output, and fine-tuning it by replaying prototypes."""

import numpy as np

from handful.core.common.arrays import TINY, Floats, unit
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.linear import Linear
from handful.core.learning.method import Method


def project(layer: Linear, vectors: Floats) -> Floats:
    """tanh(Proj(x)) at unit length, so that a dot product is the similarity of Eq. 9."""
    return unit(vectors.__array_namespace__().tanh(layer(vectors)))


def projection_input(method: Method, vectors: Floats) -> Floats:
    """The transform ends in L2 normalisation; without one, the projection takes raw embeddings."""
    return vectors if method.transform == "none" else unit(vectors)


def tuned_offset(prototypes: Floats, steps: int) -> Floats:
    """What to take off `prototypes` [K, d] so that Eq. 13, their mean cosine, is least.

    It is least where their directions sum to nothing, at their geometric median, which these are
    Weiszfeld's steps towards. They are smoothed, and the origin has half a vote, so that the offset
    never settles on one prototype.
    """
    offset = prototypes.mean(axis=0)
    for _ in range(steps):
        squares = np.square(prototypes - offset).sum(axis=1)
        votes = (squares + np.median(squares) + TINY) ** -0.5
        offset = votes @ prototypes / (votes.sum() + votes.max() / 2)
    # Few prototypes share something by chance alone, and that much stays (James and Stein).
    chance = prototypes.var(axis=0).sum() / max(len(prototypes) - 1, 1)
    return offset * max(0, 1 - chance / (np.square(prototypes.mean(axis=0)).sum() + TINY))


def tuning_gradient(loss: str, outputs: Floats, start: Floats) -> Floats:
    """The gradient at p [K, d] of a loss of the cosines of tanh(p), where p began at `start`.

    `cosines` is Eq. 13, their mean over pairs. `squares` is the mean of their squares, which is
    least at right angles. `signs` is C-FSCIL's: minus the mean cosine to the signs of the start.
    Written out because importing torch takes many times longer than a whole session.
    """
    squashed = np.tanh(outputs)
    lengths = np.maximum(np.linalg.norm(squashed, axis=1, keepdims=True), TINY)
    directions = squashed / lengths
    terms = len(outputs) * (len(outputs) - 1) / 2
    if loss == "signs":
        pulls, terms = -unit(np.sign(start)), len(outputs)
    elif loss == "squares":
        pulls = 2 * np.linalg.multi_dot([directions, directions.T, directions])
    else:
        pulls = directions.sum(axis=0) - directions
    across = pulls - directions * (pulls * directions).sum(axis=1, keepdims=True)
    return across * (1 - np.square(squashed)) / (lengths * terms)


def fine_tune(
    layer: Linear,
    prototypes: Floats,
    steps: int,
    rate: float,
    job: Job = UNWATCHED,
    loss: str = "cosines",
) -> Linear:
    """Gradient descent over the layer's weights, replaying `prototypes` [K, d].

    Every step adds `prototypes.T @ something` to the weights, so only that factor is tracked.
    """
    if len(prototypes) < 2 or steps == 0:
        return layer
    start, gram = layer(prototypes), [prototypes, prototypes.T]
    if len(prototypes) <= prototypes.shape[1]:  # else the product is larger than its factors
        gram = [prototypes @ prototypes.T]
    change = -rate * tuning_gradient(loss, start, start)
    for step in range(1, steps):
        if step % 50 == 0:
            job.step("Learning from the examples", step, steps)
        change -= rate * tuning_gradient(loss, start + np.linalg.multi_dot([*gram, change]), start)
    return layer.plus(prototypes.T, change)
