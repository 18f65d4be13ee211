"""Making a folder of classes the base of a new project."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.actions import edits
from handful.core.actions.contents import Contents
from handful.core.actions.grouping import with_scenes
from handful.core.actions.lessons import nothing_readable, packed_background
from handful.core.actions.naming import read_names
from handful.core.actions.refitting import Fitter, Refit
from handful.core.actions.teaching import with_content
from handful.core.backbones.backbone import Backbone
from handful.core.common.arrays import Floats, unpack_vectors
from handful.core.common.child import run_in_child
from handful.core.common.results import Lesson
from handful.core.jobs import Job
from handful.core.learning import packing
from handful.core.learning.founding import fit_foundation
from handful.core.learning.spaces import Foundation
from handful.core.storage.state import Role, State
from handful.core.storage.store import Change

FEWEST_FOUNDERS = 8  # images in a class that the foundation learns from
FEWEST_FOUNDING_CLASSES = 3


def found(store: Contents, lesson: Lesson, projection: Floats | None, job: Job) -> None:
    """Make `lesson` session 0 of an empty store."""
    if not any(group.shots for group in lesson.groups):
        raise nothing_readable(lesson)
    state = edits.with_groups(State(), lesson.groups, 0, correcting=False)
    change = with_content(Change(state=state), lesson, store)
    fitter = fresh_fitter(store, change, store.backbone(job), projection, job)
    read_names(fitter, state.classes, job, fetch=True)
    state = edits.with_tests_set_aside(with_scenes(fitter, state, job), State())
    refit = fit_afresh(fitter, state if fitter.close else _with_founders(state), projection, job)
    job.step("Saving")
    store.save(change, refit.outcome)


def _with_founders(state: State) -> State:
    """Only classes with held-out images may found: leaving a founder out would be no test."""
    sizes = Counter(image.class_id for image in state.learned)
    scored = {image.class_id for image in state.having(Role.HELD_OUT)}
    founding = {class_id for class_id in scored if sizes[class_id] >= FEWEST_FOUNDERS}
    if len(founding) < FEWEST_FOUNDING_CLASSES:
        return state
    images = (
        row._replace(role=Role.FOUNDER)
        if row.role == Role.SHOT and row.class_id in founding
        else row
        for row in state.images
    )
    return replace(state, images=tuple(images))


def fresh_fitter(
    store: Contents, change: Change, backbone: Backbone, projection: Floats | None, job: Job
) -> Fitter:
    """One for `backbone` that has learned nothing yet. Its background joins `change`."""
    change.arrays["background"] = packed = packed_background(backbone, job)
    background = unpack_vectors(packed, backbone.spec.width)
    foundation = Foundation.untrained(projection)
    return Fitter(store, backbone.spec, store.method, foundation, background, change)


def fit_afresh(fitter: Fitter, state: State, projection: Floats | None, job: Job) -> Refit:
    """Fit the foundation, every session's figures and the head, into the fitter's change."""
    if founders := fitter.founders(state):
        embeddings, places = fitter.labelled(state, founders)
        labels = np.unique(places, return_inverse=True)[1]
        # Its large decompositions would hold the interpreter's lock, and could not be cancelled.
        foundation = run_in_child(
            partial(fit_foundation, widths=fitter.spec.widths),
            *(fitter.method, embeddings, labels, 0, projection),
            stage="Learning the base",
            job=job,
        )
        fitter = replace(fitter, foundation=foundation)
    fitter.unsaved.arrays["foundation"] = packing.pack_foundation(fitter.foundation)
    fitter.unsaved.state = state = fitter.with_figures(replace(state, figures=()), job)
    return fitter.refit(state, job)
