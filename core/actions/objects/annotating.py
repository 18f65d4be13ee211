"""A person's boxes, on their way into a project and out of it, and proposals for more."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from handful.core.actions import edits, teaching
from handful.core.actions.contents import Contents
from handful.core.actions.examples import pictured_example
from handful.core.actions.lessons import nothing_readable, packed_background, read_lesson
from handful.core.actions.objects.detector import Detector
from handful.core.actions.objects.refitting import ObjectsFit
from handful.core.actions.objects.taught import boxes_of
from handful.core.actions.refitting import Fitter
from handful.core.backbones.embedding_cache import cache_file
from handful.core.backbones.objects.backbone import ObjectsBackbone
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.common.answers import Region
from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation, Named, refuse_crowd
from handful.core.common.names import loose_key
from handful.core.common.processor import quiet_blas
from handful.core.common.pyramids import PATCH_SIDE
from handful.core.common.results import Group, Lesson, Shot
from handful.core.errors import HandfulError
from handful.core.images.decoding import decode
from handful.core.images.finding import ClassFolder, find_images
from handful.core.images.sources import ImageLike, Source
from handful.core.images.sources import digest as digest_of
from handful.core.jobs import Job
from handful.core.learning.objects import training
from handful.core.learning.objects.fitting import with_heads
from handful.core.learning.objects.look import ObjectLook
from handful.core.storage.store import Change

# A picture's file or pixels, or the id of one of its examples in the project.
Subject = Source | int


def subject_of(picture: "ImageLike | int", job: Job) -> Subject:
    if isinstance(picture, int):
        return picture
    if len(sources := find_images([picture], job)) != 1:
        raise HandfulError(f"{picture} is not a single image. Choose one.")
    return sources[0]


def lesson_of(store: Contents, annotations: Mapping[Subject, Annotation], job: Job) -> Lesson:
    """One in which each annotation takes the place of all that is known of its picture."""
    if not isinstance(store.spec, ObjectsSpec):
        raise HandfulError(
            "This project gives a picture one class. Make one with the look 'objects'."
        )
    files = {it: one for it, one in annotations.items() if isinstance(it, Source)}
    marks = {it.path: tuple(box for _, box in one.objects) for it, one in files.items()}
    read = read_lesson(store.backbone(job), [ClassFolder("", tuple(files), (), marks)], job)
    by_path = {shot.source: shot for shot in read.groups[0].shots}
    named = [name for one in annotations.values() for name, _ in one.objects]
    spellings: dict[str, str] = {}
    groups = defaultdict[str, list[Shot]](list)
    for subject, one in annotations.items():
        shot = by_path.get(subject.path) if isinstance(subject, Source) else _kept(store, subject)
        if shot is None:
            continue
        boxes = defaultdict[str, list[Box]](list)
        for name, box in one.objects:
            boxes[spellings.setdefault(loose_key(name), name)].append(box)
        refuse_crowd(shot.source, len(one.objects))
        if not (boxes or one.complete or one.rejected):
            raise HandfulError("Box at least one object, or say that the picture is complete.")
        for at, (name, own) in enumerate(boxes.items() or [(_home(store, shot, named), [])]):
            said = replace(shot, boxes=tuple(own), complete=one.complete, replaces=True)
            groups[name].append(replace(said, rejected=() if at else one.rejected))
    return replace(read, groups=tuple(Group(name, tuple(it), ()) for name, it in groups.items()))


def annotation_of(store: Contents, subject: Subject) -> Annotation | None:
    state = store.state
    digest = (
        digest_of(subject.read())
        if isinstance(subject, Source)
        else pictured_example(store, subject).digest
    )
    if not (rows := [row for row in state.learned if row.digest == digest]):
        return None
    names = {row.id: row.name for row in state.classes}
    return Annotation(
        tuple(Named(names[row.class_id], box) for row in rows for box in boxes_of(row)),
        tuple(box for row in rows for box in row.rejected),
        any(row.complete for row in rows),
    )


@quiet_blas
def proposals(store: Contents, subject: Subject, given: Annotation, job: Job) -> tuple[Region, ...]:
    """The picture's other objects, as a quick fit on its boxes so far finds them."""
    lesson = lesson_of(store, {subject: replace(given, complete=False)}, job)
    if not lesson.groups:
        raise nothing_readable(lesson)
    shot, session = lesson.groups[0].shots[0], max(store.state.sessions, default=0)
    state = edits.with_groups(store.state, lesson.groups, session, correcting=True)
    change, backbone = (
        teaching.with_content(Change(state=state), lesson, store),
        store.backbone(job),
    )
    assert isinstance(backbone, ObjectsBackbone)
    if store.array("background") is None:
        change.arrays["background"] = packed_background(backbone, job)
    work, old = ObjectsFit(Fitter.of(store, change), state, job), store.detector()
    if old and set(work.sides) <= set(old.sides):
        finder = work.moved(old.finder, {shot.digest})
    else:
        finder = training.train(
            [replace(it, fair=False) for it in work.lessons], work.sides, job
        ).finder
    none = np.zeros(0, np.float32)
    head, look = with_heads(
        ObjectLook(finder, None, np.zeros(0), none), work.namers(crops=False), job
    )
    copy = shot.picture or store.picture(shot.digest)
    image = decode(copy, finder.sides[-1] * PATCH_SIDE)
    pyramid = backbone.pyramid(
        shot.digest, lambda: image, finder.sides, cache_file(), alone=True, job=job
    )
    detector = Detector(head, replace(look, most_crops=0), finder, state)
    found = detector(shot.digest, pyramid, lambda boxes: boxes)
    # So few boxes can't say what is unknown, and the user will look at each.
    found = replace(found, familiarity=np.ones_like(found.familiarity))
    regions = found.regions({row.id: row.name for row in state.classes}, store.strictness)
    return regions[len(detector.taught[shot.digest].boxes) :]


def _kept(store: Contents, number: int) -> Shot:
    """The project has its picture and its embedding already."""
    row = pictured_example(store, number)
    return Shot(row.source, row.digest, Fitter.of(store).embeddings([row])[0], b"", b"")


def _home(store: Contents, shot: Shot, named: list[str]) -> str:
    """A picture of no object is kept with some class, as what that class is not."""
    state = store.state
    own = (
        state.classes[state.places[it.class_id]] for it in state.learned if it.digest == shot.digest
    )
    if (name := next(iter([row.name for row in (*own, *state.classes)] + named), None)) is None:
        raise HandfulError("Box at least one object first.")
    return name
