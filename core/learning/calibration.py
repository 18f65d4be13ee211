"""Setting a scorer's corrections, weights and unknown rule from one set of out-of-fold scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.common.arrays import TINY, Floats
from handful.core.learning.familiarity import Own, fit_familiarity
from handful.core.learning.features import LeftOut, parts_of
from handful.core.learning.head import Head
from handful.core.learning.likeness import USUAL_LIKENESS, pooled_likeness
from handful.core.learning.method import Method
from handful.core.learning.out_of_fold import left_out
from handful.core.learning.scorer import EarlyExit, Scorer, Similarities, Stage, mixed
from handful.core.learning.support import Support, places_among
from handful.core.learning.terms import names as naming
from handful.core.learning.terms.prototypes import (
    Prototypes,
    norm_corrections,
)
from handful.core.learning.weights import (
    COMMON_DEVIATION,
    most_probable_weights,
    usual_inverse_temperature,
)

CALIBRATED_CELLS = 4_000_000  # shots by classes, or by dimensions, that the weights are fitted on
CLASS_SHOTS = 5  # that a class counts for at most, in calibration
BASE_DEVIATION = 0.15  # of the prior on all the weights together, where a base has measured them
NAME_DEVIATION, EXAMPLE_DEVIATION = 0.35, 0.7
# The share of the method's doubt, and the familiarity, at which one network answers alone. What a
# base measured on its own pictures is surer than later ones bear out.
EXIT_BY_SHOTS, EXIT_BY_BASE = (1.0, 0.6), (0.4, 0.8)
NAME_FALL = 0.35  # a name's weight falls as this power of the number of pictures
NAME_OVERLAP = 0.4  # how much of what one shot says a trusted name has said already
NAME_SHARE = 0.25  # of a trusted name, in familiarity; twice that beside one shot


def first_part(support: Support) -> int:
    """Of two networks, the one that knows no words is the quicker."""
    return int(support.text_part == 0 and len(support.widths) > 1)


def calibrated(method: Method, head: Head, support: Support) -> Scorer:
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
        share, familiar = EXIT_BY_SHOTS if len(rows) else EXIT_BY_BASE
        scorer = replace(scorer, early=EarlyExit(first, share * method.glance_doubt, familiar))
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
    shares = [it / sum(found) for it in found]
    own = np.arange(len(weights)), out.labels
    names = 0 * weights
    if scorer.names and seen.names is not None:
        names = scorer.names.familiarity(seen.names)[own]
    shots = Own(out.labels, out.counts, weights, mixed(seen.closeness, parts, found)[own], names)
    likeness = float(np.dot(shares, [it.likeness for it in bases]))
    known = np.dot(shares, [_base_likenesses(head, support, at) for at in parts])
    share = NAME_SHARE * trust * float(np.mean(1 + counts**-2.0))
    floors = mixed(floors_of(head, scorer.prototypes, support.background), parts, found)
    rule = fit_familiarity(shots, floors, support.counts, likeness, known, share)
    return Stage(parts, tuple(cap * it for it in found), cap * by_example, cap * by_name, rule)


def floors_of(head: Head, each: Sequence[Prototypes], background: Floats) -> list[Floats]:
    """[K] for each part: how close an unrelated picture comes to each class."""
    pairs = zip(each, head.features_of(parts_of(background, head.widths)).parts, strict=True)
    return [prototypes(part)[0].sum(axis=0) / max(len(part), 1) for prototypes, part in pairs]


def _base_likenesses(head: Head, support: Support, part: int) -> Floats:
    """After whitening all classes spread alike, so the images of one far out are more alike."""
    base, founded = head.base[part], support.base_counts > 0
    each = base.likeness * founded.astype(np.float32)
    if base.centre is not None and base.likeness and founded.any():
        lengths = np.square(base(parts_of(support.means[founded], head.widths)[part])).sum(axis=1)
        each[founded] = lengths / (lengths + lengths.mean() * (1 / base.likeness - 1) + TINY)
    return each
