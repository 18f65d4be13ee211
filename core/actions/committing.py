"""Making a change: work it out on the side, then save it with its head in one transaction."""

from dataclasses import replace

from handful.core.actions import edits, large_heads, teaching
from handful.core.actions.contents import Contents
from handful.core.actions.grouping import with_scenes
from handful.core.actions.losses import losses
from handful.core.actions.naming import read_names
from handful.core.actions.recent_heads import Outcome, same_ingredients
from handful.core.actions.refitting import Fitter
from handful.core.actions.verdicts import still_passing
from handful.core.common.results import Lesson, Loss, TeachReport
from handful.core.errors import HandfulError
from handful.core.jobs import UNWATCHED, Job
from handful.core.storage.database import Unwritable
from handful.core.storage.state import State
from handful.core.storage.store import Change


def learn(
    store: Contents, lesson: Lesson, job: Job, earlier: teaching.Taught | None, *, correcting: bool
) -> TeachReport:
    taught = teaching.rehearse(store, lesson, job, earlier, correcting=correcting)
    if taught.report.created or taught.report.extended:
        _save(store, taught.change, taught.outcome, job)
    return taught.report


def revise(store: Contents, label: str, state: State, job: Job) -> tuple[Loss, ...]:
    """Save an edit of the rows as a step that undo takes back. Returns what it cost."""
    store.refuse_changes()
    if state == store.state:
        return ()
    state = still_passing(store, state)
    if same_ingredients(store.spec, state, store.state):
        store.commit(Change(label, state))
        return ()
    return _refit_and_save(store, Change(label, state), job)


def keep_tests(store: Contents, lesson: Lesson, job: Job) -> None:
    state = edits.with_groups(store.state, lesson.groups, 0, correcting=False)
    if state.images != store.state.images:
        change = Change("Add test images", replace(state, figures=()))
        _refit_and_save(store, teaching.with_content(change, lesson, store), job)


def use_names(store: Contents, job: Job) -> None:
    """Read the names of classes that were taught before the words were downloaded."""
    fitter = Fitter.of(store, Change(state=store.state))
    read_names(fitter, store.state.classes, job, fetch=False)
    if fitter.unsaved.embeddings:
        _refit_and_save(store, fitter.unsaved, job)


def fit_in_full(store: Contents, job: Job) -> bool:
    """As a step that undo takes back. False if the head is a full fit already."""
    store.refuse_changes()
    if not ((fit := store.fit()) and fit.budget and fit.budget.updates):
        return False
    outcome = Fitter.of(store).refit(store.state, job)
    _save(store, Change("Refit", store.state), outcome, job)
    return True


def travel(store: Contents, step: int, job: Job) -> None:
    """Undo with -1, redo with 1. In a small project the same rows give the same head."""
    if (store.undo_label if step < 0 else store.redo_label) is None:
        raise HandfulError(f"There is nothing to {'undo' if step < 0 else 'redo'}.")
    fitter, revision = Fitter.of(store), store.revision + step
    state = _completed(fitter, store.state_at(revision), job)
    outcome = large_heads.as_it_was(fitter, revision, state)
    if outcome is None and same_ingredients(store.spec, state, store.state):
        outcome = Outcome(store.fit(), store.scorecard)
    outcome = outcome or store.recent_heads.find(state) or fitter.refit(state, job)
    _save(store, Change(state=state, revision=revision), outcome, job)


def finish_migration(store: Contents) -> None:
    """Fit the head of a project whose migration dropped it."""
    if store.is_fitted:
        return
    fitter = Fitter.of(store)
    state = _completed(fitter, store.state, UNWATCHED)
    outcome = fitter.refit(state, UNWATCHED)
    try:
        with store.finishing_migration():
            store.save(Change(state=state), outcome)
    except Unwritable as error:
        store.work_on_a_copy(str(error))
        with store.finishing_migration():
            store.save(Change(state=state), outcome)


def _completed(fitter: Fitter, state: State, job: Job) -> State:
    return fitter.with_figures(with_scenes(fitter, state, job), job)


def _refit_and_save(store: Contents, change: Change, job: Job) -> tuple[Loss, ...]:
    assert change.state is not None
    fitter = Fitter.of(store, change)
    read_names(fitter, change.state.classes, job, fetch=False)
    change.state = _completed(fitter, change.state, job)
    outcome = large_heads.after_edit(fitter, change.state, job)
    lost = losses(store, change.state, outcome.scorecard)
    _save(store, change, outcome, job)
    return lost


def _save(store: Contents, change: Change, outcome: Outcome, job: Job) -> None:
    job.step("Saving")
    store.save(change, outcome)
