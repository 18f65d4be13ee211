"""The one scorer: from comparisons to verdicts. export/head_graph.py is its twin in ONNX nodes."""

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
# A class with pictures against those with only a name: even at this familiarity, and at most
# so many logits ahead or behind.
EVEN_FAMILIARITY = 0.75
ODDS_SLOPE = 20.0
MOST_ODDS = 3.0


def least_familiarity(strictness: float) -> float:
    """The familiarity under which an image is unknown."""
    return -np.inf if strictness == 0 else strictness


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
    floors: Floats  # [K]: the closeness of an unrelated picture to each class
    typicals: Floats  # [K]: the closeness of its own pictures
    rules_out: bool

    @property
    def sharpness(self) -> float:
        """Logits for a unit of cosine."""
        return float(self.weights[: len(self.lifts)].sum())

    @property
    def shares(self) -> Floats:
        """[P]: the say that each part has."""
        return self.weights[: len(self.lifts)] / self.sharpness

    def terms(self, trials: Trials) -> Floats:
        """[N, P + 2, C]: what speaks for each class that has pictures. A new term goes here."""
        others = np.stack([trials.collapsed, trials.naming[:, self.pictured]], axis=1)
        return np.concatenate([trials.cosines * self.lifts, others], axis=1)

    def closeness(self, trials: Trials) -> Floats:
        """[N, K]: the cosine after the transform or, for a class with no picture, to its name."""
        closeness = trials.naming.copy()
        closeness[:, self.pictured] = self.shares @ trials.closeness
        return closeness

    def familiarities(self, closeness: Floats) -> Floats:
        return (closeness - self.floors) / (self.typicals - self.floors)

    def logits(self, trials: Trials, *, ruling_out: bool = True) -> Floats:
        """[N, K]."""
        logits = NAME_SHARPNESS * trials.naming
        if not self.pictured.any():
            return logits
        shown, closeness = self.weights @ self.terms(trials), self.closeness(trials)
        if not self.pictured.all():
            familiarity = self.familiarities(closeness)[:, self.pictured].max(axis=1)
            odds = (ODDS_SLOPE * (familiarity - EVEN_FAMILIARITY)).clip(-MOST_ODDS, MOST_ODDS)
            logits += (shown.max(axis=1) - logits[:, self.pictured].max(axis=1) - odds)[:, None]
        if self.rules_out and ruling_out:
            # Among close classes all scores are small, and a lifted one of another kind can win.
            close = closeness[:, self.pictured]
            shown[close.max(axis=1, keepdims=True) - close > FAR_BEHIND] = RULED_OUT
        logits[:, self.pictured] = shown
        return logits

    def verdicts(
        self, trials: Trials, strictness: float, familiarities: Floats | None = None
    ) -> Verdicts:
        """`familiarities` [N, C] take the place of those of the classes that have pictures."""
        table = self.familiarities(self.closeness(trials))
        if familiarities is not None:
            table[:, self.pictured] = familiarities
        probabilities = softmax(self.logits(trials))
        best = probabilities.argmax(axis=1)
        familiarity = table[np.arange(len(best)), best]
        belonging = ((familiarity - FADING[0]) / (FADING[1] - FADING[0])).clip(FAINTEST, 1)
        probabilities *= belonging[:, None]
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
