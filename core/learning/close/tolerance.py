"""The unknown rule of a close look: a picture with a patch that its class has nothing like.

How far is too far comes from the class's own shots, each compared with the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Bools, Floats
from handful.core.learning.close.banks import Bank
from handful.core.learning.close.stocking import Shots

NEAREST = 0.02  # distances under this are rounding
USUAL_DISTANCE = 0.25  # until two shots of a class say otherwise
LEAST_TYPICAL = 0.13  # a slight turn or shift makes this much, however alike the shots are
USUAL_SPREAD, SPREAD_PRIOR = 0.14, 8  # of a distance's logarithm, and the shots it counts for
FARTHEST_PLAIN = 0.15  # over the median: one odd good part must not let defects pass
POOL_PRIOR = 0.25  # how many shots the other classes count for
THINNING = 0.2  # a distance grows as this power of the share of a bank that is left out
ROOM = 1.5  # from a typical distance to the edge, where familiarity is a half, in deviations
FORGIVENESS = 3.0  # of a distance, for each unit by which it is under the other classes' mean
ODD_WEIGHT, PLAIN_WEIGHT = 3.0, 4.0  # logits for a unit of distance
MOST_WITHIN = 0.4
ODDS_AT_EDGE = 3.0
CHUNK = 256


@dataclass(frozen=True, eq=False)
class Tolerance:
    """For the C classes that have pictures. Distances are logarithms."""

    banks: Sequence[Bank]
    typicals: Floats  # [C]
    rooms: Floats  # [C]: from there to the edge
    plainest: int = -1  # the class of good parts, or of an empty view; -1 if all are marked

    def distances(self, odd: Floats) -> Floats:
        """[N, C], for odd patches [N, M, D]."""
        means = np.zeros((len(odd), len(self.banks)), np.float32)
        for start in range(0, len(odd), CHUNK):
            some = odd[start : start + CHUNK]
            for label, bank in enumerate(self.banks):
                each = bank.distances(some.reshape(-1, odd.shape[2])).reshape(len(some), -1)
                means[start : start + CHUNK, label] = each.mean(axis=1)
        return np.log(np.maximum(means, NEAREST))

    def familiarities(self, distances: Floats) -> Floats:
        """1 at a typical distance, a half at the edge, and never quite 0 or 2.

        A clear view of a thing is far from any five shots of it, but farther from all else.
        """
        lead = (distances.sum(axis=1, keepdims=True) / max(len(self.banks), 1) - distances).clip(0)
        beyond = distances - self.forgiveness * lead - self.typicals
        return 1 - np.tanh(np.log(ODDS_AT_EDGE) / 2 * beyond / self.rooms)

    def evidence(self, distances: Floats) -> Floats:
        """Logits [N, C]: for the nearest class, and for the plainest if nothing is very odd."""
        behind = distances - distances.min(axis=1, keepdims=True, initial=np.inf)
        within = (self.typicals + self.rooms - distances).clip(-MOST_WITHIN, MOST_WITHIN)
        return PLAIN_WEIGHT * self.is_plainest * within - ODD_WEIGHT * behind

    @property
    def is_plainest(self) -> Floats:
        return (np.arange(len(self.banks)) == self.plainest).astype(np.float32)

    @property
    def forgiveness(self) -> Floats:
        """[C], for a lead over the mean of all classes. A part passed as good gets none."""
        count = len(self.banks)
        return FORGIVENESS * count / max(count - 1, 1) * (1 - self.is_plainest)


def fit_tolerance(
    banks: Sequence[Bank],
    shots: Shots,
    odd: Floats,
    apart: Sequence[frozenset[int]],
    picked: Bools,
    plainest: int,
) -> tuple[Tolerance, Floats]:
    """The rule, and the shots' distances [N, C] to banks without what is `apart` from each."""
    distances = np.zeros((len(odd), len(banks)), np.float32)
    tried = np.zeros(len(odd), np.bool_)
    for label, bank in enumerate(banks):
        for start in range(0, len(odd), CHUNK):
            some = odd[start : start + CHUNK]
            cosines = (some.reshape(-1, odd.shape[2]) @ bank.vectors.T).reshape(*some.shape[:2], -1)
            for shot, table in enumerate(cosines, start):
                kept = np.ones(len(bank.owners), np.bool_)
                if not bank.shots.isdisjoint(apart[shot]):
                    kept = ~np.isin(bank.owners, list(apart[shot]))
                far = 1 - table.max(axis=1, where=kept, initial=0).mean()
                far *= kept.mean() ** THINNING if kept.any() else 1
                distances[shot, label] = np.log(max(far, NEAREST))
                tried[shot] |= shots.labels[shot] == label and kept.any()
    # A correction was picked for being odd, so it counts only in a class that has little else.
    fair = np.bincount(shots.labels[tried & ~picked], minlength=len(banks))
    tried &= ~picked | (fair[shots.labels] < 2)
    labels, own = shots.labels[tried], distances[tried, shots.labels[tried]]
    if (plain := labels == plainest).any():
        own[plain] = own[plain].clip(max=np.median(own[plain]) + FARTHEST_PLAIN)

    counts = np.bincount(labels, minlength=len(banks))
    reach = shots.sheets[0].recipe.reach
    pooled = own.mean() if len(own) else np.log(reach * USUAL_DISTANCE)
    typicals = (np.bincount(labels, own, len(banks)) + POOL_PRIOR * pooled) / (counts + POOL_PRIOR)
    squares = np.bincount(labels, np.square(own - typicals[labels]), len(banks))
    freedom = np.maximum(counts - 1, 0) + SPREAD_PRIOR
    spreads = np.sqrt((squares + SPREAD_PRIOR * USUAL_SPREAD**2 / reach) / freedom)
    rooms = (ROOM * spreads).astype(np.float32)
    typicals = np.maximum(typicals, np.log(reach * LEAST_TYPICAL)).astype(np.float32)
    return Tolerance(banks, typicals, rooms, plainest), distances
