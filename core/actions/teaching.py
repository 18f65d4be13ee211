"""Working out what a lesson would do to a project, without saving it."""

from dataclasses import dataclass, replace

from handful.core.actions import edits, large_heads
from handful.core.actions.advice import advise
from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import keyed
from handful.core.actions.grouping import with_scenes
from handful.core.actions.lessons import nothing_readable, packed_background
from handful.core.actions.losses import losses
from handful.core.actions.naming import read_names
from handful.core.actions.recent_heads import Outcome, same_ingredients
from handful.core.actions.refitting import Fitter, figures_of
from handful.core.actions.verdicts import still_passing
from handful.core.common.names import name_key
from handful.core.common.results import Group, Lesson, Skipped, TeachReport
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.storage import record
from handful.core.storage.state import Role, State, difference
from handful.core.storage.store import Change, Picture
from handful.core.storage.vectors import VectorKey


@dataclass(frozen=True)
class Taught:
    change: Change
    outcome: Outcome
    report: TeachReport
    stamp: int  # of the project that it was worked out for

    def fits(self, change: Change, store: Contents) -> bool:
        """Whether `change` would give this very head."""
        assert self.change.state is not None and change.state is not None
        return (
            self.stamp == store.stamp
            and same_ingredients(store.spec, self.change.state, change.state)
            and self.change.embeddings.items() >= change.embeddings.items()
        )


def with_content(change: Change, lesson: Lesson, store: Contents) -> Change:
    """Add the lesson's embeddings and pictures, as far as the change's new rows need them."""
    assert change.state is not None
    if lesson.backbone not in ("", store.spec.fingerprint):
        raise HandfulError("The backbone has changed since those images were read. Add them again.")
    needed = {image.digest for image in change.state.images if image.id >= store.state.next_id}
    shots = [s for group in lesson.groups for s in group.shots + group.tests if s.digest in needed]
    embeddings: dict[VectorKey, bytes] = {}
    for shot in shots:
        embeddings |= keyed(store.spec, shot.digest, shot)
    # An embedding that is stored stays as it is, or undo would not give back the same head.
    stored = store.vectors(embeddings)
    return replace(
        change,
        embeddings={key: vector for key, vector in embeddings.items() if key not in stored},
        pictures={
            shot.digest: Picture(
                shot.thumbnail, shot.picture, shot.taken.isoformat() if shot.taken else None
            )
            for shot in shots
            if shot.picture
        },
    )


def rehearse(
    store: Contents, lesson: Lesson, job: Job, earlier: Taught | None, *, correcting: bool
) -> Taught:
    """An `earlier` rehearsal of the same pictures saves fitting the head again."""
    before = store.state
    if not any(group.shots or group.by_name for group in lesson.groups):
        raise nothing_readable(lesson)
    lesson = replace(lesson, groups=tuple(_under_its_class(one, before) for one in lesson.groups))
    last = max(before.sessions, default=0)
    making = (group for group in lesson.groups if group.shots or group.by_name)
    all_known = all(name_key(group.name) in before.by_key for group in making)
    session = last if correcting and all_known else last + 1
    after = edits.with_groups(before, lesson.groups, session, correcting=correcting)
    # A second class taught in the ordinary way may as well be a second species as a defect.
    if correcting or record.has_begun(store):
        after = still_passing(store, after)
    if session > last and before.classes:
        closed = tuple(row for row in before.figures if row.id < last)
        after = replace(after, figures=(*closed, figures_of(before, store.scorecard, last)))

    change = with_content(Change(state=after), lesson, store)
    read_names(Fitter.of(store, change), after.classes, job, fetch=not all_known)
    if store.array("background") is None:  # so that making an empty project needs no backbone
        change.arrays["background"] = packed_background(store.backbone(job), job)
    fitter = Fitter.of(store, change)
    change.state = after = with_scenes(fitter, after, job)

    gone, come = difference(before.images, after.images)
    was = {image.id: image._replace(scene=0) for image in gone}
    added = [image for image in come if image.id not in was]
    touched = {image.class_id for image in come if was.get(image.id) != image._replace(scene=0)}
    if fitter.finds_objects:  # a class's last box in a picture may have been taken away
        touched |= {was[number].class_id for number in was.keys() - {image.id for image in come}}
    touched |= {row.id for row in difference(before.classes, after.classes)[1]}
    created = tuple(row.name for row in after.classes if row.id not in before.places)
    extended = tuple(row.name for row in before.classes if row.id in touched)
    names = created + extended
    verb = "Correct" if correcting else "Teach"
    change.label = f"{verb} {names[0]}" if len(names) == 1 else f"{verb} {len(names)} classes"

    only_adds_classes = not extended and all(image.role == Role.HELD_OUT for image in gone)
    previous = store.head() if fitter.method.cumulative and only_adds_classes else None
    outcome = None
    if earlier and earlier.fits(change, store):
        outcome, change.embeddings = earlier.outcome, earlier.change.embeddings
    outcome = outcome or large_heads.after_edit(fitter, after, job, previous)
    report = TeachReport(
        session=session if added or created else last,
        created=created,
        extended=extended,
        examples=sum(image.role != Role.HELD_OUT for image in added),
        losses=losses(store, after, outcome.scorecard),
        advice=() if fitter.finds_objects else advise(lesson, fitter, after, outcome),
        skipped=lesson.skipped + homeless_tests(lesson, after),
    )
    return Taught(change, outcome, report, store.stamp)


def _under_its_class(group: Group, state: State) -> Group:
    return replace(group, name=row.name) if (row := state.matching(group.name)) else group


def homeless_tests(lesson: Lesson, state: State) -> tuple[Skipped, ...]:
    return tuple(
        Skipped(shot.source, f"It is a test image of '{group.name}', which has no examples.")
        for group in lesson.groups
        if name_key(group.name) not in state.by_key
        for shot in group.tests
    )
