"""Working out what a lesson would do to a project, without saving it."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.actions import edits
from handful.core.actions.advice import advise
from handful.core.actions.lessons import nothing_readable
from handful.core.actions.refitting import Fitter, Refit, figures_of
from handful.core.common.arrays import pack_vectors
from handful.core.common.names import name_key
from handful.core.common.results import Lesson, Loss, Skipped, TeachReport
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.storage.state import Role, State
from handful.core.storage.store import Change, Store


@dataclass(frozen=True)
class Taught:
    change: Change
    refit: Refit
    report: TeachReport
    stamp: int  # of the project that it was worked out for

    def fits(self, change: Change, store: Store) -> bool:
        """Whether `change` would give this very head. Names have no part in it."""
        assert self.change.state is not None and change.state is not None
        return (
            self.stamp == store.stamp
            and self.change.state.images == change.state.images
            and self.change.embeddings == change.embeddings
        )


def with_content(change: Change, lesson: Lesson, store: Store) -> Change:
    """Add the lesson's embeddings and pictures, as far as the change's new rows need them."""
    assert change.state is not None
    if lesson.backbone not in ("", store.spec.fingerprint):
        raise HandfulError("The backbone has changed since those images were read. Add them again.")
    needed = {image.digest for image in change.state.images if image.id >= store.state.next_id}
    shots = [s for group in lesson.groups for s in group.shots + group.tests if s.digest in needed]
    # An embedding that is stored stays as it is, or undo would not give back the same head.
    stored = store.embedded({shot.digest for shot in shots})
    return replace(
        change,
        embeddings={
            shot.digest: pack_vectors(shot.embedding) for shot in shots if shot.digest not in stored
        },
        pictures={shot.digest: (shot.thumbnail, shot.picture) for shot in shots if shot.picture},
    )


def rehearse(
    fitter: Fitter, lesson: Lesson, job: Job, earlier: Taught | None, *, correcting: bool
) -> Taught:
    """An `earlier` rehearsal of the same pictures saves fitting the head again."""
    store, before = fitter.store, fitter.store.state
    if not any(group.shots for group in lesson.groups):
        raise nothing_readable(lesson)
    last = max(before.sessions, default=0)
    all_known = all(name_key(group.name) in before.by_key for group in lesson.groups)
    session = last if correcting and all_known else last + 1
    after = edits.with_groups(before, lesson.groups, session, correcting=correcting)
    if session > last and before.classes:
        closed = tuple(row for row in before.figures if row.id < last)
        after = replace(after, figures=(*closed, figures_of(before, store.scorecard, last)))

    added = [image for image in after.images if image.id >= before.next_id]
    touched = {image.class_id for image in added}
    created = tuple(row.name for row in after.classes if row.id not in before.places)
    extended = tuple(row.name for row in before.classes if row.id in touched)
    names = created + extended
    verb = "Correct" if correcting else "Teach"
    label = f"{verb} {names[0]}" if len(names) == 1 else f"{verb} {len(names)} classes"
    change = with_content(Change(label, after), lesson, store)

    fitter = replace(fitter, unsaved=change.embeddings)
    only_adds_classes = not extended and set(before.learned) <= set(after.learned)
    previous = store.head() if fitter.method.cumulative and only_adds_classes else None
    refit = earlier.refit if earlier and earlier.fits(change, store) else None
    refit = refit or fitter.refit(after, job, previous)
    assert refit.fit is not None
    report = TeachReport(
        session=session if added else last,
        created=created,
        extended=extended,
        examples=sum(image.role != Role.HELD_OUT for image in added),
        losses=_losses(store, after, refit),
        advice=advise(lesson, fitter, after, refit.fit),
        skipped=lesson.skipped + homeless_tests(lesson, after),
    )
    return Taught(change, refit, report, store.stamp)


def homeless_tests(lesson: Lesson, state: State) -> tuple[Skipped, ...]:
    return tuple(
        Skipped(shot.source, f"It is a test image of '{group.name}', which has no examples.")
        for group in lesson.groups
        if name_key(group.name) not in state.by_key
        for shot in group.tests
    )


def _losses(store: Store, after: State, refit: Refit) -> tuple[Loss, ...]:
    """Older classes that got fewer of the same images right; the greatest loss first."""
    old = store.scorecard.tallies
    new = refit.scorecard.tallies[[after.places[row.id] for row in store.state.classes]]
    lost = np.flatnonzero((new[:, 1] == old[:, 1]) & (new[:, 0] < old[:, 0]))
    losses = []
    for place in lost.tolist():
        (was, images, _), now = old[place].tolist(), int(new[place, 0])
        losses.append(Loss(store.state.classes[place].name, was / images, now / images, images))
    return tuple(sorted(losses, key=lambda loss: loss.after - loss.before))
