"""Setting the lifts, the weights and the unknown rule from trials, with no negative examples.

A class's *likeness* is the cosine between two of its images. With it, the cosine between an image
and a prototype of n others follows for every n, so one number serves classes of all sizes.
"""

import math
from dataclasses import replace

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.method import Method
from handful.core.learning.scoring import Scorer
from handful.core.learning.spaces import Footing
from handful.core.learning.trials import Trials
from handful.core.learning.weighing import weigh

USUAL_LIKENESS = 0.4  # until trials say otherwise
LEAST_LIKENESS = 0.15
MOST_LIFT = 1.61  # past this, a class of one loose shot takes images from every other
MOST_LIKENESS = 0.8  # a burst of near-identical shots says little of the next picture
HIGHEST_FLOOR = 0.999
POOL_PRIOR = 1  # how many trials the usual likeness counts for
CLASS_PRIOR = 8  # how many trials the pooled likeness counts for in each class
NAME_FLOOR = 0.03
NAME_HEADROOM = 0.09  # from an unrelated picture's cosine to a name, up to a fitting one's
SHARP_A, SHARP_B = 5.0, 6.0
NAME_DOUBT, COLLAPSE_DOUBT = 0.7, 0.7
TOGETHER = 0.5
NAME_FALL = 0.3
FULL_AGREEMENT = 0.5
NAME_SHARE = 0.4


def calibrated(head: Head, knowledge: Knowledge, trials: Trials, agreement: float) -> Scorer:
    """`agreement`, from 0 to 1, is how well the names tell the pictured classes apart."""
    scorer, method = head.scorer, head.chain.method
    footings = [head.chain.foundation.footing(part) for part in range(len(knowledge.widths))]
    counts = knowledge.counts[scorer.pictured]
    places = (np.cumsum(scorer.pictured) - 1)[trials.labels]
    if len(counts):
        own = trials.cosines[np.arange(len(places)), :, places].T
        lifts = [_lifts(method, *part, trials, counts) for part in zip(footings, own, strict=True)]
        scorer = replace(scorer, lifts=np.stack(lifts))
        weights = _weights(method, footings, scorer, trials, places, counts, agreement)
        scorer = replace(scorer, weights=weights)
    usuals = [footing.likeness if footing.trials else USUAL_LIKENESS for footing in footings]
    floors = np.zeros(knowledge.classes, np.float32)
    if len(knowledge.background):
        unrelated = scorer.closeness(head.trials(knowledge.background))
        floors = unrelated.mean(axis=0).clip(0, HIGHEST_FLOOR)
    floors[~scorer.pictured] = NAME_FLOOR
    scorer = replace(scorer, floors=floors.astype(np.float32))
    typicals = _typicals(scorer, knowledge, trials, float(scorer.shares @ usuals))
    return replace(scorer, typicals=typicals)


def measured(footing: Footing, trials: Trials) -> Footing:
    """The footing, with what trials of its part on the base classes showed."""
    each = _likenesses(trials.own(trials.closeness[:, 0]), trials.support)
    usual = np.array([_usual_sharpness(trials.cosines.shape[2])], np.float32)
    sharpness = weigh(trials.cosines, trials.labels, trials.weights, usual, 0 * usual, TOGETHER)
    return replace(
        footing,
        trials=len(trials.labels),
        likeness=_pooled(each, trials, USUAL_LIKENESS),
        sharpness=float(sharpness[0]),
    )


def _lifts(method: Method, footing: Footing, own: Floats, trials: Trials, counts: Ints) -> Floats:
    usual = footing.likeness if footing.trials else USUAL_LIKENESS
    # New classes far looser than the base's are ones that the backbone separates poorly. Lifting
    # them by their own looseness costs the base more than it wins.
    likeness = max(_pooled(_likenesses(own, trials.support), trials, usual), footing.likeness)
    shortfalls = math.sqrt(likeness) / _expected_cosine(likeness, counts)
    return np.minimum(shortfalls**method.norm_correction, MOST_LIFT)


def _weights(
    method: Method,
    footings: list[Footing],
    scorer: Scorer,
    trials: Trials,
    places: Ints,
    counts: Ints,
    agreement: float,
) -> Floats:
    usual, parts = _usual_sharpness(len(counts)), len(footings)
    alone = np.array([footing.sharpness if footing.trials else usual for footing in footings])
    trust = min(1.0, agreement / FULL_AGREEMENT)
    naming = method.name_weight * trust * float(np.mean(counts**-NAME_FALL))
    alone = alone * (1 - NAME_SHARE * trust * (naming > 0) * np.mean(counts**-NAME_FALL))
    expected = np.r_[
        alone * np.mean(scorer.lifts**-2, axis=1) / parts, method.collapse_weight, naming
    ]
    doubts = np.r_[[method.part_doubt * (parts > 1)] * parts, COLLAPSE_DOUBT, NAME_DOUBT]
    together = 0.15 if footings[0].trials else TOGETHER
    weights = weigh(scorer.terms(trials), places, trials.weights, expected, doubts, together)
    return weights * min(1.0, method.most_sharpness / float(weights[:parts].sum()))


def _typicals(scorer: Scorer, knowledge: Knowledge, trials: Trials, usual: float) -> Floats:
    floors, labels = scorer.floors, trials.labels
    headroom = 1 - floors
    own = (trials.own(scorer.closeness(trials)) - floors[labels]) / headroom[labels]
    each = _likenesses(own, trials.support)
    priors = np.where(knowledge.founders > 0, usual, _pooled(each, trials, usual))
    sums, tried = (np.bincount(labels, trials.weights * x, len(floors)) for x in (each, 1))
    likenesses = ((sums + CLASS_PRIOR * priors) / (tried + CLASS_PRIOR)).clip(0.05, MOST_LIKENESS)
    rises = headroom * _expected_cosine(likenesses, knowledge.counts)
    return floors + np.where(scorer.pictured, rises, np.float32(NAME_HEADROOM))


def _usual_sharpness(classes: int) -> float:
    return SHARP_A + SHARP_B * math.log(classes)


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
