"""One answer for a burst, from all its frames."""

import numpy as np

from handful.core.actions.answering import MATCHES, Ranking
from handful.core.common.arrays import TINY, Bools, Floats, Ints

# Without a trap's evidence, frames that are this sure of different things are no burst.
SURE, STRANGE = 0.8, 0.25  # a confidence, and a familiarity


def pooled(ranking: Ranking, burst: Ints, voting: Bools, trapped: Bools) -> tuple[Ranking, Floats]:
    """The mean of the `voting` frames' chances, each weighed by its own confidence.

    A frame that shows only a tail is sure of nothing, and so has little say. Also returns each
    frame's own chance for its burst's class.
    """
    voting = voting & (ranking.nearest[:, 0] >= 0)
    shared = np.bincount(burst, minlength=len(burst))[burst] > 1
    shared &= trapped | ~_divided(ranking, burst, voting & shared)
    result, clarity = ranking.take(np.arange(len(burst))), np.zeros(len(burst), np.float32)
    if len(rows := np.flatnonzero(voting & shared)):
        nearest, chances = ranking.nearest[rows], ranking.chances[rows]
        weights, classes = chances[:, :1] + TINY, int(nearest.max()) + 1
        cells = (burst[rows, None] * classes + nearest)[nearest >= 0]
        cells, places = np.unique(cells, return_inverse=True)
        sums = np.bincount(places, (weights * chances)[nearest >= 0])
        order = np.lexsort((-sums, cells // classes))
        owners, labels = np.divmod(cells[order], classes)
        ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
        means = sums[order] / np.bincount(burst[rows], weights[:, 0])[owners]

        whole, top = Ranking.blank(len(burst)), ranks < MATCHES  # at each burst's first row
        whole.nearest[owners[top], ranks[top]] = labels[top]
        whole.chances[owners[top], ranks[top]] = means[top]
        np.maximum.at(whole.familiarity, burst[rows], ranking.familiarity[rows])
        np.logical_or.at(whole.known, burst[rows], ranking.known[rows])
        clarity[rows] = (chances * (nearest == whole.nearest[burst[rows], :1])).sum(axis=1)
        frames = np.flatnonzero(shared & (trapped | voting))
        result.put(frames, whole.take(burst[frames]))
        result.boxes[:] = ranking.boxes
    return result, clarity


def _divided(ranking: Ranking, burst: Ints, voting: Bools) -> Bools:
    named = voting & ranking.known & (ranking.chances[:, 0] >= SURE)
    rows = np.flatnonzero(named | (voting & (ranking.familiarity < STRANGE)))
    things, some = np.where(named, ranking.nearest[:, 0], -1)[rows], np.zeros_like(burst)
    some[burst[rows]] = things
    return np.isin(burst, burst[rows][things != some[burst[rows]]])
