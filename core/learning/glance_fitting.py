"""Calibrating a head's glance, and finding how sure it must be of each class."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from handful.core.common.arrays import Bools
from handful.core.learning.calibration import calibrated
from handful.core.learning.glance import FAMILIAR, HESITATION, Glance, one_part
from handful.core.learning.head import DEFAULT_STRICTNESS, Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.naming import fit_names
from handful.core.learning.scoring import Scorer
from handful.core.learning.spaces import Chain, Foundation, parts_of
from handful.core.learning.trials import Trials

ENOUGH_PICTURES = 4  # a class of fewer is known less well, and the glance is warier of it


def fit_glance(
    head: Head, knowledge: Knowledge, trials: Trials, leave_out: Callable[[Bools], Trials]
) -> Glance | None:
    """For a calibrated head of two networks, of which the slower is the one that knows words.

    `leave_out` tries some shots on a head that is fitted without them.
    """
    allowed = head.chain.method.glance_doubt
    if not allowed or len(knowledge.widths) != 2 or knowledge.worded is None:
        return None
    part = 1 - knowledge.worded
    measured = len(trials.rows) or head.chain.foundation.footing(part).trials
    # It can't see a class that is only a name, and has no rival to doubt a lone class by.
    if not (measured and head.scorer.pictured.all() and head.classes > 1):
        return None
    seen = one_part(trials, part)
    wariness = np.maximum(ENOUGH_PICTURES / knowledge.counts, 1, dtype=np.float32)
    bars = np.divide(allowed, wariness, dtype=np.float32)
    glance = Glance(part, _scorer(head, knowledge, seen, part), wariness, bars)
    rescued = head.scorer.verdicts(trials, DEFAULT_STRICTNESS).best == trials.labels
    glance = chastened(glance, trials.only(rescued))
    # Corrections are no trials, but unless the glance minds them, it would overrule them.
    fair = knowledge.founders + np.bincount(knowledge.labels, ~knowledge.picked, head.classes)
    corrections = knowledge.picked & (fair[knowledge.labels] > 0)
    return chastened(glance, leave_out(corrections)) if corrections.any() else glance


def chastened(glance: Glance, trials: Trials) -> Glance:
    """Lower the bar of each class that takes another's picture, until it has no say in that."""
    verdicts = glance.scorer.verdicts(glance.of(trials), DEFAULT_STRICTNESS)
    wrong = (verdicts.best != trials.labels) & (verdicts.familiarity > FAMILIAR[0])
    bars, doubts = glance.bars.copy(), glance.doubts(verdicts)[wrong]
    np.minimum.at(bars, verdicts.best[wrong], doubts / (1 + HESITATION))
    return replace(glance, bars=bars)


def _scorer(head: Head, knowledge: Knowledge, trials: Trials, part: int) -> Scorer:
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
    names = fit_names(known)
    alone = Head(
        Chain(Foundation(chain.foundation.footings[only]), known.widths, chain.layers[only], means),
        None,
        names.names,
        Scorer.even(head.scorer.pictured, 1, rules_out=head.scorer.rules_out),
    )
    return calibrated(alone, known, trials, names)
