"""A full fit of a large project. It never holds a table of all trials by all classes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks
from handful.core.common.processor import cores, quiet_blas
from handful.core.jobs import Job
from handful.core.learning.calibration import calibrated, part_likenesses
from handful.core.learning.fitting import CHECKING, MOST_FOLDS_AT_ONCE, Fold, Session
from handful.core.learning.folds import folds
from handful.core.learning.glance_fitting import are_right, chastened, fit_glance
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.large.head import (
    CHANGE_DUE,
    MOST_FOUNDERS,
    LargeHead,
    Roster,
    class_table,
    frame_of,
)
from handful.core.learning.large.standings import scores_of, standings_of, typicals_by
from handful.core.learning.large.tables import Table, joined, taken
from handful.core.learning.method import Method
from handful.core.learning.spaces import Foundation
from handful.core.learning.trials import Trials

WEIGHED_CELLS = 5_000_000  # trials by classes, on which the few weights are fitted
FOLDS_BYTES = 200_000_000  # of shots, among all the folds that are fitted at once

Heard = tuple[Table, Floats | None]  # some trials' standings, and the bars that they give a glance


@dataclass
class _Check:
    """One fold, which is fitted when it is first needed. It is too large to keep for long."""

    fit: Callable[[], Fold]
    rows: Ints  # of the shots that it has yet to try

    @cached_property
    def fold(self) -> Fold:
        return self.fit()

    def next(self, count: int) -> Trials:
        rows, self.rows = self.rows[:count], self.rows[count:]
        trials = self.fold.trials(rows)
        if not len(self.rows):
            del self.fold
        return trials


@quiet_blas
def fit_large_head(
    method: Method,
    foundation: Foundation,
    knowledge: Knowledge,
    roster: Roster,
    tests: Callable[[Ints], Floats],
    job: Job,
) -> LargeHead:
    """As `fit_head`, but with the weights from a sample. `tests` gives embeddings, by id."""
    quiet, classes = replace(job, on_progress=None), knowledge.classes
    at_once = min(cores(), MOST_FOLDS_AT_ONCE, FOLDS_BYTES // (knowledge.shots.nbytes + 1))
    session = Session.of(method, foundation, knowledge, with_collapse=True)
    shuffled = np.random.default_rng(0).permutation
    checks = [
        _Check(partial(session.without, left_out, quiet), shuffled(np.flatnonzero(scored)))
        for left_out, scored in folds(knowledge)
    ]

    def corrections(left_out: Bools) -> Iterator[Trials]:
        fold, rows = session.without(left_out, quiet), np.flatnonzero(left_out)
        return (fold.trials(rows[some]) for some in blocks(len(rows), classes))

    with (
        ThreadPoolExecutor(min(cores(), MOST_FOLDS_AT_ONCE), "blocks") as by_block,
        ThreadPoolExecutor(max(at_once, 1), "folds") as by_fold,
    ):
        head, names = session.uncalibrated(job)
        job.step(CHECKING)
        sample = Trials.joined(
            [head.trials(knowledge.shots[:0]), *by_fold.map(_Check.next, *_sample(checks, classes))]
        )
        head = replace(head, scorer=calibrated(head, knowledge, sample, names))
        likenesses = part_likenesses(head, sample)
        head = replace(head, glance=fit_glance(head, knowledge, sample, names, corrections))
        heard = [_heard(head, roster, sample)]
        del sample

        def hear(fold: Fold, rows: Ints) -> Heard:
            quiet.step(CHECKING)
            return _heard(head, roster, fold.trials(rows))

        def hear_all(check: _Check) -> list[Heard]:
            runs = (check.rows[some] for some in blocks(len(check.rows), classes))
            found = list(by_block.map(partial(hear, check.fold), runs))
            del check.fold
            return found

        unheard = [check for check in checks if len(check.rows)]
        for done, found in enumerate(by_fold.map(hear_all, unheard)):
            job.step(CHECKING, done + 1, len(unheard))
            heard += found

    standings = joined([*(one for one, _ in heard), *tested(head, roster, roster.tests.ids, tests)])
    tables = {"classes": class_table(head, roster.classes, knowledge.counts)}
    tables |= {"standings": standings, "course": _course(head, knowledge, likenesses)}
    if head.glance:
        tables["classes"]["bars"] = np.min([bars for _, bars in heard if bars is not None], axis=0)
    if fitted := session.collapse:
        order = np.argsort(ids := roster.shots.ids[fitted.rows])
        tables["units"] = taken({"id": ids, "unit": fitted.collapse.units}, order)
        tables["pulls"] = taken({"id": ids, "pull": fitted.collapse.pulls.astype("f4")}, order)
    large = LargeHead.of(frame_of(head), tables)
    if unheard:
        typicals = typicals_by(large, roster, knowledge.founders > 0)
        tables["classes"]["typicals"][head.scorer.pictured] = typicals
    return LargeHead.of(large.frame, tables)


def tested(
    head: Head, roster: Roster, ids: Ints, embeddings: Callable[[Ints], Floats]
) -> Iterator[Table]:
    """The standings of some of the tests."""
    labels = roster.tests.labels[np.searchsorted(roster.tests.ids, ids)]
    for some in blocks(len(ids), max(head.classes, sum(head.chain.widths))):
        trials = head.trials(embeddings(ids[some]), labels[some])
        scores = scores_of(head.scorer, trials)
        yield standings_of(scores, roster.classes, ids[some], labels[some], trials.support)


def _sample(checks: list[_Check], classes: int) -> tuple[list[_Check], list[int]]:
    """The first folds, and how many trials of each."""
    ends = np.minimum(np.cumsum([0, *(len(it.rows) for it in checks)]), WEIGHED_CELLS // classes)
    counts = [count for count in np.diff(ends).tolist() if count]
    return checks[: len(counts)], counts


def _heard(head: Head, roster: Roster, trials: Trials) -> Heard:
    ids, scores = roster.shots.ids[trials.rows], scores_of(head.scorer, trials)
    standings = standings_of(scores, roster.classes, ids, trials.labels, trials.support)
    if head.glance is None:
        return standings, None
    return standings, chastened(head.glance, trials.only(are_right(head.scorer, trials))).bars


def _course(head: Head, knowledge: Knowledge, likenesses: list[float]) -> Table:
    """One row: what updates go by, and how much they may change before a full fit is due."""
    founders = min(knowledge.founders.sum(), MOST_FOUNDERS)
    cells = {
        "id": 0,
        "likenesses": likenesses,
        "glancing": head.glance is not None,
        "updates": 0,
        "spare_shots": int(CHANGE_DUE * (len(knowledge.labels) + founders)),
        "spare_classes": int(CHANGE_DUE * head.scorer.pictured.sum()),
    }
    return {name: np.array([cell]) for name, cell in cells.items()}
