"""How well a head does on images that had no part in it."""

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


def score(fit: Fit, shots: Candidates, tests: Candidates, embeddings: Floats) -> Scorecard:
    """Score each class on its `tests`, of these embeddings, or else on its left-out shots."""
    head, classes = fit.head, len(fit.head.means)
    held = head.trials(embeddings, tests.labels).only(tests.fair)
    left_out = fit.trials.only(
        shots.fair[fit.trials.rows] & ~np.isin(fit.trials.labels, held.labels)
    )
    trials = Trials.joined([held, left_out])
    card = Scorecard.blank(classes)
    card.tallies[shots.labels] = Tally(unscored=1)
    if not len(trials.labels):
        return card
    ids = np.r_[tests.ids[held.rows], shots.ids[left_out.rows]]
    weights = scene_weights(
        trials.labels, np.r_[tests.scenes[held.rows], shots.scenes[left_out.rows]]
    )
    verdicts = head.verdicts(trials)
    card.trade_offs[:, 0] = _answered(verdicts.familiarity, weights)
    if classes == 1:  # the only answer there is can't be wrong
        return card
    card.trade_offs[:, 1] = 1 - _answered(head.verdicts(trials, untaught=True).familiarity, weights)

    right, scenes, images = (
        np.bincount(trials.labels, counted, classes)
        for counted in (weights * (verdicts.best == trials.labels), weights, None)
    )
    estimated = np.bincount(left_out.labels, minlength=classes)
    for label in np.flatnonzero(images).tolist():
        card.tallies[label] = Tally.of_one(
            right[label] / scenes[label], round(scenes[label]), images[label], estimated[label]
        )
    return Scorecard(
        card.tallies, np.stack([ids, trials.labels, verdicts.best], 1), card.trade_offs
    )


def _answered(familiarity: Floats, weights: Floats) -> Floats:
    """The share that would get an answer at each strictness."""
    bars = np.array([least_familiarity(at) for at in STRICTNESSES])
    return np.average(familiarity >= bars[:, None], axis=1, weights=weights).astype(np.float32)
