"""A large project's head: updated by an edit, and read back for undo and redo."""

import numpy as np

from handful.core.actions.objects.refitting import ObjectsFit
from handful.core.actions.recent_heads import Outcome, ingredient
from handful.core.actions.refitting import Fitter
from handful.core.jobs import Job
from handful.core.learning.head import Head
from handful.core.learning.objects.fitting import objects_scorecard
from handful.core.learning.out_of_fold import Fit
from handful.core.learning.scorecard import scorecard_of
from handful.core.learning.updating import Edit, updated
from handful.core.storage.state import State, difference


def after_edit(fitter: Fitter, after: State, job: Job, previous: Head | None = None) -> Outcome:
    """For the store's next state: an update of its head if that will do, or else a full fit."""
    store = fitter.store
    updatable = after.classes and not store.outdated_by(fitter.unsaved)
    if after.classes and fitter.finds_objects:
        return ObjectsFit(fitter, after, job).after(store.fit(), store.state)
    if updatable and (old := store.fit()) and old.budget:
        edit = _edit(fitter, old, store.state, after)
        if fit := updated(old, edit, job):
            return Outcome(fit, scorecard_of(fit.answers, edit.roster))
    return fitter.refit(after, job, previous)


def as_it_was(fitter: Fitter, revision: int, state: State) -> Outcome | None:
    """The head that the project had at `revision`, if it has kept it."""
    if outcome := fitter.store.recent_heads.at(revision):
        return outcome
    fit = fitter.store.kept_fit(revision, state)
    if fit and fit.objects:
        return Outcome(fit, objects_scorecard(fit.objects))
    return Outcome(fit, scorecard_of(fit.answers, fitter.roster(state))) if fit else None


def _edit(fitter: Fitter, fit: Fit, before: State, after: State) -> Edit:
    gone, added = difference(before.images, after.images)
    old, new = (
        {ingredient(fitter.spec, row) for row in rows}
        for rows in difference(before.classes, after.classes)
    )
    touched = {row.class_id for row in gone + added} | {row[0] for row in old ^ new}
    return Edit(
        np.array([before.places.get(row.id, -1) for row in after.classes], np.int64),
        np.array([row.id in touched for row in after.classes], np.bool_),
        fitter.classes(after),
        fitter.support(after.with_only(touched)),
        fitter.roster(after),
        fitter.by_id(after.images, fit.head),
    )
