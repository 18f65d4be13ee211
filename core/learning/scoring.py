"""The one scorer: from comparisons to verdicts. export/head_graph.py is its twin in ONNX nodes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, softmax
from handful.core.learning.naming import NAME_SHARPNESS
from handful.core.learning.trials import Trials

DEFAULT_STRICTNESS = 0.5
# Between these familiarities confidence fades: a stranger is sure to be nearest to some class.
FADING = (0.1, 0.4)
FAINTEST = 0.01
FAR_BEHIND = 0.4
RULED_OUT = -1e4  # a logit
# Classes with pictures are even with those that have only a name at this familiarity.
EVEN_FAMILIARITY = 0.75
ODDS_SLOPE = 15.0  # logits for a unit of familiarity
# An unrelated picture's cosine to a lone name. The best of K names fits it better, by log K.
NAME_FLOOR, NAME_FLOOR_RISE, HIGHEST_NAME_FLOOR = 0.021, 0.0072, 0.054
NAME_HEADROOM = 0.09  # from there up to a picture that the name fits


def least_familiarity(strictness: float) -> float:
    """The familiarity under which an image is unknown."""
    return -np.inf if strictness == 0 else strictness


def belonging(familiarity: Floats) -> Floats:
    """The chance that an image is of any class at all."""
    return ((familiarity - FADING[0]) / (FADING[1] - FADING[0])).clip(FAINTEST, 1)


def far_behind(closeness: Floats) -> Bools:
    """Among close classes all scores are small, and a lifted one of another kind could win."""
    return closeness.max(axis=1, keepdims=True) - closeness > FAR_BEHIND


@dataclass(frozen=True, eq=False)
class Verdicts:
    probabilities: Floats  # [N, K]; what a row lacks of 1 is the chance of no class
    best: Ints
    confidence: Floats  # the chance that `best` is right
    familiarity: Floats  # 0 is like an unrelated picture, 1 like a typical one of the class
    known: Bools
    boxes: Floats | None = None  # [N, 4]: where in each picture, after a close look


@dataclass(frozen=True, eq=False)
class Scorer:
    pictured: Bools  # [K]: C of the classes have pictures, and the rest only a name
    lifts: Floats  # [P, C]: makes up for the noise that lengthens a mean of few shots
    weights: Floats  # one for each of the `terms`
    floors: Floats  # [C]: the closeness of an unrelated picture to each class
    typicals: Floats  # [C]: the closeness of its own pictures
    reaches: Floats  # [C]: the most logits that its familiarity gains or loses against names alone
    name_say: float  # the share of the name in the familiarity of a class that has pictures
    rules_out: bool

    @classmethod
    def even(cls, pictured: Bools, parts: int, *, rules_out: bool) -> "Scorer":
        """One that no trial has calibrated."""
        lifts, weights = np.ones((parts, pictured.sum()), "f4"), np.ones(parts + 2, "f4")
        return cls(pictured, lifts, weights, 0 * lifts[0], lifts[0], 0 * lifts[0], 0.0, rules_out)

    @property
    def sharpness(self) -> float:
        """Logits for a unit of cosine."""
        return float(self.weights[: len(self.lifts)].sum())

    @property
    def shares(self) -> Floats:
        """[P]: the say that each part has."""
        return self.weights[: len(self.lifts)] / self.sharpness

    @property
    def name_floor(self) -> float:
        return min(NAME_FLOOR + NAME_FLOOR_RISE * math.log(len(self.pictured)), HIGHEST_NAME_FLOOR)

    def places(self, labels: Ints) -> Ints:
        """Where classes that have pictures lie among the C."""
        return np.searchsorted(np.flatnonzero(self.pictured), labels)

    def terms(self, trials: Trials) -> Floats:
        """[N, P + 2, C]: what speaks for each class that has pictures. A new term goes here."""
        others = np.stack([trials.collapsed, trials.naming[:, self.pictured]], axis=1)
        return np.concatenate([trials.cosines * self.lifts, others], axis=1)

    def closeness(self, trials: Trials) -> Floats:
        """[N, C]: the cosine to each prototype after the transform."""
        return self.shares @ trials.closeness

    def familiarities(self, trials: Trials) -> Floats:
        """[N, K]: 0 is like an unrelated picture, 1 like a typical one of the class."""
        table = self.by_name(trials.naming)
        table[:, self.pictured] = self.by_pictures(self.closeness(trials), table[:, self.pictured])
        return table

    def by_name(self, naming: Floats) -> Floats:
        """The familiarity that cosines to names give."""
        return (naming - self.name_floor) / NAME_HEADROOM

    def by_pictures(
        self, closeness: Floats, by_name: Floats, places: Ints | slice = slice(None)
    ) -> Floats:
        """The familiarity of classes that have pictures: all C, or those at `places`."""
        floors = self.floors[places]
        seen = (closeness - floors) / (self.typicals[places] - floors)
        return seen + self.name_say * (by_name - seen)

    def logits(self, trials: Trials, *, ruling_out: bool = True) -> Floats:
        """[N, K]."""
        if not self.pictured.any():
            return NAME_SHARPNESS * trials.naming
        logits = shown = self.weights @ self.terms(trials)
        if not self.pictured.all():
            logits = self.names_beside(shown, self.closeness(trials), trials.naming)
        if self.rules_out and ruling_out:
            shown[far_behind(self.closeness(trials))] = RULED_OUT
        if logits is not shown:
            logits[:, self.pictured] = shown
        return logits

    def names_beside(self, shown: Floats, closeness: Floats, naming: Floats) -> Floats:
        """[N, K]: the names' logits, on the scale of those of the C classes that have pictures.

        The best of those meets the names on its name and its familiarity.
        """
        logits, by_name = NAME_SHARPNESS * naming, self.by_name(naming[:, self.pictured])
        above = self.by_pictures(closeness, by_name) - EVEN_FAMILIARITY
        odds = (ODDS_SLOPE * above).clip(-self.reaches, self.reaches).max(axis=1)
        logits += (shown.max(axis=1) - logits[:, self.pictured].max(axis=1) - odds)[:, None]
        return logits

    def verdicts(
        self,
        trials: Trials,
        strictness: float,
        familiarities: Floats | None = None,
        evidence: Floats | float = 0,
    ) -> Verdicts:
        """`familiarities` [N, C] take the place of those of the classes that have pictures.

        `evidence` [N, K] from elsewhere is added to the logits.
        """
        table = self.familiarities(trials)
        if familiarities is not None:
            table[:, self.pictured] = familiarities
        probabilities = softmax(self.logits(trials) + evidence)
        best = probabilities.argmax(axis=1)
        familiarity = table[np.arange(len(best)), best]
        probabilities *= belonging(familiarity)[:, None]
        known = familiarity >= least_familiarity(strictness)
        return Verdicts(probabilities, best, probabilities.max(axis=1), familiarity, known)

    def untaught(self, trials: Trials) -> Trials:
        """The trials, with each image as far from its own class as can be."""
        own = trials.labels[:, None] == np.arange(len(self.pictured))
        shown, far = own[:, None, self.pictured], np.float32(-1)
        return replace(
            trials,
            closeness=np.where(shown, far, trials.closeness),
            cosines=np.where(shown, far, trials.cosines),
            naming=np.where(own, far, trials.naming),
        )
