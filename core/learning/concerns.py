"""Signs of trouble among the shots: strays, near-duplicates and classes that look alike."""

import numpy as np

from handful.core.common.arrays import Floats, Ints, unit
from handful.core.learning.fitting import Fit

STRAY = 0.5  # of the closeness that is usual in its class
TWIN = 0.975  # of the way from an unrelated picture to an identical one
RIVAL_SHARE = 0.15  # of the probability that a class's own shots give away
RIVAL_FAMILIARITY = 0.95
_ROWS_AT_ONCE = 512


def strays(fit: Fit) -> Ints:
    """The rows of shots far from the rest of their class. Of two shots, neither is the stray."""
    trials, scorer = fit.trials, fit.head.scorer
    own = np.arange(len(trials.rows)), scorer.places(trials.labels)
    closeness = (scorer.closeness(trials) - scorer.floors)[own]
    usual = np.full(len(closeness), -np.inf)
    for label in np.flatnonzero(np.bincount(trials.labels) > 2):
        ranked = np.sort(closeness[trials.labels == label])
        usual[trials.labels == label] = ranked[len(ranked) // 2]
    return trials.rows[(usual > 0) & (closeness < STRAY * usual)]


def rivals(fit: Fit) -> Ints:
    """For each class, the one that it is likely to be confused with, or -1."""
    head, trials = fit.head, fit.trials
    scorer, shown = head.scorer, np.flatnonzero(head.scorer.pictured)
    places = scorer.places(trials.labels)
    tried = np.bincount(places, trials.weights, len(shown))
    shares = np.zeros((len(shown), head.classes), np.float32)
    probabilities = head.verdicts(trials).probabilities
    probabilities *= (trials.weights / probabilities.sum(axis=1))[:, None]
    np.add.at(shares, places, probabilities)
    risk = shares / (np.maximum(tried, 1)[:, None] * RIVAL_SHARE)
    # A class with no shot to leave out is judged by how well its prototype would pass for another.
    passing = scorer.familiarities(head.trials(head.chain.means[tried == 0]))
    risk[tried == 0] = passing * scorer.pictured / RIVAL_FAMILIARITY
    risk[np.arange(len(shown)), shown] = 0
    found = np.full(head.classes, -1)
    found[shown] = np.where(risk.max(axis=1) >= 1, risk.argmax(axis=1), -1)
    return found


def earlier_twins(embeddings: Floats, first: int, background: Floats) -> Ints:
    """For each row from `first` on, an earlier row that is nearly the same picture, or -1."""
    directions = unit(embeddings)
    unrelated = float((directions @ unit(background).T).mean()) if len(background) else 0.0
    twins = []
    for start in range(first, len(directions), _ROWS_AT_ONCE):
        block = directions[start : start + _ROWS_AT_ONCE]
        cosines = np.tril(block @ directions[: start + len(block)].T, start - 1)
        close = cosines.max(axis=1) > unrelated + TWIN * (1 - unrelated)
        twins.append(np.where(close, cosines.argmax(axis=1), -1))
    return np.concatenate(twins)
