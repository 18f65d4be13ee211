"""Trying shots again after an update, without the layers that were fitted apart from them.

The head's own layers have seen an old shot, and would flatter it. So its kept scores are only
moved, by as much as the update moves the head's. A new shot is a stranger to the layers, and needs
only to be left out of its class's prototype and name.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks, unit
from handful.core.learning.calibration import lifts_of
from handful.core.learning.large.head import LargeHead, Roster
from handful.core.learning.large.standings import CLOSENESS, LOGIT, NAMING, scores_of, standings_of
from handful.core.learning.large.tables import Table, rows_of
from handful.core.learning.naming import Names, borrowed, name_logits
from handful.core.learning.scoring import RULED_OUT
from handful.core.learning.trials import Trials
from handful.core.learning.whitening import class_sums

FEW_SCENES = 32  # every trial of a class of so few is tried again when the class changes
RETRIED, RETRIED_FOR_EACH = 64, 32  # other trials and tests: for an edit, and for each shot in it


@dataclass(frozen=True, eq=False)
class Side:
    """A project before an edit, or after it."""

    head: LargeHead
    roster: Roster
    names: Floats  # [K, T], as they were read
    touched: Bools  # [K]
    embeddings: Callable[[Ints], Floats]  # by id

    @cached_property
    def spoken(self) -> Names:
        return replace(self.head.names, vectors=self.names)

    def trials(self, ids: Ints) -> Trials:
        """Of shots, each without its scene if its class is touched, and with no second branch."""
        shots, head = self.roster.shots, replace(self.head, collapse=None)
        rows, embeddings = np.searchsorted(shots.ids, ids), self.embeddings(ids)
        labels = shots.labels[rows]
        trials = replace(head.trials(embeddings, labels), support=head.counts[labels] - 1)
        if len(apart := np.flatnonzero(self.touched[labels] & (trials.support > 0))):
            self._leave_out(trials, apart, rows[apart], embeddings[apart])
        return trials

    def _leave_out(self, trials: Trials, at: Ints, rows: Ints, embeddings: Floats) -> None:
        head, shots = self.head, self.roster.shots
        chain, labels, support = head.chain, trials.labels[at], trials.support[at]
        places, keys = head.scorer.places(labels), shots.scenes * head.classes + shots.labels
        scenes, scene_of = np.unique(keys[rows], return_inverse=True)
        frames = np.flatnonzero(np.isin(keys, scenes))
        sums, sizes = class_sums(
            self.embeddings(shots.ids[frames]), np.searchsorted(scenes, keys[frames]), len(scenes)
        )
        excess = chain.means[places] - (sums / sizes[:, None])[scene_of]
        rest = (chain.means[places] + excess / support[:, None]).astype(np.float32)
        # Its rivals have all their shots, so its own class is lifted for the one that it lacks.
        lifts = lifts_of(chain.method, head.likenesses, support) / head.scorer.lifts[:, places]
        spaces = zip(chain.spaces(embeddings), chain.spaces(rest), strict=True)
        for part, pair in enumerate(spaces):
            closeness, cosines = ((one * other).sum(1) for one, other in zip(*pair, strict=True))
            cosines = np.abs(cosines) if chain.method.even_scores else cosines
            trials.closeness[at, part, places] = closeness
            trials.cosines[at, part, places] = cosines * lifts[part]
        if width := head.names.vectors.shape[1]:
            vectors, _ = borrowed(self.spoken, name_logits(self.spoken, rest), labels, support)
            worded = unit(embeddings[:, head.names.start : head.names.start + width])
            trials.naming[at, labels] = (worded * vectors).sum(axis=1)


def in_doubt(old: LargeHead, after: Side, labels: Ints, shots_changed: int) -> Bools:
    """Which of the old standings the edit might overturn. `labels` are theirs now, or -1."""
    head, standings, alive = after.head, old.tables["standings"], labels >= 0
    kept, scores = rows_of(head.ids, standings["classes"]), standings["scores"]
    listed = standings["classes"] >= 0
    logits = np.where(listed, scores[:, LOGIT], RULED_OUT)
    top_two = np.sort(logits, axis=1)[:, -2:]
    # How far each kept class must move to win or to lose.
    margins = np.where(logits == top_two[:, 1:], logits - top_two[:, :1], top_two[:, 1:] - logits)
    gaps = np.where(listed & after.touched[kept], margins, np.inf).min(axis=1)
    # A touched class that is not among them lies about as far off as its prototype does.
    apart = (1 - _nearness(after)[labels]) * scores[:, CLOSENESS, 0].clip(0) * head.scorer.sharpness
    gaps = np.minimum(gaps, apart + top_two[:, 1] - logits[:, 0])
    if head.collapse:  # it may move any test
        held = np.isin(standings["id"], after.roster.tests.ids)
        gaps[held] = np.minimum(gaps, margins[:, 0])[held]
    doubted = (kept[:, 0] != labels) | (listed & (kept < 0)).any(axis=1)
    doubted |= after.touched[labels] & (head.counts[labels] <= FEW_SCENES)
    gaps[doubted | ~alive | (head.classes == 1)] = np.inf
    nearest = np.argsort(gaps, kind="stable")[: RETRIED + RETRIED_FOR_EACH * shots_changed]
    doubted[nearest[np.isfinite(gaps[nearest])]] = True
    return doubted & alive


def moved(before: Side, after: Side, standings: Table, trials: Trials) -> Table:
    """Old `standings` after the edit, given the same shots' `after.trials`."""
    ids, each = standings["id"], np.arange(len(standings["id"]))
    earlier = before.trials(ids)
    then = scores_of(before.head.scorer, earlier)
    kept = rows_of(before.head.ids, standings["classes"])
    # A class that was not kept did no better than the least that was.
    least = np.where(kept[:, 1:] >= 0, standings["scores"][:, LOGIT, 1:], np.inf).min(axis=1)
    errors = np.zeros_like(then)
    errors[LOGIT] = np.minimum(least[:, None] - then[LOGIT], 0)
    row, rank = np.nonzero(kept >= 0)
    cells = slice(None), row, kept[row, rank]
    errors[cells] = standings["scores"][row, :, rank].T - then[cells]

    scorer, sources = after.head.scorer, _sources(before, after)
    shifts = np.where(sources >= 0, errors[:, :, sources], np.float32(0))
    # The layers have not seen the shots that have come, which so flatter it no further.
    seen = np.minimum(earlier.support / np.maximum(trials.support, 1), 1)
    shifts[:, each, trials.labels] = errors[:, each, earlier.labels] * seen
    scores = scores_of(scorer, trials) + shifts
    if not (pictured := scorer.pictured).all():
        shown, closeness = (scores[kind][:, pictured] for kind in (LOGIT, CLOSENESS))
        names = scorer.names_beside(shown, closeness, scores[NAMING])
        scores[LOGIT][:, ~pictured] = names[:, ~pictured]
    support = np.maximum(standings["support"] + trials.support - earlier.support, 1)
    return standings_of(scores, after.head.ids, ids, trials.labels, support)


def _sources(before: Side, after: Side) -> Ints:
    """[K]: the earlier class whose pictures each has, so whose flattery it shares; or -1."""
    sources, shots = rows_of(before.head.ids, after.head.ids), after.roster.shots
    sources[~before.head.scorer.pictured[sources]] = -1
    earlier = rows_of(before.roster.shots.ids, shots.ids)
    split_off = (earlier >= 0) & (sources[shots.labels] < 0)
    sources[shots.labels[split_off]] = before.roster.shots.labels[earlier[split_off]]
    return sources


def _nearness(side: Side) -> Floats:
    """[K]: each class's cosine to the nearest other that is touched. A name may be near to any."""
    head, pictured = side.head, side.head.scorer.pictured
    nearness = np.full(head.classes, 0.5 if side.touched[~pictured].any() else -1, np.float32)
    places = np.flatnonzero(side.touched[pictured])
    for some in blocks(len(places), head.classes):
        parts = zip(head.scorer.shares, head.chain.prototypes, strict=True)
        cosines = np.sum([share * (it[places[some]] @ it.T) for share, (_, it) in parts], axis=0)
        cosines[np.arange(len(cosines)), places[some]] = -1
        nearness[pictured] = np.maximum(nearness[pictured], cosines.max(axis=0))
    return nearness
