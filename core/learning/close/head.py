"""The head of a close look. It judges glimpses."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, unit
from handful.core.learning.close.lens import Glimpses, Lens
from handful.core.learning.close.tolerance import Tolerance
from handful.core.learning.head import DEFAULT_STRICTNESS, Head, Verdicts
from handful.core.learning.scoring import RULED_OUT
from handful.core.learning.trials import Trials

STRENGTH_WEIGHT = 0.6  # against a pool of length 1


@dataclass(frozen=True, eq=False)
class Pools:
    """Makes a glimpse's two pools into parts that a head can learn from."""

    centre: Floats  # [D]
    whitening: Floats  # [D, D]
    strength: Floats  # [2]: the shots' mean and deviation

    def split(self, glimpses: Floats) -> Glimpses:
        return Glimpses.of(glimpses, len(self.centre))

    def parts(self, glimpses: Floats) -> Floats:
        """[N, W + 2 (D + 1)]. The strength tells a defect from the rarest patch of a good part."""
        seen = self.split(glimpses)
        strength = STRENGTH_WEIGHT * np.tanh((seen.strength - self.strength[0]) / self.strength[1])
        rare, subject = (unit((one - self.centre) @ self.whitening) for one in seen[1:3])
        return np.hstack([seen.whole, rare, strength, subject, strength])


@dataclass(frozen=True, eq=False)
class CloseTrials(Trials):
    distances: Floats  # [N, C]: the logarithm of the odd patches' distance to each class's own

    @classmethod
    def around(cls, trials: Trials, distances: Floats) -> Self:
        return cls(**vars(trials), distances=distances)


@dataclass(frozen=True, eq=False)
class CloseHead(Head):
    """An ordinary head and the odd patches say which class. Those alone say if it is known."""

    lens: Lens
    pools: Pools
    tolerance: Tolerance
    marked: Bools  # [K]

    @property
    def plain(self) -> Head:
        """The head within, which takes `pools.parts`."""
        return Head(**{field.name: getattr(self, field.name) for field in fields(Head)})

    def judge(self, embeddings: Floats, strictness: float = DEFAULT_STRICTNESS) -> Verdicts:
        verdicts, seen = super().judge(embeddings, strictness), self.pools.split(embeddings)
        boxes = np.where(self.differs(verdicts)[:, None], seen.odd_box, seen.subject_box)
        return replace(verdicts, boxes=boxes)

    def differs(self, verdicts: Verdicts) -> Bools:
        """Whose box goes on what is odd: marks would only find what is like them."""
        return ~verdicts.known & ~self.marked[verdicts.best]

    def scores(self, embeddings: Floats) -> Floats:
        return self.plain.scores(self.pools.parts(embeddings))

    def features(self, embeddings: Floats) -> Floats:
        return self.plain.features(self.pools.parts(embeddings))

    def trials(self, embeddings: Floats, labels: Ints | None = None) -> Trials:
        distances = self.tolerance.distances(self.pools.split(embeddings).odd)
        trials = self.plain.trials(self.pools.parts(embeddings), labels)
        return CloseTrials.around(trials, distances)

    def verdicts(
        self, trials: Trials, strictness: float = DEFAULT_STRICTNESS, *, untaught: bool = False
    ) -> Verdicts:
        assert isinstance(trials, CloseTrials)
        scorer, distances = self.scorer, trials.distances
        evidence = np.zeros_like(trials.naming)
        evidence[:, scorer.pictured] = self.tolerance.evidence(distances)
        if untaught:
            evidence[np.arange(len(evidence)), trials.labels] = RULED_OUT
        return scorer.verdicts(
            trials, strictness, self.tolerance.familiarities(distances), evidence
        )

    def outdated(self, embeddings: Floats) -> Bools:
        """Which glimpses were taken through a lens that would look elsewhere."""
        return (self.pools.split(embeddings).stamp != self.lens.stamp).any(axis=1)
