"""Calibrating a head's glance, and finding how sure it must be of each class."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.learning.calibration import calibrated
from handful.core.learning.glance import FAMILIAR, HESITATION, Glance, one_part
from handful.core.learning.head import DEFAULT_STRICTNESS, Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.method import Method
from handful.core.learning.naming import NameFit, Names
from handful.core.learning.scoring import Scorer
from handful.core.learning.spaces import Chain, Foundation, parts_of
from handful.core.learning.trials import Trials

ENOUGH_PICTURES = 4  # a class of fewer is known less well, and the glance is warier of it
WORDED_LEEWAY = 2.5  # the other network seldom overrules this one, which may doubt so much more
NEARLY_AS_GOOD = 1.5, 0.02  # at most so many times the errors of both networks, and this share more


def fit_glance(
    head: Head,
    knowledge: Knowledge,
    trials: Trials,
    names: NameFit,
    leave_out: Callable[[Bools], Iterable[Trials]],
) -> Glance | None:
    """For a calibrated head of two networks, of which one knows words.

    `leave_out` tries some shots, in blocks, on a head that is fitted without them.
    """
    method, worded = head.chain.method, knowledge.worded
    if not method.glance_doubt or len(knowledge.widths) != 2 or worded is None:
        return None
    measured = len(trials.rows) or head.chain.foundation.footing(worded).trials
    # Nothing calibrates it for a class that is only a name, and a lone class has no rival.
    if not (measured and head.scorer.pictured.all() and head.classes > 1):
        return None
    right = are_right(head.scorer, trials)
    if _nearly_as_good(head.scorer, trials, 1 - worded, right):
        part, names = 1 - worded, names._replace(trust=0.0)
    else:
        part = worded
    allowed, wariness = doubt_allowed(method, part == worded), wariness_of(knowledge.counts)
    scorer = _scorer(head, knowledge, one_part(trials, part), names, part)
    glance = Glance(part, scorer, wariness, np.divide(allowed, wariness, dtype=np.float32))
    glance = chastened(glance, trials.only(right))
    # Corrections are no trials, but unless the glance minds them, it would overrule them.
    fair = knowledge.founders + np.bincount(knowledge.labels, ~knowledge.picked, head.classes)
    corrections = knowledge.picked & (fair[knowledge.labels] > 0)
    return reduce(chastened, leave_out(corrections), glance) if corrections.any() else glance


def doubt_allowed(method: Method, worded: bool) -> float:
    return method.glance_doubt * (WORDED_LEEWAY if worded else 1)


def wariness_of(counts: Ints) -> Floats:
    return np.maximum(ENOUGH_PICTURES / counts, 1, dtype=np.float32)


def are_right(scorer: Scorer, trials: Trials) -> Bools:
    return scorer.verdicts(trials, DEFAULT_STRICTNESS).best == trials.labels


def chastened(glance: Glance, trials: Trials) -> Glance:
    """Lower the bar of each class that takes another's picture, until it has no say in that."""
    verdicts = glance.scorer.verdicts(glance.of(trials), DEFAULT_STRICTNESS)
    wrong = (verdicts.best != trials.labels) & (verdicts.familiarity > FAMILIAR[0])
    bars, doubts = glance.bars.copy(), glance.doubts(verdicts)[wrong]
    np.minimum.at(bars, verdicts.best[wrong], doubts / (1 + HESITATION))
    return replace(glance, bars=bars)


def _nearly_as_good(scorer: Scorer, trials: Trials, part: int, right: Bools) -> bool:
    """Whether the network without words errs seldom enough to go first."""
    missed = (trials.cosines[:, part] * scorer.lifts[part]).argmax(axis=1) != trials.labels
    times, more = NEARLY_AS_GOOD
    return bool(trials.weights @ missed < trials.weights @ (times * ~right + more))


def _scorer(head: Head, knowledge: Knowledge, trials: Trials, names: NameFit, part: int) -> Scorer:
    """That of a head which had only this part."""
    chain, only = head.chain, slice(part, part + 1)
    tables = chain.means, knowledge.founder_means, knowledge.shots, knowledge.background
    means, founder_means, shots, background = (parts_of(it, chain.widths)[part] for it in tables)
    known = replace(
        knowledge,
        founder_means=founder_means,
        shots=shots,
        background=background,
        widths=chain.widths[only],
        worded=None,
    )
    alone = Head(
        Chain(Foundation(chain.foundation.footings[only]), known.widths, chain.layers[only], means),
        None,
        Names.none(~head.scorer.pictured),
        Scorer.even(head.scorer.pictured, 1, rules_out=head.scorer.rules_out),
    )
    return calibrated(alone, known, trials, names)
