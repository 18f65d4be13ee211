"""The head of a close look. It judges glimpses."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, unit
from handful.core.learning.close.lens import Glimpses, Lens
from handful.core.learning.close.tolerance import Tolerance
from handful.core.learning.head import DEFAULT_STRICTNESS, Head, Verdicts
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
    familiarities: Floats  # [N, C]

    @classmethod
    def around(cls, trials: Trials, familiarities: Floats) -> Self:
        return cls(**vars(trials), familiarities=familiarities)


@dataclass(frozen=True, eq=False)
class CloseHead(Head):
    """An ordinary head says which class. The odd patches say whether it is that class at all."""

    lens: Lens
    pools: Pools
    tolerance: Tolerance
    marked: Bools  # [K]

    @property
    def plain(self) -> Head:
        """The head within, which takes `pools.parts`."""
        return Head(**{field.name: getattr(self, field.name) for field in fields(Head)})

    def judge(self, embeddings: Floats, strictness: float = DEFAULT_STRICTNESS) -> Verdicts:
        seen, scorer = self.pools.split(embeddings), self.scorer
        trials = self.plain.trials(self.pools.parts(embeddings))
        best = scorer.logits(trials).argmax(axis=1)
        places = np.where(scorer.pictured, np.cumsum(scorer.pictured) - 1, -1)
        familiarities = self.tolerance.familiarities(seen.odd, only=places[best])
        verdicts = scorer.verdicts(trials, strictness, familiarities)
        boxes = np.where(self.differs(verdicts)[:, None], seen.rare_box, seen.subject_box)
        return replace(verdicts, boxes=boxes)

    def differs(self, verdicts: Verdicts) -> Bools:
        """Whose box goes on what is rare: marks would only find what is like them."""
        return ~verdicts.known & ~self.marked[verdicts.best]

    def scores(self, embeddings: Floats) -> Floats:
        return self.plain.scores(self.pools.parts(embeddings))

    def features(self, embeddings: Floats) -> Floats:
        return self.plain.features(self.pools.parts(embeddings))

    def trials(self, embeddings: Floats, labels: Ints | None = None) -> Trials:
        familiarities = self.tolerance.familiarities(self.pools.split(embeddings).odd)
        trials = self.plain.trials(self.pools.parts(embeddings), labels)
        return CloseTrials.around(trials, familiarities)

    def verdicts(
        self, trials: Trials, strictness: float = DEFAULT_STRICTNESS, *, untaught: bool = False
    ) -> Verdicts:
        assert isinstance(trials, CloseTrials)
        judged = self.scorer.untaught(trials) if untaught else trials
        return self.scorer.verdicts(judged, strictness, trials.familiarities)

    def outdated(self, embeddings: Floats) -> Bools:
        """Which glimpses were taken through a lens that would look elsewhere."""
        return (self.pools.split(embeddings).stamp != self.lens.stamp).any(axis=1)
