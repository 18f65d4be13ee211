"""How well a head does on images that had no part in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.learning.fitting import Fit
from handful.core.learning.head import least_familiarity
from handful.core.learning.metrics import Tally, scene_weights
from handful.core.learning.trials import Trials

STRICTNESSES = tuple(step / 20 for step in range(21))


class Candidates(NamedTuple):
    """N images that a head might be scored on."""

    ids: Ints  # the caller's own
    labels: Ints
    scenes: Ints
    fair: Bools  # False for one that would flatter the head, or do it down


@dataclass(frozen=True, eq=False)
class Scorecard:
    tallies: NDArray[np.float64]  # a `Tally` for each class
    answers: Ints  # [M, 3]: each scored image's id, class and nearest class
    trade_offs: Floats  # [strictness, 2]: known kept, unseen refused; NaN where nothing shows it

    @classmethod
    def blank(cls, classes: int = 0) -> "Scorecard":
        unknown = np.full((len(STRICTNESSES), 2), np.nan, np.float32)
        return cls(np.zeros((classes, len(Tally._fields))), np.zeros((0, 3), np.int64), unknown)

    def tally(self, classes: Bools | int) -> Tally:
        return Tally(*np.atleast_2d(self.tallies[classes]).sum(axis=0).tolist())

    def packed(self) -> bytes:
        return save({name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @classmethod
    def unpacked(cls, data: bytes, classes: int) -> "Scorecard":
        scorecard = cls(**load(data))
        if scorecard.tallies.shape != (classes, len(Tally._fields)):
            raise ValueError("The scorecard is of other classes.")
        return scorecard


class Answers(NamedTuple):
    """What a head makes of N images."""

    best: Ints
    familiarity: Floats
    untaught: Floats  # the familiarity, were its own class not there


def score(fit: Fit, shots: Candidates, tests: Candidates, embeddings: Floats) -> Scorecard:
    """Score each class on its `tests`, of these embeddings, or else on its left-out shots."""
    head = fit.head
    held = head.trials(embeddings, tests.labels).only(tests.fair)
    left_out = fit.trials.only(counting(shots, tests)[fit.trials.rows])

    def answers() -> Answers:
        trials = Trials.joined([held, left_out])
        verdicts = head.verdicts(trials)
        untaught = head.verdicts(trials, untaught=True) if head.classes > 1 else verdicts
        return Answers(verdicts.best, verdicts.familiarity, untaught.familiarity)

    return tallied(head.classes, shots, tests, left_out.rows, answers)


def counting(shots: Candidates, tests: Candidates) -> Bools:
    """The shots whose trials count towards the figures."""
    return shots.fair & ~np.isin(shots.labels, tests.labels[tests.fair])


def tallied(
    classes: int, shots: Candidates, tests: Candidates, tried: Ints, answers: Callable[[], Answers]
) -> Scorecard:
    """The `answers` are to the fair tests, and then to the shots that were `tried`."""
    card = Scorecard.blank(classes)
    card.tallies[shots.labels] = Tally(unscored=1)
    ids, labels, scenes, _ = (
        np.r_[held[tests.fair], left_out[tried]]
        for held, left_out in zip(tests, shots, strict=True)
    )
    if not len(labels):
        return card
    weights, (best, familiarity, untaught) = scene_weights(labels, scenes), answers()
    card.trade_offs[:, 0] = _answered(familiarity, weights)
    if classes == 1:  # the only answer there is can't be wrong
        return card
    card.trade_offs[:, 1] = 1 - _answered(untaught, weights)

    right, seen, images = (
        np.bincount(labels, counted, classes).tolist()
        for counted in (weights * (best == labels), weights, None)
    )
    estimated, scored = np.bincount(shots.labels[tried], minlength=classes), np.flatnonzero(images)
    card.tallies[scored] = [
        Tally.of_one(right[label] / seen[label], round(seen[label]), images[label], left_out)
        for label, left_out in zip(scored.tolist(), estimated[scored].tolist(), strict=True)
    ]
    return Scorecard(card.tallies, np.stack([ids, labels, best], 1), card.trade_offs)


def _answered(familiarity: Floats, weights: Floats) -> Floats:
    """The share that would get an answer at each strictness."""
    bars = np.array([least_familiarity(at) for at in STRICTNESSES])
    return np.average(familiarity >= bars[:, None], axis=1, weights=weights).astype(np.float32)
