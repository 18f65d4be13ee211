"""Setting the lifts, the confidence and the unknown rule from trials, with no negative examples.

A class's *likeness* is the cosine between two of its images. With it, the cosine between an image
and a prototype of n others follows for every n, so one number serves classes of all sizes.
"""

import math
from dataclasses import replace

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.spaces import Foundation, SessionLayers
from handful.core.learning.trials import Trials

USUAL_LIKENESS = 0.4  # until trials say otherwise
LEAST_LIKENESS = 0.15
MOST_LIFT = 1.61  # past this, a class of one loose shot takes images from every other
MOST_LIKENESS = 0.8  # a burst of near-identical shots says little of the next picture
HIGHEST_FLOOR = 0.999
POOL_PRIOR = 1  # how many trials the usual likeness counts for
CLASS_PRIOR = 8  # how many trials the pooled likeness counts for in each class
_SHARPNESSES = np.geomspace(1, 400, 49, dtype=np.float32)
_RIVALS = 32  # further classes take next to no probability


def calibrate(
    foundation: Foundation, layers: SessionLayers, knowledge: Knowledge, trials: Trials
) -> Head:
    counts, ones = np.maximum(knowledge.counts, 1), np.ones(knowledge.classes, np.float32)
    head = Head(foundation, layers, knowledge.means(), ones, 1.0, 0 * ones, ones)
    usual = foundation.likeness if foundation.trials else USUAL_LIKENESS

    likeness = _pooled(_likenesses(trials.own(trials.cosines), trials.support), trials, usual)
    # New classes far looser than the base's are ones that the backbone separates poorly. Lifting
    # them by their own looseness costs the base more than it wins.
    likeness = max(likeness, foundation.likeness)
    shortfalls = math.sqrt(likeness) / _expected_cosine(likeness, counts)
    lifts = np.minimum(shortfalls**layers.method.norm_correction, MOST_LIFT)

    floors = 0 * ones
    if len(knowledge.background):
        unrelated = head.spaces(knowledge.background)[0] @ head.prototypes[0].T
        floors = unrelated.mean(axis=0).clip(0, HIGHEST_FLOOR)
    headroom = 1 - floors
    own = (trials.own(trials.closeness) - floors[trials.labels]) / headroom[trials.labels]
    each = _likenesses(own, trials.support)
    priors = np.where(knowledge.founders > 0, usual, _pooled(each, trials, usual))
    sums, tried = (np.bincount(trials.labels, trials.weights * x, len(counts)) for x in (each, 1))
    likenesses = ((sums + CLASS_PRIOR * priors) / (tried + CLASS_PRIOR)).clip(0.05, MOST_LIKENESS)
    typicals = floors + headroom * _expected_cosine(likenesses, counts)

    sharpness = min(_sharpness(trials, lifts, foundation), layers.method.most_sharpness)
    return replace(head, lifts=lifts, sharpness=sharpness, floors=floors, typicals=typicals)


def measured(foundation: Foundation, trials: Trials) -> Foundation:
    """The foundation, with what trials on the base classes showed."""
    each = _likenesses(trials.own(trials.closeness), trials.support)
    likeness = _pooled(each, trials, USUAL_LIKENESS)
    sharpness = _sharpness(trials, np.ones(trials.cosines.shape[1], np.float32), foundation)
    return replace(foundation, trials=len(trials.labels), likeness=likeness, sharpness=sharpness)


def _expected_cosine(likeness: float | Floats, support: Ints) -> Floats:
    """Between an image and the mean of `support` others of its class."""
    return (likeness * np.sqrt(support / (1 + (support - 1) * likeness))).astype(np.float32)


def _likenesses(cosines: Floats, support: Ints) -> Floats:
    """The inverse of `_expected_cosine`."""
    squared = np.square(cosines.clip(0, 1))
    pull = squared * (support - 1)
    return (pull + np.sqrt(pull * pull + 4 * support * squared)) / (2 * support)


def _pooled(likenesses: Floats, trials: Trials, usual: float) -> float:
    mean = (likenesses @ trials.weights + POOL_PRIOR * usual) / (trials.weights.sum() + POOL_PRIOR)
    return max(LEAST_LIKENESS, float(mean))


def _sharpness(trials: Trials, lifts: Floats, foundation: Foundation) -> float:
    """The softmax scale that best explains the trials, averaged over a log-normal prior.

    The prior matters when a few trials are all right, which alone would mean total certainty.
    """
    if foundation.trials:
        expected, spread = foundation.sharpness, 0.15
    else:
        expected, spread = 5 + 6 * math.log(len(lifts)), 0.5
    expected *= float(np.mean(lifts**-2))
    logs = np.log(_SHARPNESSES)
    belief = -0.5 * np.square((logs - math.log(expected)) / spread)
    scores = trials.cosines * lifts
    own, leading = trials.own(scores), np.sort(scores, axis=1)[:, -_RIVALS:]
    gaps, behind = leading - leading[:, -1:], float((leading[:, -1] - own) @ trials.weights)
    for place, scale in enumerate(_SHARPNESSES):
        belief[place] -= scale * behind + np.log(np.exp(scale * gaps).sum(axis=1)) @ trials.weights
    weights = np.exp(belief - belief.max())
    return math.exp(weights @ logs / weights.sum())
