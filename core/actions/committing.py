"""Making a change: work it out on the side, then save it with its head in one transaction."""

from dataclasses import replace

from handful.core.actions import edits, teaching
from handful.core.actions.refitting import Fitter, Outcome
from handful.core.common.arrays import pack_vectors
from handful.core.common.results import Lesson, TeachReport
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.learning import packing
from handful.core.storage.state import State
from handful.core.storage.store import Change, Store


def learn(
    fitter: Fitter, lesson: Lesson, job: Job, earlier: teaching.Taught | None, *, correcting: bool
) -> TeachReport:
    taught = teaching.rehearse(fitter, lesson, job, earlier, correcting=correcting)
    if taught.report.created or taught.report.extended:
        taught.change.arrays["background"] = pack_vectors(fitter.background)
        _save(fitter.store, taught.change, taught.refit.outcome, job)
    return taught.report


def rename(store: Store, name: str, new_name: str) -> None:
    if (state := edits.renamed(store.state, name, new_name)) != store.state:
        store.commit(Change(f"Rename {store.state.named(name).name}", state))


def delete(store: Store, name: str, job: Job) -> None:
    row = store.state.named(name)
    revise(store, f"Delete {row.name}", store.state.without_classes({row.id}), job)


def remove_examples(store: Store, ids: set[int], job: Job) -> None:
    if ids:
        label = "Remove an example" if len(ids) == 1 else f"Remove {len(ids)} examples"
        revise(store, label, edits.without_images(store.state, ids), job)


def keep_tests(store: Store, lesson: Lesson, job: Job) -> None:
    state = edits.with_groups(store.state, lesson.groups, 0, correcting=False)
    if state.images != store.state.images:
        change = teaching.with_content(Change("Add test images", state), lesson, store)
        fitter = replace(Fitter.of(store), unsaved=change.embeddings)
        change.state = fitter.with_figures_redone(state, job)
        _save(store, change, fitter.refit(state, job).outcome, job)


def travel(store: Store, step: int, job: Job) -> None:
    """Undo with -1, redo with 1. The same rows give the same head, so the file keeps one."""
    if (store.undo_label if step < 0 else store.redo_label) is None:
        raise HandfulError(f"There is nothing to {'undo' if step < 0 else 'redo'}.")
    state = store.state_at(store.revision + step)
    change = Change(state=state, revision=store.revision + step)
    outcome = store.recent_heads.find(state) or Fitter.of(store).refit(state, job).outcome
    _save(store, change, outcome, job)


def revise(store: Store, label: str, state: State, job: Job) -> None:
    _save(store, Change(label, state), Fitter.of(store).refit(state, job).outcome, job)


def _save(store: Store, change: Change, outcome: Outcome, job: Job) -> None:
    head, scorecard = outcome
    job.step("Saving")
    change.arrays |= packing.pack_fit(head, scorecard)
    store.commit(change, head)
