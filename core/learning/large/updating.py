"""An edit to a large head. The layers and weights stay, and only what it touches is worked out."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks
from handful.core.common.processor import quiet_blas
from handful.core.jobs import Job
from handful.core.learning.collapse import MOST_UNITS, nudged
from handful.core.learning.fitting import CHECKING
from handful.core.learning.glance_fitting import are_right, chastened
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.large.classes import retypified, with_classes
from handful.core.learning.large.fitting import tested
from handful.core.learning.large.head import CHANGE_DUE, MOST_FOUNDERS, LargeHead, Roster
from handful.core.learning.large.retrying import Side, in_doubt, moved
from handful.core.learning.large.standings import scores_of, standings_of
from handful.core.learning.large.tables import Table, joined, rows_of, taken
from handful.core.learning.metrics import scene_weights


class Edit(NamedTuple):
    before: Roster
    after: Roster
    touched: Ints  # the ids of the classes whose rows or images differ
    names: tuple[Floats, Floats]  # [K, T] as they were read, before and after
    knowledge: Callable[[Ints], Knowledge]  # of just the classes at these places, after
    embeddings: Callable[[Ints], Floats]  # of images, by id


@quiet_blas
def updated(old: LargeHead, edit: Edit, job: Job) -> LargeHead | None:
    """None if a full fit is due."""
    before, after = edit.before, edit.after
    earlier = rows_of(before.shots.ids, after.shots.ids)
    homes = np.r_[before.classes[before.shots.labels], -1][earlier]
    arrived = homes != after.classes[after.shots.labels]  # new shots, and moved ones
    gone = np.delete(before.shots.labels, earlier[earlier >= 0])
    changed = np.r_[after.classes[after.shots.labels[arrived]], before.classes[gone]]
    if (course := _course(old, edit, _amount(old, before, changed))) is None:
        return None
    touched = np.isin(after.classes, edit.touched)
    classes, touched, founded = with_classes(
        old, after.classes, touched, edit.names, edit.knowledge
    )
    classes["corner"][classes["count"] == 0] = -1
    if (old.collapse and _outgrown(old.tables["classes"], classes)) or not classes["count"].any():
        return None
    course["glancing"] &= classes["count"].all() and len(after.classes) > 1
    tables = {**old.tables, "course": course, "classes": classes}
    if old.collapse:
        tables |= _units(old, edit, classes["corner"], arrived)
        if len(tables["units"]["id"]) > MOST_UNITS * (1 + CHANGE_DUE):
            return None
    head, was_touched = LargeHead.of(old.frame, tables), after.classes[touched]
    then = Side(old, before, edit.names[0], np.isin(before.classes, edit.touched), edit.embeddings)
    then = replace(then, touched=then.touched | np.isin(before.classes, was_touched))
    now = Side(head, after, edit.names[1], touched, edit.embeddings)
    tables["standings"], bars = _retried(then, now, arrived, len(changed), job)
    if bars is not None:
        classes["bars"] = bars
    return retypified(LargeHead.of(old.frame, tables), after, touched, founded)


def _amount(old: LargeHead, before: Roster, changed: Ints) -> int:
    """How much shots of these classes count. Founders make room only for their own classes'."""
    shots, count = before.shots, max(len(before.shots.ids), 1)
    scenes = np.bincount(shots.labels, scene_weights(shots.labels, shots.scenes), old.classes)
    founders = old.counts - scenes.round().astype(np.int64)
    others = np.isin(changed, old.ids[founders > 0], invert=True).sum()
    return len(changed) + int(others * min(founders.sum(), MOST_FOUNDERS) / count)


def _course(old: LargeHead, edit: Edit, shots: int) -> Table | None:
    """The head's count of changes with this edit, or None if that is more than it can take."""
    before, after, course = edit.before, edit.after, dict(old.tables["course"])
    sources = rows_of(before.classes, after.classes)
    stayed = np.flatnonzero(sources >= 0)
    touched = stayed[np.isin(after.classes[stayed], edit.touched)]
    renamed = (edit.names[0][sources[touched]] != edit.names[1][touched]).any(axis=1).sum()
    classes = len(before.classes) + len(after.classes) - 2 * len(stayed) + renamed
    for name, change in (("updates", 1), ("spare_shots", -shots), ("spare_classes", -classes)):
        course[name] = course[name] + change
    course["glancing"] = course["glancing"].copy()
    return course if min(course["spare_shots"][0], course["spare_classes"][0]) >= 0 else None


def _outgrown(old: Table, new: Table) -> bool:
    """Whether the second branch has under two classes left, or has its first that it doesn't serve.

    Weights that were fitted without such a class lean on the branch, and make answers too unsure.
    """
    had, has = (((it["corner"] < 0) & (it["count"] > 0)).any() for it in (old, new))
    return bool((new["corner"] >= 0).sum() < 2 or (has and not had))


def _units(old: LargeHead, edit: Edit, corners: Ints, arrived: Bools) -> Mapping[str, Table]:
    """The second branch's tables, with a unit at each shot that came to a class that it serves."""
    assert old.collapse
    shots, units, pulls = edit.after.shots, old.tables["units"], old.tables["pulls"]
    kept = np.isin(units["id"], shots.ids[~arrived])
    ids = shots.ids[arrived & (corners[shots.labels] >= 0)]
    if kept.all() and not len(ids):
        return {}
    added = old.collapse.placed(edit.embeddings(ids), old.chain.widths)
    changes = np.vstack([units["unit"][~kept], added])
    slack = np.zeros((len(ids), pulls["pull"].shape[1]), np.float32)
    units = joined([taken(units, kept), {"id": ids, "unit": added}])
    pulls = joined([taken(pulls, kept), {"id": ids, "pull": slack}])
    rows = np.searchsorted(shots.ids, units["id"])
    start = replace(old.collapse, units=units["unit"], pulls=pulls["pull"])
    weights = scene_weights(shots.labels, shots.scenes)[rows]
    pulls["pull"] = nudged(start, changes, corners[shots.labels[rows]], weights).pulls
    return {"units": units, "pulls": pulls}


def _retried(
    before: Side, after: Side, arrived: Bools, changed: int, job: Job
) -> tuple[Table, Floats | None]:
    """The standings after the edit, and the bars of the glance."""
    head, roster, standings = after.head, after.roster, before.head.tables["standings"]
    shots, tests, glance = roster.shots, roster.tests, after.head.glance
    triable = ~roster.picked & (head.counts[shots.labels] > 1)
    scored = rows_of(np.r_[shots.ids[triable], tests.ids], standings["id"])
    labels = np.r_[shots.labels[triable], tests.labels, -1][scored]
    doubted = in_doubt(before.head, after, labels, changed)
    found = [taken(standings, (labels >= 0) & ~doubted)]
    found += tested(head, roster, np.setdiff1d(tests.ids, found[0]["id"]), after.embeddings)

    again = taken(standings, doubted & np.isin(standings["id"], before.roster.shots.ids))
    again = taken(again, np.isin(again["id"], shots.ids))
    columns = max(head.classes, sum(head.chain.widths))
    for some in blocks(len(again["id"]), columns):
        job.step(CHECKING, some.start, len(again["id"]))
        trials = after.trials(again["id"][some])
        found.append(moved(before, after, taken(again, some), trials))
        glance = glance and chastened(glance, trials.only(are_right(head.scorer, trials)))

    # The layers have seen the scene of a frame that joins an old burst, whose trials stand for it.
    seen = np.isin(shots.ids, before.roster.shots.ids)
    heard = np.isin(shots.ids, np.r_[found[0]["id"], again["id"]])
    fresh = triable & ~np.isin(shots.scenes, shots.scenes[heard])
    strangers = ~np.isin(shots.scenes, shots.scenes[seen])
    rows = np.flatnonzero(fresh | (arrived & roster.picked & (glance is not None)))
    for block in blocks(len(rows), columns):
        job.step(CHECKING)
        these = rows[block]
        trials = after.trials(ids := shots.ids[these])
        if head.collapse and (old := before.head.collapse):
            corners = head.tables["classes"]["corner"][head.scorer.pictured][head.collapse.places]
            pulls = before.head.tables["pulls"]["pull"][:, corners]
            branch = replace(old, pulls=pulls, places=head.collapse.places)
            behind = branch(after.embeddings(ids), head.chain.widths, len(head.chain.means))
            trials = replace(trials, collapsed=behind * strangers[these, None])
        scores = scores_of(head.scorer, trials)
        table = standings_of(scores, head.ids, ids, trials.labels, trials.support)
        found.append(taken(table, fresh[these]))
        if glance:  # unless it minds the corrections, it would overrule them
            glance = chastened(glance, trials.only(~fresh[these] | are_right(head.scorer, trials)))
    return joined(found), glance.bars if glance else None
