"""The distance of a close look's odd patches to each class's own, which also says what is unknown.

How far is too far comes from the class's own shots, each compared with the others.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Floats, Ints, clamp, dot
from handful.core.learning.close.banks import Bank
from handful.core.learning.close.stocking import Shots
from handful.core.learning.support import Support

NEAREST = 0.02  # distances under this are rounding
USUAL_DISTANCE = 0.25  # until two shots of a class say otherwise
LEAST_TYPICAL = 0.13  # a slight turn or shift makes this much, however alike the shots are
USUAL_SPREAD, SPREAD_PRIOR = 0.14, 8  # of a distance's logarithm, and the shots it counts for
FARTHEST_PLAIN = 0.15  # over the median: one odd good part must not let defects pass
POOL_PRIOR = 0.25  # how many shots the other classes count for
THINNING = 0.2  # a distance grows as this power of the share of a bank that is left out
ROOM = 1.5  # from a typical distance to the edge, where familiarity is a half, in deviations
FORGIVENESS = 3.0  # of a distance, for each unit by which it is under the other classes' mean
CHUNK = 256


@dataclass(frozen=True, eq=False)
class Patches:
    """For the C classes that have pictures. Distances are logarithms."""

    banks: Sequence[Bank]
    typicals: Floats  # [C]
    rooms: Floats  # [C]: from there to the edge
    plainest: Floats  # [C]: 1 for the class of good parts, or of an empty view
    rows: Ints  # [K]: where each class lies among them
    forgiveness: float  # for a lead over the mean of all classes
    weights: tuple[float, float] = (3.0, 4.0)  # logits for a unit of distance: any, the plainest's
    most_within: float = 0.4
    slope: float = math.log(3) / 2  # which makes familiarity a half at the edge
    nearest: float = NEAREST

    def distances(self, odd: Floats) -> Floats:
        """[N, C], for odd patches [N, M, D]."""
        xp, (_, count, depth) = odd.__array_namespace__(), odd.shape
        flat = xp.reshape(odd, (-1, depth))
        cosines = [
            xp.max(dot(flat, bank.vectors.T), axis=1) if bank.patches.shape[0] else 0 * flat[:, 0]
            for bank in self.banks
        ]
        each = xp.reshape(xp.maximum(xp.stack(cosines, axis=1), 0.0), (-1, count, len(cosines)))
        return xp.log(xp.maximum(1 - xp.sum(each, axis=1) / count, self.nearest))

    def familiarity(self, distances: Floats) -> Floats:
        """[N, K]: 1 at a typical distance, a half at the edge, and never quite 0 or 2.

        A clear view of a thing is far from any five shots of it, but farther from all else.
        A part that is passed as good is forgiven nothing.
        """
        xp = distances.__array_namespace__()
        mean = xp.sum(distances, axis=1, keepdims=True) / len(self.banks)
        lead = xp.maximum(mean - distances, 0.0) * (1 - self.plainest)
        beyond = distances - self.forgiveness * lead - self.typicals
        return xp.take(1 - xp.tanh(self.slope * beyond / self.rooms), self.rows, axis=1)

    def evidence(self, distances: Floats) -> Floats:
        """Logits [N, K]: for the nearest class, and for the plainest if nothing is very odd."""
        xp, most = distances.__array_namespace__(), self.most_within
        behind = distances - xp.min(distances, axis=1, keepdims=True)
        within = clamp(self.typicals + self.rooms - distances, -most, most)
        logits = self.weights[1] * self.plainest * within - self.weights[0] * behind
        return xp.take(logits, self.rows, axis=1)


def fit_patches(
    banks: Sequence[Bank],
    shots: Shots,
    odd: Floats,
    apart: Sequence[frozenset[int]],
    support: Support,
    plainest: int,
) -> tuple[Patches, Floats]:
    """The rule, and the shots' distances [N, C] to banks without what is `apart` from each."""
    distances = np.zeros((len(odd), len(banks)), np.float32)
    tried, picked = np.zeros(len(odd), np.bool_), support.picked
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
    is_plainest = (np.arange(len(banks)) == plainest).astype(np.float32)
    rows, forgiveness = (
        (np.cumsum(support.counts > 0) - 1).clip(0),
        FORGIVENESS / max(1 - 1 / len(banks), 0.5),
    )
    return Patches(banks, typicals, rooms, is_plainest, rows, forgiveness), distances
