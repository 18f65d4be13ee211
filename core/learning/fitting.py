"""One session: from the support set to a calibrated head."""

from dataclasses import replace

import numpy as np

from handful.core.common.processor import quiet_blas
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.base_layers import Base, for_each_part
from handful.core.learning.calibration import calibrated, first_part
from handful.core.learning.families import families_of
from handful.core.learning.features import parts_of
from handful.core.learning.head import Head
from handful.core.learning.likeness import USUAL_LIKENESS
from handful.core.learning.method import Method
from handful.core.learning.recall import Recall
from handful.core.learning.scorer import Family, Scorer
from handful.core.learning.support import Support
from handful.core.learning.terms import names as naming
from handful.core.learning.terms.examples import Examples
from handful.core.learning.terms.prototypes import (
    Prototypes,
    fit_layers,
    with_tuned_weights,
)

CHECKING = "Checking the new head"


@quiet_blas
def fit_head(
    method: Method,
    base: Base,
    support: Support,
    job: Job = UNWATCHED,
    previous: Head | None = None,
    recall: Recall | None = None,
) -> Head:
    """The result depends on `support` alone, not on the edits that led to it.

    `previous`, the head before the newest session, saves a cumulative method replaying them all.
    """
    recall = recall or _recall_of(method, support)
    means, base = support.means[support.counts > 0], for_each_part(base, len(support.widths))
    head = Head(base, support.widths, support.text_part, means, recall, Scorer(support.counts))
    head = replace(head, scorer=_terms(method, head, support, job, previous))
    job.step(CHECKING)
    scorer, families = calibrated(method, head, support), []
    for members in families_of(support) if method.families else ():
        apart = fit_head(method, base, support.only(members), job, recall=recall)
        families.append(Family.of(members, apart.scorer))
    return replace(head, scorer=replace(scorer, families=tuple(families)))


def _recall_of(method: Method, support: Support) -> Recall:
    none = Recall.none(support.widths, first_part(support), method.recall_radius)
    sketches = none.sketch(parts_of(support.shots, support.widths))
    return none.plus(sketches, np.arange(len(sketches)), support.labels, support.scenes)


def _terms(method: Method, head: Head, support: Support, job: Job, previous: Head | None) -> Scorer:
    counts, names = support.counts, None
    if support.text_part is not None and support.names.any():
        names = naming.Names.of(support, support, np.arange(support.classes), counts)
    scorer = Scorer(counts, names=names, all_pictured=bool(counts.all()))
    if not counts.any():
        return scorer
    residuals, freedom = support.residuals()
    sessions = support.sessions[counts > 0].clip(0)
    replayed = np.unique(sessions) if method.cumulative and not previous else sessions[-1:]
    if not (method.tunes_base or len(support.labels)):
        replayed = replayed[:0]
    prototypes = []
    parts = zip(
        head.base, *(parts_of(it, head.widths) for it in (head.means, residuals)), strict=True
    )
    for at, (base, means, apart) in enumerate(parts):
        start, means = base.projection, base(means)
        if method.cumulative and previous and previous.scorer.prototypes:
            start = previous.scorer.prototypes[at].layers.projection or start
        layers = fit_layers(method, start, base.images, means, base.transform(apart), freedom)
        for session in replayed.tolist():
            if session or method.tunes_base or not base.images:
                layers = with_tuned_weights(method, layers, means[sessions <= session], job)
        prototypes.append(Prototypes.of(layers, means, counts, method.even_scores))
    return replace(
        scorer,
        prototypes=tuple(prototypes),
        likenesses=(USUAL_LIKENESS,) * len(prototypes),
        corrections=(np.ones(support.classes, np.float32),) * len(prototypes),
        examples=Examples.of(support) if method.example_weight else None,
    )
