"""Kernel ridge regression on the shots, since one prototype can't follow several looks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import TINY, Bools, Floats, Ints, dot, unit
from handful.core.learning.features import LeftOut, parts_of
from handful.core.learning.support import Support

FEWEST_SCENES = 8  # below this a prototype does as well
MOST_EXAMPLES = 1024  # over all the classes; solving takes their number cubed
RIDGE = 0.05
LEAST_SPREAD = 0.1  # of the mean, so that a feature that hardly fires is not magnified


def directions(parts: Sequence[Floats]) -> Floats:
    """Unit vectors in which every part has the same say."""
    xp = parts[0].__array_namespace__()
    return xp.concat([unit(part) for part in parts], axis=1) * len(parts) ** -0.5


@dataclass(frozen=True, eq=False)
class Examples:
    """R places for each of the S classes that are well stocked, filled with its newest scenes."""

    centres: tuple[Floats, ...]  # for each part
    scales: tuple[Floats, ...]  # so that a faint feature, such as a texture, counts too
    vectors: Floats  # [S R, D]
    scenes: Ints  # [S, R]; -1 for an empty place
    rows: Ints  # [K]: 1 more than a class's row there, or 0
    dual: Floats  # [S R, S]
    influences: Floats  # [S R]: an example adds this times its dual to its own prediction

    @classmethod
    def of(cls, support: Support) -> "Examples | None":
        served = _well_stocked(support)
        if not 1 < served.sum() <= MOST_EXAMPLES // FEWEST_SCENES:
            return None
        own = support.scene_means[served[support.scene_labels]]
        spreads = parts_of(own.std(axis=0, keepdims=True), support.widths)
        scales = tuple(1 / (part + LEAST_SPREAD * part.mean() + TINY) for part in spreads)
        scenes = np.zeros(
            (0, min(support.counts[served].max(), MOST_EXAMPLES // served.sum())), int
        )
        centre, none = support.means[served].mean(axis=0, keepdims=True), own[:0]
        empty = cls(
            tuple(parts_of(centre, support.widths)),
            scales,
            none,
            scenes,
            scenes[:, 0],
            none,
            none[:, 0],
        )
        return empty.spliced(support, np.arange(support.classes))

    def spliced(self, new: Support, order: Ints) -> "Examples | None":
        """The classes at `order`, among these followed by the `new` ones."""
        served, (count, each) = _well_stocked(new), self.scenes.shape
        rows = np.r_[self.rows, (count + np.cumsum(served)) * served][order]
        kept, numbered = rows[rows > 0] - 1, np.cumsum(rows > 0) * (rows > 0)
        if np.array_equal(kept, np.arange(count)):
            return replace(self, rows=numbered)
        if len(kept) < 2:
            return None
        by_class, back = np.argsort(new.scene_labels, kind="stable"), np.arange(each)
        ends = np.searchsorted(new.scene_labels[by_class], np.flatnonzero(served), "right")
        filled = back < new.counts[served, None]
        chosen = by_class[ends[:, None] - 1 - back * filled]
        scenes = np.vstack(
            [self.scenes, np.where(filled, new.scenes[new.scene_firsts[chosen]], -1)]
        )
        placed = self._placed(parts_of(new.scene_means[chosen.ravel()], new.widths))
        vectors = np.vstack([self.vectors, placed])[(kept[:, None] * each + back).ravel()]
        used = np.flatnonzero(scenes[kept] >= 0)
        kernel = np.exp(vectors[used] @ vectors[used].T - 1)
        inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(used), dtype=np.float32))
        dual, influences = np.zeros((len(vectors), len(kept)), "f4"), np.zeros(len(vectors), "f4")
        dual[used] = inverse @ (np.eye(len(kept), dtype="f4")[used // each] - 1 / len(kept))
        influences[used] = 1 / inverse.diagonal() - RIDGE
        return Examples(
            self.centres, self.scales, vectors, scenes[kept], numbered, dual, influences
        )

    def __call__(self, parts: Sequence[Floats]) -> Floats:
        """[N, K]: how far each class trails the leader. One that is not served trails by 0."""
        return self._by_class(self._predicted(parts))

    def left_out(self, out: LeftOut) -> Floats:
        """The same for each shot's scene, by the closed form of leaving one out."""
        predicted = self._predicted(out.scene.raw)
        shots, places = np.nonzero(out.scenes[:, None] == self.scenes.ravel())
        predicted[shots] -= self.influences[places, None] * self.dual[places]
        return self._by_class(predicted)

    def _placed(self, parts: Sequence[Floats]) -> Floats:
        each = zip(parts, self.centres, self.scales, strict=True)
        return directions([(part - centre) * scale for part, centre, scale in each])

    def _predicted(self, parts: Sequence[Floats]) -> Floats:
        xp = self.dual.__array_namespace__()
        return dot(xp.exp(dot(self._placed(parts), self.vectors.T) - 1), self.dual)

    def _by_class(self, predicted: Floats) -> Floats:
        xp = predicted.__array_namespace__()
        leader = xp.max(predicted, axis=1, keepdims=True)
        return xp.take(xp.concat([leader, predicted], axis=1) - leader, self.rows, axis=1)


def _well_stocked(support: Support) -> Bools:
    """A base model doesn't keep its base examples, so their classes never are."""
    return (support.base_counts == 0) & (support.counts >= FEWEST_SCENES)
