"""The one scorer: from features to each class's logit and familiarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, softmax
from handful.core.learning.familiarity import Familiarity
from handful.core.learning.features import Features, LeftOut
from handful.core.learning.inspection.limits import Limits
from handful.core.learning.support import places_among
from handful.core.learning.terms.examples import Examples
from handful.core.learning.terms.names import Names
from handful.core.learning.terms.patches import Patches
from handful.core.learning.terms.prototypes import Prototypes, norm_corrections

RULED_OUT = -1e4  # a logit


class Similarities(NamedTuple):
    """N regions against K classes. Whatever a class lacks, it has zeros for."""

    closeness: list[Floats]  # for each part, the cosine after the transform
    cosines: list[Floats]  # after the projection, with the norm correction
    examples: Floats | None
    names: Floats | None
    patches: Floats | None


class Scores(NamedTuple):
    logits: Floats  # [N, K]
    familiarity: Floats  # [N, K]
    settled: Bools  # [N, 1]: the first part alone gave the answer
    flaws: Floats | None = None  # [N, 1], in an inspection


@dataclass(frozen=True, eq=False)
class Stage:
    """How the terms are weighed, by all the parts or by one."""

    parts: tuple[int, ...]
    weights: tuple[float, ...]  # of those parts' cosines
    example_weight: float
    name_weight: float
    familiarity: Familiarity

    @property
    def shares(self) -> list[float]:
        return [weight / sum(self.weights) for weight in self.weights]

    def closeness(self, each: list[Floats]) -> Floats:
        return mixed(each, self.parts, self.weights)

    def logits(self, seen: Similarities) -> Floats:
        terms = [*(seen.cosines[at] for at in self.parts), seen.examples, seen.names]
        pairs = zip(terms, (*self.weights, self.example_weight, self.name_weight), strict=True)
        return _total([term * weight for term, weight in pairs if weight and term is not None])


@dataclass(frozen=True, eq=False)
class EarlyExit:
    """Most pictures are easy. Where one network is sure, the other need not see the picture."""

    stage: Stage
    most_doubt: float
    least_familiarity: float
    enough_scenes: float = 4.0  # a class of fewer is known less well, as answer and as rival

    def is_sure(self, logits: Floats, familiarity: Floats, counts: Ints) -> Bools:
        xp = logits.__array_namespace__()
        wariness = xp.maximum(self.enough_scenes / xp.astype(counts, xp.float32), 1.0)
        best, chances = xp.argmax(logits, axis=1, keepdims=True), softmax(logits) * wariness
        doubt = xp.sum(chances, axis=1, keepdims=True) - xp.take_along_axis(chances, best, axis=1)
        doubt = doubt * xp.take(wariness, best[:, 0], axis=0)[:, None]
        familiar = xp.take_along_axis(familiarity, best, axis=1) >= self.least_familiarity
        return familiar & (doubt <= self.most_doubt)


@dataclass(frozen=True, eq=False)
class Family:
    """Classes that are ranked among themselves by a scorer which has seen no others."""

    members: Bools  # [K]
    places: Ints  # [K]: where each member lies among them
    scorer: "Scorer"

    @classmethod
    def of(cls, members: Bools, scorer: "Scorer") -> "Family":
        return cls(members, places_among(members)[:-1].clip(0), scorer)


@dataclass(frozen=True, eq=False)
class Scorer:
    counts: Ints  # [K], of scenes; 0 for a class that has only its name
    prototypes: tuple[Prototypes, ...] = ()  # for each part, if any class has pictures
    likenesses: tuple[float, ...] = ()  # for each part
    norm_correction: float = 0.0
    corrections: tuple[Floats, ...] = ()  # [K], for each part
    examples: Examples | None = None
    names: Names | None = None
    patches: Patches | None = None
    stage: Stage | None = None
    early: EarlyExit | None = None
    families: tuple[Family, ...] = ()
    all_pictured: bool = True
    limits: Limits | None = None  # an inspection's

    def __call__(self, features: Features, out: LeftOut | None = None) -> Scores:
        """This scorer picks the family. Which of its classes it is, only the family's own says."""
        xp, seen = self.counts.__array_namespace__(), self.compare(features, out)
        logits, familiarity, settled, _ = self._decide(seen, features.parts[0][:, :1])
        best, top = xp.argmax(logits, axis=1), xp.max(logits, axis=1, keepdims=True)
        for family in self.families:
            own = family.scorer(features, out and _within(out, family.members))
            behind = own.logits - xp.max(own.logits, axis=1, keepdims=True)
            inside = xp.take(family.members, best, axis=0)[:, None]
            chosen = inside & family.members
            logits = xp.where(chosen, top + xp.take(behind, family.places, axis=1), logits)
            known = xp.take(own.familiarity, family.places, axis=1)
            familiarity = xp.where(chosen, known, familiarity)
            settled = settled & (own.settled | ~inside)
        if self.limits and features.patches:
            logits, familiarity, flaws = self.limits.weigh(
                logits, familiarity, features.patches.flaws
            )
            return Scores(logits, familiarity, settled, flaws)
        return Scores(logits, familiarity, settled)

    def compare(self, features: Features, out: LeftOut | None = None) -> Similarities:
        closeness, cosines, names, examples = [], [], None, None
        for at, (prototypes, part) in enumerate(zip(self.prototypes, features.parts, strict=False)):
            near, projected = prototypes.left_out(part, out, at) if out else prototypes(part)
            corrected = projected * self.corrections[at]
            if out:  # its own prototype is of one scene fewer
                own = np.flatnonzero(out.labels >= 0)
                cells, counts = (own, out.labels[own]), out.counts[own]
                fewer = norm_corrections(self.likenesses[at], counts, self.norm_correction)
                corrected[cells] = projected[cells] * fewer
            closeness.append(near)
            cosines.append(corrected)
        if self.examples:
            examples = self.examples.left_out(out) if out else self.examples(features.raw)
        if self.names and features.text is not None:
            names = self.names.left_out(features.text, out) if out else self.names(features.text)
        distances = features.patches.distances if features.patches else None
        return Similarities(closeness, cosines, examples, names, distances)

    def _decide(self, seen: Similarities, column: Floats) -> Scores:
        xp = column.__array_namespace__()
        always, never = xp.ones_like(column) > 0, xp.zeros_like(column) > 0
        if self.stage is None and self.names and seen.names is not None:
            return Scores(self.names.scale * seen.names, self.names.familiarity(seen.names), always)
        if self.stage is None:  # names that could not be read
            nothing = xp.zeros_like(column) * xp.astype(self.counts, xp.float32)
            return Scores(nothing, nothing, always)
        logits, familiarity = self._weigh(self.stage, seen)
        if self.early is None:
            return Scores(logits, familiarity, never)
        first, known = self._weigh(self.early.stage, seen)
        sure = self.early.is_sure(first, known, self.counts)
        return Scores(xp.where(sure, first, logits), xp.where(sure, known, familiarity), sure)

    def _weigh(self, stage: Stage, seen: Similarities) -> tuple[Floats, Floats]:
        xp, logits = self.counts.__array_namespace__(), stage.logits(seen)
        by_name = (
            self.names.familiarity(seen.names) if self.names and seen.names is not None else None
        )
        if self.patches and seen.patches is not None:
            logits = logits + self.patches.evidence(seen.patches)
            familiarity = self.patches.familiarity(seen.patches)
        else:
            shared = by_name if stage.familiarity.name_share else None
            familiarity = stage.familiarity(stage.closeness(seen.closeness), shared)
        if self.all_pictured:
            return logits, familiarity
        pictured = self.counts > 0
        logits = xp.where(pictured, logits, RULED_OUT)
        if not self.names or seen.names is None or by_name is None:
            return logits, xp.where(pictured, familiarity, 0.0)
        names = self.names
        claims = xp.where(pictured, names.claims(seen.names, familiarity), RULED_OUT)
        level = xp.max(claims, axis=1, keepdims=True) - xp.max(logits, axis=1, keepdims=True)
        logits = xp.where(pictured, logits + level, names.scale * seen.names)
        return logits, xp.where(pictured, familiarity, by_name)


def mixed(each: list[Floats], parts: Sequence[int], weights: Sequence[float]) -> Floats:
    """The weighted mean of some `parts`."""
    return _total([each[at] * (it / sum(weights)) for at, it in zip(parts, weights, strict=True)])


def _total(terms: list[Floats]) -> Floats:
    return sum(terms[1:], terms[0])


def _within(out: LeftOut, members: Bools) -> LeftOut:
    return out._replace(labels=places_among(members)[out.labels], names=out.names[members])
