"""Setting the lifts, the weights and the unknown rule from trials, with no negative examples.

A class's *likeness* is the cosine between two of its images. With it, the cosine between an image
and a prototype of n others follows for every n, so one number serves classes of all sizes.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import TINY, Bools, Floats, Ints
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.method import Method
from handful.core.learning.naming import NameFit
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
DOUBT = 0.5  # how far trials may move all the weights, as a logarithm
BASE_DOUBT = 0.15  # the same where a base has measured them
NAME_DOUBT, COLLAPSE_DOUBT = 0.35, 0.7
NAME_FALL = 0.35  # a name's weight falls as this power of the number of pictures
NAME_OVERLAP = 0.4  # how much of what one shot says a trusted name has said already
NAME_SAY = 0.25  # of a trusted name, in familiarity; twice that beside one shot
NAMED_REACH, UNNAMED_REACH = 2.0, 3.5  # in logits; pictures must do more where a name does nothing


class Own(NamedTuple):
    """N trials, each against its own class alone."""

    places: Ints  # among the classes that have pictures
    support: Ints
    weights: Floats
    closeness: Floats


def calibrated(head: Head, knowledge: Knowledge, trials: Trials, names: NameFit) -> Scorer:
    scorer, method = head.scorer, head.chain.method
    if not scorer.pictured.any():
        return scorer
    footings, counts = _footings(head), knowledge.counts[scorer.pictured]
    trust, likenesses = names.trust * (method.name_weight > 0), part_likenesses(head, trials)
    trials = replace(trials, labels=scorer.places(trials.labels))
    scorer = replace(scorer, lifts=lifts_of(method, likenesses, counts))
    scorer = replace(
        scorer, weights=_weights(method, footings, likenesses, scorer, trials, counts, trust)
    )
    if len(knowledge.background):
        scorer = replace(scorer, floors=floors_of(scorer, head.trials(knowledge.background)))
    founded = knowledge.founders[scorer.pictured] > 0
    moved = zip(
        footings, head.chain.foundation(head.chain.means[founded], knowledge.widths), strict=True
    )
    founders = scorer.shares @ np.stack([_founders_likenesses(*part) for part in moved])
    own = Own(trials.labels, trials.support, trials.weights, trials.own(scorer.closeness(trials)))
    return replace(
        scorer,
        typicals=typicals_of(replace(head, scorer=scorer), own, counts, founded, founders),
        reaches=reaches_of(counts, names.borne_out),
        name_say=NAME_SAY * trust * float(np.mean(1 + counts**-2.0)),
    )


def part_likenesses(head: Head, trials: Trials) -> list[float]:
    trials = replace(trials, labels=head.scorer.places(trials.labels))
    return [_likeness(footing, trials, part) for part, footing in enumerate(_footings(head))]


def lifts_of(method: Method, likenesses: Sequence[float], counts: Ints) -> Floats:
    """[P, C]."""
    shortfalls = np.stack([math.sqrt(it) / _expected_cosine(it, counts) for it in likenesses])
    return np.minimum(shortfalls**method.norm_correction, MOST_LIFT)


def floors_of(scorer: Scorer, unrelated: Trials) -> Floats:
    return scorer.closeness(unrelated).mean(axis=0).clip(0, HIGHEST_FLOOR)


def reaches_of(counts: Ints, borne_out: Floats) -> Floats:
    # One shot can't show what is typical of its class, so a name that fits must mostly decide.
    named = NAMED_REACH * (1 - 0.75 / counts)
    return (UNNAMED_REACH + borne_out * (named - UNNAMED_REACH)).astype(np.float32)


def typicals_of(head: Head, own: Own, counts: Ints, founded: Bools, founders: Floats) -> Floats:
    """`founders` is the likeness of each `founded` class, as far as its trials don't show it."""
    scorer, floors = head.scorer, head.scorer.floors[own.places]
    usual = float(scorer.shares @ [_usual_likeness(footing) for footing in _footings(head)])
    each = _likenesses((own.closeness - floors) / (1 - floors), own.support)
    priors = np.full(len(counts), _pooled(each, own.weights, usual))
    priors[founded] = founders
    sums, tried = (np.bincount(own.places, own.weights * x, len(counts)) for x in (each, 1))
    return typicals_at(scorer.floors, (sums + CLASS_PRIOR * priors) / (tried + CLASS_PRIOR), counts)


def typicals_at(floors: Floats, likenesses: Floats, counts: Ints) -> Floats:
    return floors + (1 - floors) * _expected_cosine(likenesses.clip(0.05, MOST_LIKENESS), counts)


def class_likenesses(floors: Floats, typicals: Floats, counts: Ints) -> Floats:
    """The inverse of `typicals_at`."""
    return _likenesses((typicals - floors) / (1 - floors), counts)


def measured(footing: Footing, trials: Trials) -> Footing:
    """The footing, with what trials of its part on the base classes showed."""
    each = _likenesses(trials.own(trials.closeness[:, 0]), trials.support)
    usual = np.array([_usual_sharpness(trials.cosines.shape[2])], np.float32)
    sharpness = weigh(trials.cosines, trials, usual, 0 * usual, DOUBT)
    return replace(
        footing,
        trials=len(trials.labels),
        likeness=_pooled(each, trials.weights, USUAL_LIKENESS),
        sharpness=float(sharpness[0]),
    )


def _footings(head: Head) -> list[Footing]:
    return [head.chain.foundation.footing(part) for part in range(len(head.chain.widths))]


def _usual_likeness(footing: Footing) -> float:
    return footing.likeness if footing.trials else USUAL_LIKENESS


def _founders_likenesses(footing: Footing, means: Floats) -> Floats:
    """After whitening all classes spread alike, so the images of one far out are more alike."""
    likeness, lengths = _usual_likeness(footing), np.square(means).sum(axis=1)
    if footing.centre is None or not len(means):
        return np.full_like(lengths, likeness)
    return lengths / np.maximum(lengths + lengths.mean() * (1 / likeness - 1), TINY)


def _likeness(footing: Footing, trials: Trials, part: int) -> float:
    each = _likenesses(trials.own(trials.cosines[:, part]), trials.support)
    # New classes far looser than the base's are ones that the backbone separates poorly. Lifting
    # them by their own looseness costs the base more than it wins.
    return max(_pooled(each, trials.weights, _usual_likeness(footing)), footing.likeness)


def _weights(
    method: Method,
    footings: list[Footing],
    likenesses: list[float],
    scorer: Scorer,
    trials: Trials,
    counts: Ints,
    trust: float,
) -> Floats:
    usual, parts, based = _usual_sharpness(len(counts)), len(footings), bool(footings[0].trials)
    naming = trust * float(np.mean(counts**-NAME_FALL))
    alone = np.array([footing.sharpness if footing.trials else usual for footing in footings])
    shown = alone * np.mean(scorer.lifts**-2, axis=1) * (1 - NAME_OVERLAP * naming) / parts
    expected = np.r_[shown, method.collapse_weight, method.name_weight * naming]
    doubts = np.r_[[method.part_doubt * (parts > 1)] * parts, COLLAPSE_DOUBT, NAME_DOUBT]
    growths = np.ones(len(expected), np.float32)
    if len(trials.rows) and not based:
        growths[:parts] = [_growth(likeness, trials, counts) for likeness in likenesses]
    together = BASE_DOUBT if based else DOUBT
    weights = growths * weigh(scorer.terms(trials), trials, expected / growths, doubts, together)
    return weights * min(1.0, method.most_sharpness / float(weights[:parts].sum()))


def _growth(likeness: float, trials: Trials, counts: Ints) -> float:
    """How much surer the head may be than its trials, whose prototypes each lacked a shot."""
    whole, short = (_expected_cosine(likeness, n) for n in (counts[trials.labels], trials.support))
    return float(np.average(whole / short, weights=trials.weights)) ** 2


def _usual_sharpness(classes: int) -> float:
    return 4 + 6 * math.log(classes)


def _expected_cosine(likeness: float | Floats, support: Ints) -> Floats:
    """Between an image and the mean of `support` others of its class."""
    return (likeness * np.sqrt(support / (1 + (support - 1) * likeness))).astype(np.float32)


def _likenesses(cosines: Floats, support: Ints) -> Floats:
    """The inverse of `_expected_cosine`."""
    squared = np.square(cosines.clip(0, 1))
    pull = squared * (support - 1)
    return (pull + np.sqrt(pull * pull + 4 * support * squared)) / (2 * support)


def _pooled(likenesses: Floats, weights: Floats, usual: float) -> float:
    mean = (likenesses @ weights + POOL_PRIOR * usual) / (weights.sum() + POOL_PRIOR)
    return max(LEAST_LIKENESS, float(mean))
