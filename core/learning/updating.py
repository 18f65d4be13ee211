"""An edit to a large project. The layers and weights stay, and only what it touches is redone."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, rows_of, unit
from handful.core.common.processor import quiet_blas
from handful.core.jobs import Job
from handful.core.learning import out_of_fold
from handful.core.learning.calibration import floors_of
from handful.core.learning.features import parts_of
from handful.core.learning.fitting import CHECKING
from handful.core.learning.head import Head
from handful.core.learning.method import Method
from handful.core.learning.out_of_fold import Budget, Fit, OutOfFold
from handful.core.learning.scorecard import Roster
from handful.core.learning.scorer import Family, Scorer, Stage
from handful.core.learning.support import Support
from handful.core.learning.terms.names import Names, describing
from handful.core.learning.terms.prototypes import Prototypes, norm_corrections

MOST_PICTURES = 800  # up to these, a full fit takes about half a second
MOST_CELLS = 1_000_000  # pictures by classes
CHANGE_DUE = 0.2  # the share of the shots, or of the classes, that may change between full fits
RESCORED, RESCORED_FOR_EACH = 64, 32  # older pictures: for an edit, and for each shot in it
NEIGHBOURS = 5  # classes whose pictures a changed one may take


class Edit(NamedTuple):
    sources: Ints  # [K]: each class's place before, or -1
    touched: Bools  # [K]: its row or its pictures differ
    classes: Support  # all of them, with their sessions and names and no picture
    changed: Support  # those touched, whole
    roster: Roster
    embeddings: Callable[[Ints], Floats]  # of pictures, by id


def budget_of(method: Method, support: Support, tests: int) -> Budget | None:
    """None unless the project is large. A cumulative method is fitted again at every session."""
    pictures = len(support.labels) + tests
    small = len(support.labels) <= MOST_PICTURES and pictures * support.classes <= MOST_CELLS
    if small or method.cumulative:
        return None
    shots = len(support.labels) + min(support.base_counts.sum(), MOST_PICTURES)
    newest = (~support.older).sum()
    return Budget(int(CHANGE_DUE * shots), int(CHANGE_DUE * newest), bool(support.older.any()))


@quiet_blas
def updated(old: Fit, edit: Edit, job: Job) -> Fit | None:
    """None if a full fit is due."""
    head, budget, learned = old.head, old.budget, edit.roster.learned
    if budget is None or edit.classes.older.any() != budget.based:
        return None
    places = np.r_[rows_of(edit.sources, np.arange(head.classes)), -1]  # of the old classes
    labels = np.r_[learned.labels, -1][rows_of(learned.ids, head.recall.ids)]
    new = ~np.isin(learned.ids, head.recall.ids)
    moved = head.recall.ids[labels != places[head.recall.labels]]
    gone = (labels < 0) & (places[head.recall.labels] < 0) & (head.recall.ids >= 0)
    shots, classes = new.sum() + len(moved) + gone.sum(), (places < 0).sum() - 1
    budget = budget.less(int(shots), int(classes + (edit.sources < 0).sum()))
    if min(budget.shots, budget.classes) < 0:
        return None
    scorer = _spliced(head.scorer, head, edit.sources, edit.touched, edit.classes, edit.changed)
    if scorer is None:
        return None
    recall, shown = head.recall.relabelled(labels), edit.changed.counts > 0
    sketches = recall.sketch(head.parts(edit.embeddings(learned.ids[new])))
    rows = np.r_[np.cumsum(head.scorer.counts > 0) - 1, len(head.means) + np.cumsum(shown) - 1]
    order = _order(head.scorer, edit.sources, edit.touched)[scorer.counts > 0]
    head = replace(
        head,
        means=np.vstack([head.means, edit.changed.means[shown]])[rows[order]],
        recall=recall.plus(sketches, learned.ids[new], learned.labels[new], learned.scenes[new]),
        scorer=scorer,
    )
    before = old.answers.only(~np.isin(old.answers.ids, moved))
    relabelled = {name: places[getattr(before, name)] for name in ("labels", "best", "rival")}
    return Fit(head, _rescored(head, replace(before, **relabelled), edit, int(shots), job), budget)


def _order(old: Scorer, sources: Ints, touched: Bools) -> Ints:
    """Each class's place among the old ones followed by the touched ones."""
    return np.where(touched, len(old.counts) + np.cumsum(touched) - 1, sources)


def _spliced(
    old: Scorer, head: Head, sources: Ints, touched: Bools, classes: Support, changed: Support
) -> Scorer | None:
    """None if it gains or loses a whole term. A new class joins no family until a full fit."""
    order = _order(old, sources, touched)

    def rows(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return np.concatenate([before, after])[order]

    counts, names = rows(old.counts, changed.counts), old.names
    gains = counts.any() != old.counts.any() or (old.all_pictured and not counts.all())
    if gains or (changed.names.any() and not names):
        return None
    if names:
        new = Names.of(changed, classes, np.flatnonzero(touched), counts)
        vectors, advantages = (
            rows(names.vectors, new.vectors),
            rows(names.advantages, new.advantages),
        )
        names = Names(vectors, advantages, rows(names.catch_all, new.catch_all), new.threshold)
    means = head.features_of(parts_of(changed.means[changed.counts > 0], head.widths)).parts
    pairs = zip(old.prototypes, means, strict=False)
    fresh = [Prototypes.of(it.layers, part, changed.counts, it.even) for it, part in pairs]

    def restaged(stage: Stage) -> Stage:
        rule = stage.familiarity
        new = rule.of_classes(
            stage.closeness(floors_of(head, fresh, changed.background)), changed.counts
        )
        floors, typicals = rows(rule.floors, new.floors), rows(rule.typicals, new.typicals)
        return replace(stage, familiarity=replace(rule, floors=floors, typicals=typicals))

    families = []
    for family in old.families:
        if (own := family.members[sources] & (sources >= 0)).sum() > 1:
            some = family.places[sources[own]], touched[own], classes.only(own)
            if not (scorer := _spliced(family.scorer, head, *some, changed.only(own[touched]))):
                return None
            families.append(Family.of(own, scorer))
    return replace(
        old,
        counts=counts,
        prototypes=tuple(
            it.spliced(new, order) for it, new in zip(old.prototypes, fresh, strict=True)
        ),
        corrections=tuple(
            norm_corrections(it, counts, old.norm_correction) for it in old.likenesses
        ),
        examples=old.examples and old.examples.spliced(changed, order),
        names=names,
        stage=old.stage and restaged(old.stage),
        early=old.early and replace(old.early, stage=restaged(old.early.stage)),
        families=tuple(families),
        all_pictured=bool(counts.all()),
    )


def _rescored(head: Head, old: OutOfFold, edit: Edit, changed: int, job: Job) -> OutOfFold:
    """Answers for the pictures that lack one, and again for those likeliest to be overturned."""
    shots, tests, counts = edit.roster.shots, edit.roster.tests, head.scorer.counts
    scored = ~edit.roster.picked & (counts[shots.labels] > 1)
    ids, labels = np.r_[shots.ids[scored], tests.ids], np.r_[shots.labels[scored], tests.labels]
    old = old.only(np.r_[labels, -2][rows_of(ids, old.ids)] == old.labels)
    near = _near(head, edit.touched)[old.labels] | edit.touched[old.best] | edit.touched[old.rival]
    # A shot can be taken out of the whitening only while its class's mean is much as it was.
    moved = edit.touched[old.labels] & (counts[old.labels] <= RESCORED_FOR_EACH)
    old = replace(old, stale=old.stale | (moved & old.seen))
    near &= ~old.stale
    margins = np.abs(old.chance - old.rival_chance) + 2 * ~near - moved
    doubted = np.argsort(margins, kind="stable")[: RESCORED + RESCORED_FOR_EACH * changed]
    stands = (old.best >= 0) & (old.rival >= 0)
    stands[doubted[near[doubted]]] = False
    job.step(CHECKING)
    asked = scored & ~np.isin(shots.ids, old.ids[stands])
    frames = np.isin(shots.scenes, shots.scenes[asked])
    some = replace(
        edit.classes,
        shots=edit.embeddings(shots.ids[frames]),
        labels=shots.labels[frames],
        scenes=shots.scenes[frames],
        picked=~asked[frames],
    )
    rows, seen = np.flatnonzero(asked[frames]), np.isin(shots.ids[asked], old.ids[old.seen])
    found = [*out_of_fold.of_shots(head, some, rows, shots.ids[asked], seen, describing(some))]
    lacking = ~np.isin(tests.ids, old.ids[stands])
    found += out_of_fold.of_tests(head, tests.ids[lacking], tests.labels[lacking], edit.embeddings)
    answers = OutOfFold.joined([old.only(stands), *found])
    return answers.only(np.argsort(answers.ids))


def _near(head: Head, touched: Bools) -> Bools:
    """[K]: the touched classes, and the nearest few to each. A name alone may be near to any."""
    near, places = touched.copy(), np.flatnonzero(head.scorer.counts)
    if touched[places].sum() < touched.sum():
        return np.ones_like(touched)
    lengths = np.sqrt(np.vecdot(head.means, head.means))
    for mean in unit(head.means[touched[places]]):
        near[places[np.argsort(-(head.means @ mean) / lengths)[: 1 + NEIGHBOURS]]] = True
    return near
