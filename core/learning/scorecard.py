"""How well a head does on images that had no part in it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from handful.core.common.arrays import Bools, Floats, Ints, rows_of
from handful.core.learning.familiarity import least_familiarity
from handful.core.learning.metrics import Tally, scene_weights
from handful.core.learning.out_of_fold import OutOfFold

STRICTNESSES = tuple(step / 20 for step in range(21))


class Candidates(NamedTuple):
    """N images that a head might be scored on."""

    ids: Ints  # the caller's own
    labels: Ints
    scenes: Ints
    fair: Bools  # False for one that would flatter the head, or do it down


class Roster(NamedTuple):
    """What a project holds, without its embeddings. Each kind of image is in order of id."""

    counted: Bools  # for each class, whether the figures speak of it: a base's bare names aren't
    learned: Candidates  # the shots, and the base examples
    shots: Candidates
    picked: Bools  # of the shots, as in `Support`
    tests: Candidates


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


def scorecard_of(answers: OutOfFold, roster: Roster) -> Scorecard:
    """Each class is scored on its tests, or else on its left-out shots."""
    classes, shots, tests = len(roster.counted), roster.shots, roster.tests
    card = Scorecard.blank(classes)
    card.tallies[roster.counted] = Tally(unscored=1)
    tried = shots.fair & ~np.isin(shots.labels, tests.labels[tests.fair])
    tried &= np.isin(shots.ids, answers.ids)
    ids, labels, scenes, _ = (
        np.r_[held[tests.fair], left_out[tried]]
        for held, left_out in zip(tests, shots, strict=True)
    )
    if not len(labels):
        return card
    weights, answers = scene_weights(labels, scenes), answers.only(rows_of(answers.ids, ids))
    card.trade_offs[:, 0] = _answered(answers.familiarity, weights)
    if classes == 1:  # the only answer there is can't be wrong
        return card
    card.trade_offs[:, 1] = 1 - _answered(answers.untaught, weights)

    right, seen, images = (
        np.bincount(labels, counted, classes).tolist()
        for counted in (weights * (answers.best == labels), weights, None)
    )
    estimated, scored = np.bincount(shots.labels[tried], minlength=classes), np.flatnonzero(images)
    card.tallies[scored] = [
        Tally.of_one(right[label] / seen[label], round(seen[label]), images[label], left_out)
        for label, left_out in zip(scored.tolist(), estimated[scored].tolist(), strict=True)
    ]
    return Scorecard(card.tallies, np.stack([ids, labels, answers.best], 1), card.trade_offs)


def _answered(familiarity: Floats, weights: Floats) -> Floats:
    """The share that would get an answer at each strictness."""
    bars = np.array([least_familiarity(at) for at in STRICTNESSES])
    return np.average(familiarity >= bars[:, None], axis=1, weights=weights).astype(np.float32)
