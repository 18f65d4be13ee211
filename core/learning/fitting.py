"""One session: from the support set to a calibrated head."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.common.arrays import TINY, Floats, blocks
from handful.core.common.processor import quiet_blas
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.base_layers import Base, for_each_part
from handful.core.learning.calibration import (
    COMMON_DEVIATION,
    most_probable_weights,
    usual_inverse_temperature,
)
from handful.core.learning.familiarity import Own, fit_familiarity
from handful.core.learning.families import families_of
from handful.core.learning.features import LeftOut, parts_of
from handful.core.learning.head import Head
from handful.core.learning.likeness import USUAL_LIKENESS, pooled_likeness
from handful.core.learning.method import Method
from handful.core.learning.out_of_fold import left_out
from handful.core.learning.recall import Recall
from handful.core.learning.scorer import EarlyExit, Family, Scorer, Similarities, Stage
from handful.core.learning.support import Support, places_among
from handful.core.learning.terms import names as naming
from handful.core.learning.terms.examples import Examples
from handful.core.learning.terms.prototypes import (
    Prototypes,
    fit_layers,
    norm_corrections,
    with_tuned_weights,
)

CHECKING = "Checking the new head"
CALIBRATED_CELLS = 4_000_000  # shots by classes, or by dimensions, that the weights are fitted on
CLASS_SHOTS = 5  # that a class counts for at most, in calibration
BASE_DEVIATION = 0.15  # of the prior on all the weights together, where a base has measured them
NAME_DEVIATION, EXAMPLE_DEVIATION = 0.35, 0.7
NAME_FALL = 0.35  # a name's weight falls as this power of the number of pictures
NAME_OVERLAP = 0.4  # how much of what one shot says a trusted name has said already
NAME_SHARE = 0.25  # of a trusted name, in familiarity; twice that beside one shot


def first_part(support: Support) -> int:
    """Of two networks, the one that knows no words is the quicker."""
    return int(support.text_part == 0 and len(support.widths) > 1)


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
    scorer, families = _calibrated(method, head, support), []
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
    sizes, sessions = counts[support.scene_labels], support.sessions[counts > 0].clip(0)
    residuals, labels = support.scene_means[sizes > 1], support.scene_labels[sizes > 1]
    for rows in blocks(*residuals.shape):
        residuals[rows] -= support.means[labels[rows]]
    replayed = np.unique(sessions) if method.cumulative and not previous else sessions[-1:]
    if not (method.tunes_base or len(support.labels)):
        replayed = replayed[:0]
    prototypes, freedom = [], float((1 - 1 / sizes).sum())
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


def _calibrated(method: Method, head: Head, support: Support) -> Scorer:
    """With the norm corrections, the weights and the unknown rule that the shots bear out."""
    scorer, rows = head.scorer, support.scored
    if not scorer.prototypes:
        return scorer
    widest = max(support.classes, sum(head.widths))
    rows = rows[:: -(-max(len(rows), 1) * widest // CALIBRATED_CELLS)]
    features, out = left_out(head, support, rows, naming.describing(support))
    seen, own = scorer.compare(features, out), (np.arange(len(rows)), out.labels)
    # No large class speaks for all, and shots of a few classes say little of how the rest behave.
    weights = (
        np.minimum(1, CLASS_SHOTS / (out.counts + 1), dtype=np.float32) * support.weights[rows]
    )
    weights *= np.mean(support.counts[support.counts > 0] > 1)
    likenesses, corrections = [], []
    for base, cosines in zip(head.base, seen.cosines, strict=True):
        # New classes far looser than the base's are ones that the backbone separates poorly.
        # Correcting them by their own looseness costs the base more than it wins.
        found = pooled_likeness(cosines[own], out.counts, weights, base.likeness or USUAL_LIKENESS)
        likenesses.append(likeness := max(found, base.likeness))
        corrections.append(norm_corrections(likeness, support.counts, method.norm_correction))
        fewer = cosines[own] * norm_corrections(likeness, out.counts, method.norm_correction)
        cosines *= corrections[-1]
        cosines[own] = fewer
    scorer = replace(
        scorer,
        likenesses=tuple(likenesses),
        norm_correction=method.norm_correction,
        corrections=tuple(corrections),
    )
    head, every = replace(head, scorer=scorer), tuple(range(len(head.widths)))
    scorer = replace(scorer, stage=_stage(method, head, support, seen, out, weights, every))
    measured = len(rows) or head.base[0].likeness
    two = len(head.widths) == 2 and head.text_part is not None
    if method.glance_doubt and two and measured and scorer.all_pictured and support.classes > 1:
        alone = seen._replace(examples=None, names=None)
        first = _stage(method, head, support, alone, out, weights, (first_part(support),))
        scorer = replace(scorer, early=EarlyExit(first, method.glance_doubt))
    return scorer


def _stage(
    method: Method,
    head: Head,
    support: Support,
    seen: Similarities,
    out: LeftOut,
    weights: Floats,
    parts: tuple[int, ...],
) -> Stage:
    scorer, shown = head.scorer, support.counts > 0
    counts, bases = support.counts[shown], [head.base[at] for at in parts]
    trust = naming.trust(support) if method.name_weight and seen.names is not None else 0.0
    named = trust * float(np.mean(counts**-NAME_FALL))
    usual = usual_inverse_temperature(len(counts))
    expected = [
        (base.inverse_temperature or usual) * np.mean(scorer.corrections[at][shown] ** -2)
        for at, base in zip(parts, bases, strict=True)
    ]
    expected = [it * (1 - NAME_OVERLAP * named) / len(parts) for it in expected]
    expected += [method.example_weight * (seen.examples is not None), method.name_weight * named]
    terms = [*(seen.cosines[at] for at in parts), seen.examples, seen.names]
    table = np.stack([0 * seen.cosines[0] if it is None else it for it in terms], axis=1)
    deviations = [method.part_doubt * (len(parts) > 1)] * len(parts)
    *found, by_example, by_name = most_probable_weights(
        table if shown.all() else table[:, :, shown],
        places_among(shown)[out.labels],
        weights,
        np.array(expected),
        np.array([*deviations, EXAMPLE_DEVIATION, NAME_DEVIATION]),
        BASE_DEVIATION if bases[0].inverse_temperature else COMMON_DEVIATION,
    ).tolist()
    cap = min(1.0, method.most_sharpness / sum(found))
    capped = tuple(cap * it for it in found)
    stage = Stage(parts, capped, cap * by_example, cap * by_name, None)  # type: ignore[arg-type]

    own = np.arange(len(weights)), out.labels
    names = 0 * weights
    if scorer.names and seen.names is not None:
        names = scorer.names.familiarity(seen.names)[own]
    shots = Own(out.labels, out.counts, weights, stage.closeness(seen.closeness)[own], names)
    likeness = float(np.dot(stage.shares, [it.likeness for it in bases]))
    known = np.dot(stage.shares, [_base_likenesses(head, support, at) for at in parts])
    share = NAME_SHARE * trust * float(np.mean(1 + counts**-2.0))
    floors = floors_of(head, scorer.prototypes, stage, support.background)
    rule = fit_familiarity(shots, floors, support.counts, likeness, known, share)
    return replace(stage, familiarity=rule)


def floors_of(head: Head, each: Sequence[Prototypes], stage: Stage, background: Floats) -> Floats:
    """[K]: how close an unrelated picture comes to each class."""
    parts = head.features_of(parts_of(background, head.widths)).parts
    closeness = [prototypes(part)[0] for prototypes, part in zip(each, parts, strict=True)]
    return stage.closeness(closeness).sum(axis=0) / max(len(background), 1)


def _base_likenesses(head: Head, support: Support, part: int) -> Floats:
    """After whitening all classes spread alike, so the images of one far out are more alike."""
    base, founded = head.base[part], support.base_counts > 0
    each = base.likeness * founded.astype(np.float32)
    if base.centre is not None and base.likeness and founded.any():
        lengths = np.square(base(parts_of(support.means[founded], head.widths)[part])).sum(axis=1)
        each[founded] = lengths / (lengths + lengths.mean() * (1 / base.likeness - 1) + TINY)
    return each
