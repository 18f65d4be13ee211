"""`accept` counts the pictures of untaught classes that got a label."""

from types import SimpleNamespace

import numpy as np

from handful.core.actions.summaries import trade_offs_of
from handful.core.learning.out_of_fold import OutOfFold, of_shots
from handful.core.learning.scorecard import Candidates, Roster, scorecard_of
from handful.core.review.checking import likely_strangers
from handful.core.review.results import Status
from tests.support.real import EMPTY, classes_of, half


def counts(seed, *, untaught):
    """How many strangers it expects among the answers, and how many there are."""
    model = EMPTY.drawn(
        np.random.default_rng(seed).permutation(classes_of("grocery"))[:10].tolist(), 5, seed
    )
    head, support, rows = model.fitted().head, model.support, model.support.scored
    shots = Candidates(rows, support.labels, rows, rows >= 0)
    answers = OutOfFold.joined(of_shots(head, support, rows, rows, rows >= 0, support.names))
    card = scorecard_of(
        answers,
        Roster(support.counts > 0, shots, shots, rows < 0, Candidates(*(it[:0] for it in shots))),
    )
    vectors, truth = half("grocery", "test")
    own = np.isin(truth, model.names)
    asked = own | untaught
    verdicts = head.judge(np.vstack([vectors[asked], half("pets", "test")[0]]))
    results = SimpleNamespace(
        familiarity=verdicts.familiarity,
        rows=lambda status: np.flatnonzero(verdicts.known == (status == Status.PREDICTED)),
    )
    expected = likely_strangers(results, trade_offs_of(card), 0.5)
    return len(expected), (verdicts.known[: asked.sum()] & ~own[asked]).sum()


def test_it_expects_about_as_many_as_there_are():
    expected, there = np.sum([counts(seed, untaught=True) for seed in range(6)], axis=0)
    assert there > 100 and 0.7 * there < expected < 1.5 * there


def test_unrelated_pictures_raise_no_alarm():
    assert np.mean([counts(seed, untaught=False)[0] for seed in range(6)]) < 2
