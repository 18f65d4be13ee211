"""Making a folder of classes the base of a new project."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.actions import edits
from handful.core.actions.contents import Contents
from handful.core.actions.grouping import with_scenes
from handful.core.actions.lessons import nothing_readable, packed_background
from handful.core.actions.naming import read_names
from handful.core.actions.recent_heads import Outcome
from handful.core.actions.refitting import Fitter
from handful.core.actions.teaching import with_content
from handful.core.backbones.backbone import Backbone
from handful.core.common.arrays import Floats, unpack_vectors
from handful.core.common.child import run_in_child
from handful.core.common.results import Lesson
from handful.core.jobs import Job
from handful.core.learning import packing
from handful.core.learning.base_layers import fit_base, untrained
from handful.core.storage.state import Role, State
from handful.core.storage.store import Change

FEWEST_FOUNDERS = 8  # images in a class that the base layers learn from
LARGE_CLASS = 15  # from this many scenes, a class can keep some from those layers
MOST_SPARED = 25
FEWEST_FOUNDING_CLASSES = 3


def found(store: Contents, lesson: Lesson, projection: Floats | None, job: Job) -> None:
    """Make `lesson` session 0 of an empty store."""
    if not any(group.shots for group in lesson.groups):
        raise nothing_readable(lesson)
    state = edits.with_groups(State(), lesson.groups, 0, correcting=False)
    change = with_content(Change(state=state), lesson, store)
    fitter = fresh_fitter(store, change, store.backbone(job), projection, job)
    read_names(fitter, state.classes, job, fetch=True)
    state = with_scenes(fitter, state, job)
    outcome = fit_afresh(
        fitter, _with_founders(state) if fitter.has_base_layers else state, projection, job
    )
    job.step("Saving")
    store.save(change, outcome)


def _with_founders(state: State) -> State:
    """Leaving a base example out would be no test, since the base layers have seen it.

    So in a class without test pictures a fifth of the scenes stay shots, and score it.
    """
    tested, founding = {image.class_id for image in state.having(Role.HELD_OUT)}, []
    members = defaultdict(list)
    # Digests put them in an order that owes nothing to their names.
    for image in sorted(state.learned, key=lambda image: image.digest):
        members[image.class_id].append(image)
    for class_id, images in members.items():
        scenes = list(dict.fromkeys(image.scene for image in images))
        if class_id in tested and len(images) >= FEWEST_FOUNDERS:
            founding.append(images)
        elif len(scenes) >= LARGE_CLASS:
            spared = scenes[: min(len(scenes) // 5, MOST_SPARED)]
            founding.append([image for image in images if image.scene not in spared])
    if len(founding) < FEWEST_FOUNDING_CLASSES:
        return state
    ids = {image.id for images in founding for image in images}
    rows = (row._replace(role=Role.FOUNDER) if row.id in ids else row for row in state.images)
    return replace(state, images=tuple(rows))


def fresh_fitter(
    store: Contents, change: Change, backbone: Backbone, projection: Floats | None, job: Job
) -> Fitter:
    """One for `backbone` that has learned nothing yet. Its background joins `change`."""
    change.arrays["background"] = packed = packed_background(backbone, job)
    background = unpack_vectors(packed, backbone.spec.width)
    return Fitter(store, backbone.spec, store.method, untrained(projection), background, change)


def fit_afresh(fitter: Fitter, state: State, projection: Floats | None, job: Job) -> Outcome:
    """Fit the base layers, every session's figures and the head, into the fitter's change."""
    if founders := fitter.founders(state):
        embeddings, places = fitter.labelled(state, founders)
        labels = np.unique(places, return_inverse=True)[1]
        # Its large decompositions would hold the interpreter's lock, and could not be cancelled.
        base = run_in_child(
            partial(fit_base, widths=fitter.spec.widths),
            *(fitter.method, embeddings, labels, 0, projection),
            stage="Learning the base",
            job=job,
        )
        fitter = replace(fitter, base=base)
    fitter.unsaved.arrays["foundation"] = packing.pack_base(fitter.base)
    fitter.unsaved.state = state = fitter.with_figures(replace(state, figures=()), job)
    return fitter.refit(state, job)
