"""The head: embeddings in, scores and verdicts out. Predicting never changes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, unit
from handful.core.common.snapshots import Stage
from handful.core.learning.collapse import Collapse
from handful.core.learning.glance import Glance
from handful.core.learning.naming import Names
from handful.core.learning.scoring import DEFAULT_STRICTNESS, Scorer, Verdicts, least_familiarity
from handful.core.learning.spaces import Chain, parts_of
from handful.core.learning.trials import Trials

__all__ = ["DEFAULT_STRICTNESS", "Head", "Verdicts", "least_familiarity"]


@dataclass(frozen=True, eq=False)
class Head:
    chain: Chain
    collapse: Collapse | None
    names: Names
    scorer: Scorer
    glance: Glance | None = field(default=None, kw_only=True)

    @property
    def classes(self) -> int:
        return len(self.scorer.pictured)

    @property
    def means(self) -> Floats:
        """[K, D]: the stored prototypes, before any layer. Zeros for a class with no picture."""
        means = np.zeros((self.classes, self.chain.means.shape[1]), np.float32)
        means[self.scorer.pictured] = self.chain.means
        return means

    def judge(self, embeddings: Floats, strictness: float = DEFAULT_STRICTNESS) -> Verdicts:
        return self.verdicts(self.trials(embeddings), strictness)

    def scores(self, embeddings: Floats) -> Floats:
        """[N, K]: what the classes are ranked by, on the scale of a cosine."""
        logits = self.scorer.logits(self.trials(embeddings), ruling_out=False)
        return logits / self.scorer.sharpness

    def trials(self, embeddings: Floats, labels: Ints | None = None) -> Trials:
        """Images that the head has not learned from, compared with each class."""
        chain, collapse = self.chain, self.collapse
        return Trials.of(
            chain.cosines(embeddings),
            collapse(embeddings, chain.widths, len(chain.means)) if collapse else None,
            self.names(embeddings),
            np.zeros(len(embeddings), np.int64) if labels is None else labels,
        )

    def verdicts(
        self, trials: Trials, strictness: float = DEFAULT_STRICTNESS, *, untaught: bool = False
    ) -> Verdicts:
        """`untaught` judges each image as if its own class were not there. That needs another."""
        scorer, glance = self.scorer, self.glance
        trials = scorer.untaught(trials) if untaught else trials
        full = scorer.verdicts(trials, strictness)
        if glance is None:
            return full
        return glance.mixed(glance.scorer.verdicts(glance.of(trials), strictness), full, strictness)

    def glanced(self, part: Floats) -> Verdicts:
        """The glance's own verdicts, from its part of the embeddings."""
        assert self.glance
        at, widths = self.glance.part, self.chain.widths
        naming = self.names(np.pad(part, ((0, 0), (sum(widths[:at]), sum(widths[at + 1 :])))))
        trials = Trials.of(self.chain.cosines(part, at), None, naming, np.zeros(len(part), int))
        return self.glance.scorer.verdicts(trials, DEFAULT_STRICTNESS)

    @property
    def first_part(self) -> int | None:
        """The part, of two, that may be all that `judge` needs of an image."""
        if self.glance:
            return self.glance.part
        by_names_alone = len(self.chain.widths) == 2 and not self.scorer.pictured.any()
        return int(self.names.start > 0) if by_names_alone else None

    def settles(self, part: Floats) -> Bools:
        """For which images the `first_part` of the embedding is enough."""
        return self.glance.say(self.glanced(part)) == 1 if self.glance else np.ones(len(part), bool)

    def unanswerable(self, embeddings: Floats) -> Bools:
        """Which images lack a part, left as zeros after a glance, that this head needs."""
        parts = parts_of(embeddings, self.chain.widths)
        if len(parts) != 2:  # only a backbone of two networks is ever glanced with
            return np.zeros(len(embeddings), np.bool_)
        lacking = np.array([~part.any(axis=1) for part in parts]).sum(axis=0) > 0
        if self.first_part is not None and lacking.any():
            first = parts[self.first_part][lacking]
            lacking[lacking] = ~(first.any(axis=1) & self.settles(first))
        return lacking

    def outdated(self, embeddings: Floats) -> Bools:
        """Which images are worth embedding again: none, unless a head looks for itself."""
        return np.zeros(len(embeddings), np.bool_)

    def features(self, embeddings: Floats) -> Floats:
        """Unit vectors in the space where images are scored."""
        features = self._joined([part[1] for part in self.chain.spaces(embeddings)])
        if self.scorer.pictured.all():
            return features
        return np.pad(features, ((0, 0), (0, self.names.vectors.shape[1])))

    def prototypes_at(self, stage: Stage) -> Floats:
        """Unit vectors [K, d]. Classes with no picture lie apart, in columns for their names."""
        chain, pictured = self.chain, self.scorer.pictured
        if stage == Stage.BACKBONE:
            shown = self._joined([unit(part) for part in parts_of(chain.means, chain.widths)])
        else:
            shown = self._joined([part[stage == Stage.PROJECTION] for part in chain.prototypes])
        if pictured.all():
            return shown
        names, width = self.names.vectors[~pictured], shown.shape[1]
        if stage != Stage.BACKBONE:
            names = names - names.sum(axis=0) / np.float32(len(names) + 1)
        prototypes = np.zeros((self.classes, width + names.shape[1]), np.float32)
        prototypes[pictured, :width], prototypes[~pictured, width:] = shown, unit(names)
        return prototypes

    def _joined(self, parts: Sequence[Floats]) -> Floats:
        """Side by side, so that a dot product weighs the parts as the scorer does."""
        scales = np.sqrt(self.scorer.shares)
        return np.hstack([scale * part for scale, part in zip(scales, parts, strict=True)])
