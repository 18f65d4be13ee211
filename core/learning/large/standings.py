"""What is kept of a trial or a test: how its own class scored, and its few nearest rivals.

The table has, for each image, `classes` [1 + RIVALS], the own one first, and their `scores`.
"""

from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, softmax
from handful.core.learning.calibration import Own, class_likenesses, typicals_of
from handful.core.learning.concerns import Hearing
from handful.core.learning.large.head import NO_CLASS, LargeHead, Roster
from handful.core.learning.large.tables import Table, rows_of
from handful.core.learning.metrics import scene_weights
from handful.core.learning.scorecard import Answers, Scorecard, counting, tallied
from handful.core.learning.scoring import RULED_OUT, Scorer, belonging, far_behind
from handful.core.learning.trials import Trials

RIVALS = 5
LOGIT, CLOSENESS, NAMING = range(3)  # the scores; the logit is before any class is ruled out


class Ranks(NamedTuple):
    """N images against the few classes that were kept, the own one first."""

    labels: Ints  # [N, R]; NO_CLASS for none
    chances: Floats  # [N, R]
    best: Ints
    familiarity: Floats


def scores_of(scorer: Scorer, trials: Trials) -> Floats:
    """[3, N, K]."""
    scores = np.zeros((3, *trials.naming.shape), np.float32)
    scores[LOGIT], scores[NAMING] = scorer.logits(trials, ruling_out=False), trials.naming
    shown = slice(None) if scorer.pictured.all() else scorer.pictured
    scores[CLOSENESS][:, shown] = scorer.closeness(trials)
    return scores


def standings_of(scores: Floats, classes: Ints, ids: Ints, labels: Ints, support: Ints) -> Table:
    each, left = np.arange(len(ids)), scores[LOGIT].copy()
    kept = np.full((len(ids), 1 + RIVALS), NO_CLASS)
    for rank in range(min(1 + RIVALS, len(classes))):  # quicker than sorting every class
        kept[:, rank] = left.argmax(axis=1) if rank else labels
        left[each, kept[:, rank]] = -np.inf
    chosen = np.where(kept >= 0, scores[:, each[:, None], kept], np.float32(0))
    return {
        "id": ids,
        "support": support,
        "classes": np.where(kept >= 0, classes[kept], NO_CLASS),
        "scores": np.ascontiguousarray(chosen.transpose(1, 0, 2)),
    }


def ranks_of(head: LargeHead, rows: Ints, *, untaught: bool = False) -> Ranks:
    """As `Scorer.verdicts` gives them, for these rows of the standings."""
    scorer, standings, each = head.scorer, head.tables["standings"], np.arange(len(rows))
    labels = rows_of(head.ids, standings["classes"][rows])
    logits, closeness, naming = standings["scores"][rows].transpose(1, 0, 2)
    if untaught:
        labels[:, 0] = NO_CLASS
    shown = scorer.pictured[labels] & (labels >= 0)
    if scorer.rules_out:
        logits[shown & far_behind(np.where(shown, closeness, np.float32(-1)))] = RULED_OUT
    logits[labels < 0] = 10 * RULED_OUT
    # A tie goes to the earlier class, as it does in an answer, and not to the own one.
    column = np.where(logits == logits.max(axis=1, keepdims=True), labels, head.classes).argmin(1)
    best, seen = labels[each, column], shown[each, column]
    familiarity = scorer.by_name(naming[each, column])
    familiarity[seen] = scorer.by_pictures(
        closeness[each, column][seen], familiarity[seen], scorer.places(best[seen])
    )
    return Ranks(labels, softmax(logits) * belonging(familiarity)[:, None], best, familiarity)


def scorecard_of(head: LargeHead, roster: Roster) -> Scorecard:
    shots, tests, ids = roster.shots, roster.tests, head.tables["standings"]["id"]
    tried = np.flatnonzero(counting(shots, tests) & (rows_of(ids, shots.ids) >= 0))
    rows = rows_of(ids, np.r_[tests.ids[tests.fair], shots.ids[tried]])

    def answers() -> Answers:
        ranks = ranks_of(head, rows)
        return Answers(
            ranks.best, ranks.familiarity, ranks_of(head, rows, untaught=True).familiarity
        )

    return tallied(head.classes, shots, tests, tried, answers)


def own_trials(head: LargeHead, roster: Roster) -> tuple[Ints, Own]:
    """The shots that have a trial, as rows of the roster's, and how close each came."""
    shots, standings = roster.shots, head.tables["standings"]
    rows = rows_of(standings["id"], shots.ids)
    tried = np.flatnonzero(rows >= 0)
    return tried, Own(
        head.scorer.places(shots.labels[tried]),
        standings["support"][rows[tried]],
        scene_weights(shots.labels, shots.scenes)[tried],
        standings["scores"][rows[tried], CLOSENESS, 0],
    )


def hearing_from(head: LargeHead, roster: Roster, classes: Bools) -> Hearing:
    tried, own = own_trials(head, roster)
    heard = classes[roster.shots.labels[tried]]
    rows, closeness = tried[heard], (own.closeness - head.scorer.floors[own.places])[heard]
    ranks = ranks_of(head, rows_of(head.tables["standings"]["id"], roster.shots.ids[rows]))
    labels = roster.shots.labels[rows]
    return Hearing(rows, labels, own.weights[heard], closeness, ranks.labels.clip(0), ranks.chances)


def typicals_by(head: LargeHead, roster: Roster, founded: Bools) -> Floats:
    """[C], from every trial. Where a class is `founded` [K], the head's present one counts too."""
    scorer, founded = head.scorer, founded[head.scorer.pictured]
    counts = head.counts[scorer.pictured]
    founders = class_likenesses(scorer.floors, scorer.typicals, counts)[founded]
    return typicals_of(head, own_trials(head, roster)[1], counts, founded, founders)
