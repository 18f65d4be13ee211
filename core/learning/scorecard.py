"""How well a head does on images that had no part in it."""

from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.learning.fitting import Fit
from handful.core.learning.head import Head, least_familiarity
from handful.core.learning.trials import Trials

STRICTNESSES = tuple(step / 20 for step in range(21))


@dataclass(frozen=True, eq=False)
class Scorecard:
    tallies: Ints  # [K, 3]: correct, images, and how many of those are leave-one-out
    trade_offs: Floats  # [strictness, 2]: known kept, unseen refused; NaN where nothing shows it

    @classmethod
    def blank(cls) -> "Scorecard":
        return cls(np.zeros((0, 3), np.int64), np.full((len(STRICTNESSES), 2), np.nan, np.float32))


def score(fit: Fit, held_out: Floats, labels: Ints) -> Scorecard:
    """Score each class on its held-out images or, if it has none, on its left-out shots."""
    head, classes = fit.head, len(fit.head.means)
    left_out = fit.trials.only(~np.isin(fit.trials.labels, labels))
    held = Trials.of(
        head.layers,
        head.foundation(head.means),
        np.ones(classes, np.int64),
        head.foundation(held_out),
        labels,
        np.arange(len(labels)),
    )
    trials = Trials.joined([held, left_out])
    scores, closeness = trials.cosines * head.lifts, trials.closeness
    right = head.plausible(scores, closeness).argmax(axis=1) == trials.labels
    tallies = [
        np.bincount(counted, minlength=classes)
        for counted in (trials.labels[right], trials.labels, left_out.labels)
    ]
    if classes == 1:  # the only answer there is can't be wrong
        tallies = [0 * column for column in tallies]
    trade_offs = Scorecard.blank().trade_offs
    if len(scores):
        trade_offs[:, 0] = _answered(head, scores, closeness)
    if len(scores) and classes > 1:
        own = np.arange(len(scores)), trials.labels
        scores[own], closeness[own] = -np.inf, -1
        trade_offs[:, 1] = 1 - _answered(head, scores, closeness)
    return Scorecard(np.stack(tallies, axis=1), trade_offs)


def _answered(head: Head, scores: Floats, closeness: Floats) -> Floats:
    """The share that would get an answer at each strictness."""
    best = head.plausible(scores, closeness).argmax(axis=1)
    familiarity = head.familiarities(closeness)[np.arange(len(best)), best]
    return np.array([(familiarity >= least_familiarity(at)).mean() for at in STRICTNESSES], "f4")
