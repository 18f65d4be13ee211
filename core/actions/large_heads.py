"""A large project's head: updated by an edit, and read back for undo and redo."""

import numpy as np

from handful.core.actions.recent_heads import Outcome, ingredient
from handful.core.actions.refitting import Fitter, Refit
from handful.core.common.arrays import Ints
from handful.core.jobs import Job
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.large.head import LargeHead
from handful.core.learning.large.standings import scorecard_of
from handful.core.learning.large.updating import Edit, updated
from handful.core.storage.state import State, difference


def after_edit(fitter: Fitter, after: State, job: Job, previous: Head | None = None) -> Refit:
    """For the store's next state: an update of its head if that will do, or else a full fit."""
    store = fitter.store
    updatable = fitter.is_large(after) and not store.outdated_by(fitter.unsaved)
    if updatable and isinstance(old := store.head(), LargeHead):
        if (edit := _edit(fitter, store.state, after)) is None:
            return Refit.of_large(old, fitter.roster(after))
        if head := updated(old, edit, job):
            return Refit.of_large(head, edit.after)
    return fitter.refit(after, job, previous)


def as_it_was(fitter: Fitter, revision: int, state: State) -> Outcome | None:
    """The head that the project had at `revision`, if it has kept it."""
    store = fitter.store
    if outcome := store.recent_heads.at(revision):
        return outcome
    kept = store.kept_head(revision, state)
    return (kept, scorecard_of(kept, fitter.roster(state))) if isinstance(kept, LargeHead) else kept


def _edit(fitter: Fitter, before: State, after: State) -> Edit | None:
    """None if it makes no difference to the head."""
    gone, added = difference(before.images, after.images)
    old, new = (
        {ingredient(fitter.spec, row) for row in rows}
        for rows in difference(before.classes, after.classes)
    )
    if not (touched := {row.class_id for row in gone + added} | {row[0] for row in old ^ new}):
        return None
    names = fitter.names(after)

    def knowledge(places: Ints) -> Knowledge:
        ids = {after.classes[place].id for place in places.tolist()}
        return fitter.knowledge(after.with_only(ids))

    return Edit(
        fitter.roster(before),
        fitter.roster(after),
        np.array(sorted(touched), np.int64),
        (names if old == new else fitter.names(before), names),
        knowledge,
        fitter.by_id((*gone, *after.images)),
    )
