"""Signs of trouble among the shots: strays, near-duplicates and classes that look alike."""

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks, unit
from handful.core.learning.features import parts_of
from handful.core.learning.head import Head
from handful.core.learning.out_of_fold import OutOfFold

STRAY = 0.4  # of the familiarity that is usual in its class
TWIN = 0.975  # of the way from an unrelated picture to an identical one
RIVAL_SHARE = 0.15  # of the probability that a class's own shots give away
RIVAL_FAMILIARITY = 0.95
_ROWS_AT_ONCE = 512


def _by_class(shots: OutOfFold) -> dict[int, Ints]:
    order = np.argsort(shots.labels, kind="stable")
    labels, starts = np.unique(shots.labels[order], return_index=True)
    return dict(zip(labels.tolist(), np.split(order, starts[1:]), strict=False))


def strays(shots: OutOfFold) -> Ints:
    """The ids of shots far from the rest of their class. Of two shots, neither is the stray."""
    usual = np.full(len(shots.ids), -np.inf)
    for own in _by_class(shots).values():
        if len(own) > 2:
            usual[own] = np.sort(shots.own_familiarity[own])[len(own) // 2]
    return shots.ids[(usual > 0) & (shots.own_familiarity < STRAY * usual)]


def rivals(head: Head, shots: OutOfFold, wanted: Bools) -> dict[int, int]:
    """For those `wanted` classes that are likely to be confused with another, that one."""
    found, pictured = {}, head.scorer.counts > 0
    for label, own in _by_class(shots).items():
        given = shots.rival_chance[own] / (shots.rival_chance[own] + shots.chance[own])
        shares = np.bincount(shots.rival[own], given) / len(own)
        if shares.max() >= RIVAL_SHARE and head.classes > 1:
            found[label] = int(shares.argmax())
    # A class with no shot to leave out is judged by how well its prototype would pass for another.
    untried = np.setdiff1d(np.flatnonzero(wanted & pictured), shots.labels)
    for labels in map(untried.__getitem__, blocks(len(untried), head.classes)):
        means = parts_of(head.means_of(labels), head.widths)
        passing = head.scorer(head.features_of(means)).familiarity * pictured
        passing[np.arange(len(labels)), labels] = 0
        close = passing.max(axis=1) >= RIVAL_FAMILIARITY
        found |= zip(labels[close].tolist(), passing.argmax(axis=1)[close].tolist(), strict=True)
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
