"""The head: embeddings in, answers out. Predicting never changes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks, clamp, softmax, unit
from handful.core.common.snapshots import Stage
from handful.core.learning.base_layers import Base
from handful.core.learning.close.look import CloseLook
from handful.core.learning.familiarity import DEFAULT_STRICTNESS, least_familiarity
from handful.core.learning.features import Features, PatchScores, parts_of
from handful.core.learning.recall import Recall
from handful.core.learning.scorer import Scorer, Scores
from handful.core.learning.support import places_among

CLOSE_AT_ONCE = 256  # each glimpse is compared with thousands of patches


class Verdicts(NamedTuple):
    probabilities: Floats  # [N, K]; what a row lacks of 1 is the chance of no class
    best: Ints
    confidence: Floats  # the chance that `best` is right
    familiarity: Floats
    known: Bools
    answerable: Bools  # False where a part that the answer needs was not computed
    boxes: Floats | None = None  # [N, 4]: where in each picture, after a close look
    # In an inspection:
    verdict: Ints | None = None  # a place among `VERDICTS`
    flaws: Floats | None = None


@dataclass(frozen=True, eq=False)
class Head:
    base: Base  # for each part
    widths: tuple[int, ...]
    text_part: int | None
    means: Floats  # [C, D]: of the classes that have pictures, before any layer
    recall: Recall
    scorer: Scorer
    close: CloseLook | None = None
    # Between these familiarities confidence fades: a stranger is sure to be nearest to some class.
    fading: tuple[float, float] = (0.1, 0.4)
    faintest: float = 0.01

    @property
    def classes(self) -> int:
        return self.scorer.counts.shape[0]

    def means_of(self, labels: Ints) -> Floats:
        """Of classes that have pictures."""
        return self.means[places_among(self.scorer.counts > 0)[labels]]

    def judge(self, embeddings: Floats, strictness: float = DEFAULT_STRICTNESS) -> Verdicts:
        found = [self.forward(embeddings[rows], strictness) for rows in self.runs(len(embeddings))]
        if len(found) < 2:
            return found[0] if found else self.forward(embeddings, strictness)
        columns = zip(*found, strict=True)
        return Verdicts._make(None if it[0] is None else np.concatenate(it) for it in columns)

    def runs(self, count: int) -> list[slice]:
        """So that no table of images by classes, or by examples, is held whole."""
        widest = max(self.classes, len(self.recall.ids) // 8, sum(self.widths))
        return blocks(count, widest, CLOSE_AT_ONCE if self.close else None)

    def forward(self, embeddings: Floats, strictness: float) -> Verdicts:
        """All the arithmetic of an answer. The export is traced from this."""
        xp, parts = embeddings.__array_namespace__(), self.parts(embeddings)
        scores = self.scorer(self.features_of(parts, embeddings))
        probabilities, familiarity = self.chances(scores)
        if self.recall.radius and self.recall.ids.shape[0]:
            label, same = self.recall(parts)
            taught = xp.astype(label == xp.arange(self.classes), xp.float32)
            recalled = taught + self.faintest * (probabilities - taught)
            probabilities = xp.where(same, recalled, probabilities)
            familiarity = xp.where(same, xp.maximum(familiarity, 1.0), familiarity)
        best, familiarity = xp.argmax(probabilities, axis=1), familiarity[:, 0]
        known = familiarity >= least_familiarity(strictness)
        if self.scorer.limits:
            known = known & self.scorer.limits.admits(best, familiarity)
        answerable = xp.ones_like(familiarity) > 0
        if len(parts) == 2 and not self.close:  # an early exit leaves the other part as zeros
            there = [xp.max(xp.abs(part), axis=1) > 0 for part in parts]
            answerable = there[0] & there[1]
            if self.first_part is not None:
                answerable = answerable | (scores.settled[:, 0] & there[self.first_part])
        boxes = self.close.boxes(embeddings, best, known) if self.close else None
        confidence = xp.max(probabilities, axis=1)
        found = Verdicts(probabilities, best, confidence, familiarity, known, answerable, boxes)
        if (limits := self.scorer.limits) and scores.flaws is not None and boxes is not None:
            verdict = limits.verdicts(best, known, scores.flaws[:, 0])
            boxes = xp.where((verdict > 0)[:, None], boxes, 0.0)  # a good part has none
            return found._replace(boxes=boxes, verdict=verdict, flaws=scores.flaws[:, 0])
        return found

    def chances(self, scores: Scores) -> tuple[Floats, Floats]:
        """The probabilities [N, K], and the familiarity [N, 1] of the likeliest class."""
        xp, (start, end) = scores.logits.__array_namespace__(), self.fading
        best = xp.argmax(scores.logits, axis=1, keepdims=True)
        familiarity = xp.take_along_axis(scores.familiarity, best, axis=1)
        belonging = clamp((familiarity - start) / (end - start), self.faintest, 1.0)
        if self.scorer.limits and scores.flaws is not None:
            belonging = self.scorer.limits.belonging(best, scores.flaws, belonging)
        return softmax(scores.logits) * belonging, familiarity

    def parts(self, embeddings: Floats) -> list[Floats]:
        return parts_of(self.close.pooled(embeddings) if self.close else embeddings, self.widths)

    def features_of(self, parts: Sequence[Floats], embeddings: Floats | None = None) -> Features:
        """A close look's patches count only with the `embeddings`."""
        moved = [layers(part) for layers, part in zip(self.base, parts, strict=True)]
        text = None if self.text_part is None else unit(parts[self.text_part])
        features = Features(moved, text, parts)
        if embeddings is not None and self.close and self.scorer.patches:
            seen = self.close.split(embeddings)
            flaws, distances = seen.flaw, self.scorer.patches.distances(seen.odd)
            if limits := self.scorer.limits:  # a glimpse from before the inspection can't pass
                flaws = embeddings.__array_namespace__().where(seen.stamp < 0, flaws, limits.fail)
            features = replace(features, patches=PatchScores(distances, flaws))
        return features

    @property
    def first_part(self) -> int | None:
        """The part, of two, that may be all that `judge` needs of an image."""
        if self.scorer.early:
            return self.scorer.early.stage.parts[0]
        return self.text_part if len(self.widths) == 2 and not self.scorer.stage else None

    def settles(self, part: Floats) -> Bools:
        """For which images the `first_part` of the embedding is enough."""
        parts = [np.zeros((len(part), width), np.float32) for width in self.widths]
        parts[self.first_part or 0] = part
        return self.scorer(self.features_of(parts)).settled[:, 0]

    def scores(self, embeddings: Floats) -> Floats:
        """[N, K]: what all the parts say for each class, on the scale of a cosine."""
        scorer, features = self.scorer, self.features_of(self.parts(embeddings))
        if scorer.stage is None:
            return scorer(features).logits
        logits = replace(scorer, early=None, families=())(features).logits
        return logits / np.float32(sum(scorer.stage.weights))

    def features(self, embeddings: Floats) -> Floats:
        """Unit vectors in the space where images are scored."""
        parts = self.parts(embeddings)
        if self.scorer.stage is None:
            return unit(parts[self.text_part or 0])
        pairs = zip(self.scorer.prototypes, self.features_of(parts).parts, strict=True)
        return self._joined([prototypes.layers(part)[1] for prototypes, part in pairs])

    def prototypes_at(self, stage: Stage) -> Floats:
        """Unit vectors [K, d]. Classes with no picture lie apart, in columns for their names."""
        scorer, pictured = self.scorer, self.scorer.counts > 0
        if stage == Stage.BACKBONE:
            shown = [unit(part) for part in parts_of(self.means, self.widths)]
        else:
            projected = stage == Stage.PROJECTION
            shown = [
                (it.projected if projected else it.transformed)[1:] for it in scorer.prototypes
            ]
        joined = self._joined(shown) if scorer.stage else self.means[:, :0]
        if pictured.all():
            return joined
        names, width = self.names_at(stage)[~pictured], joined.shape[1]
        prototypes = np.zeros((self.classes, width + names.shape[1]), np.float32)
        prototypes[pictured, :width], prototypes[~pictured, width:] = joined, names
        return prototypes

    def names_at(self, stage: Stage) -> Floats:
        """Unit vectors [K, T]. Past the backbone they are centred, as the prototypes are."""
        if self.scorer.names is None:
            return np.zeros((self.classes, 0), np.float32)
        names = self.scorer.names.vectors
        if stage != Stage.BACKBONE:
            names = names - names.sum(axis=0) / np.float32(len(names) + 1)
        return unit(names)

    def _joined(self, parts: Sequence[Floats]) -> Floats:
        """Side by side, so that a dot product weighs the parts as the scorer does."""
        assert self.scorer.stage
        shares = self.scorer.stage.shares
        return np.hstack([share**0.5 * part for share, part in zip(shares, parts, strict=True)])
