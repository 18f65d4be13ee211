"""Signs of trouble among the shots: strays, near-duplicates and classes that look alike."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import Bools, Floats, Ints, blocks, unit
from handful.core.learning.head import Head
from handful.core.learning.trials import Trials

STRAY = 0.5  # of the closeness that is usual in its class
TWIN = 0.975  # of the way from an unrelated picture to an identical one
RIVAL_SHARE = 0.15  # of the probability that a class's own shots give away
RIVAL_FAMILIARITY = 0.95
_ROWS_AT_ONCE = 512


class Hearing(NamedTuple):
    """N trials in brief."""

    rows: Ints  # into the shots
    labels: Ints
    weights: Floats
    closeness: Floats  # to its own class, beyond an unrelated picture's
    classes: Ints  # [N, R]: all, or its own and its nearest rivals
    chances: Floats  # [N, R]

    @classmethod
    def of(cls, head: Head, trials: Trials) -> "Hearing":
        scorer, chances = head.scorer, head.verdicts(trials).probabilities
        own = np.arange(len(trials.rows)), scorer.places(trials.labels)
        closeness = (scorer.closeness(trials) - scorer.floors)[own]
        classes = np.broadcast_to(np.arange(head.classes), chances.shape)
        return cls(trials.rows, trials.labels, trials.weights, closeness, classes, chances)

    def by_class(self) -> dict[int, Ints]:
        order = np.argsort(self.labels, kind="stable")
        labels, starts = np.unique(self.labels[order], return_index=True)
        return dict(zip(labels.tolist(), np.split(order, starts[1:]), strict=False))


def strays(hearing: Hearing) -> Ints:
    """The rows of shots far from the rest of their class. Of two shots, neither is the stray."""
    usual = np.full(len(hearing.rows), -np.inf)
    for own in hearing.by_class().values():
        if len(own) > 2:
            usual[own] = np.sort(hearing.closeness[own])[len(own) // 2]
    return hearing.rows[(usual > 0) & (hearing.closeness < STRAY * usual)]


def rivals(head: Head, hearing: Hearing, wanted: Bools) -> dict[int, int]:
    """For those `wanted` classes that are likely to be confused with another, that one."""
    found, scorer, tried = {}, head.scorer, hearing.by_class()

    def weigh(label: int, risks: NDArray[np.floating]) -> None:
        risks[label] = 0
        if risks.max() >= 1:
            found[label] = int(risks.argmax())

    for label, own in tried.items():
        chances, weights = hearing.chances[own], hearing.weights[own]
        chances = chances * (weights / chances.sum(axis=1))[:, None]
        shares = np.bincount(hearing.classes[own].ravel(), chances.ravel(), head.classes)
        weigh(label, shares / (max(weights.sum(), 1) * RIVAL_SHARE))
    # A class with no shot to leave out is judged by how well its prototype would pass for another.
    untried = np.setdiff1d(np.flatnonzero(wanted & scorer.pictured), hearing.labels)
    for labels in map(untried.__getitem__, blocks(len(untried), head.classes)):
        passing = scorer.familiarities(head.trials(head.chain.means[scorer.places(labels)]))
        for label, risks in zip(labels.tolist(), passing, strict=True):
            weigh(label, risks * scorer.pictured / RIVAL_FAMILIARITY)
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
