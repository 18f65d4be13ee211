"""Making project files and base models, and moving a project to another backbone."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from handful.core.actions import edits
from handful.core.actions.lessons import nothing_readable, read_lesson
from handful.core.actions.refitting import CARRIED, Fitter
from handful.core.actions.teaching import with_content
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.background import background_of
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Floats, pack_vectors, unpack_vectors
from handful.core.common.child import run_in_child
from handful.core.common.files import written_whole
from handful.core.common.results import Lesson
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.learning import packing
from handful.core.learning.founding import fit_foundation
from handful.core.learning.linear import Linear
from handful.core.learning.method import METHODS, Method
from handful.core.learning.spaces import Foundation
from handful.core.storage.bases import SUFFIX, is_base_model
from handful.core.storage.database import plain_failures
from handful.core.storage.state import Role, State
from handful.core.storage.store import Change, Store

FEWEST_FOUNDERS = 8  # images in a class that the foundation learns from
FEWEST_FOUNDING_CLASSES = 3


def refuse_existing(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise HandfulError(f"{path} exists already, and is left as it is. Choose another name.")


def export_target(path: str | os.PathLike[str], suffix: str) -> Path:
    """An export may replace an earlier export, but never a project or a picture."""
    path = Path(path).expanduser()
    if path.suffix.lower() != suffix or (suffix == SUFFIX and not is_base_model(path)):
        refuse_existing(path)
    return path


@contextmanager
def new_file(
    path: Path, spec: BackboneSpec, method: Method, credit: str, *, is_base_model: bool
) -> Iterator[Store]:
    """A store to fill. It appears at `path` whole, or not at all."""
    with (
        written_whole(path) as scratch,
        plain_failures(path),
    ):
        scratch.touch()  # so that a missing or closed folder is reported under the user's path
        with closing(Store.create(scratch, path, spec, method, credit, is_base_model)) as store:
            yield store
        if not is_base_model:
            refuse_existing(path)


def copy_as_base(
    source: Store, path: Path, method: Method | None, job: Job, *, is_base_model: bool
) -> None:
    """Put all that `source` knows into session 0 of a new file, without pictures or paths."""
    method = method or source.method
    with new_file(path, source.spec, method, source.credit, is_base_model=is_base_model) as target:
        _fill_from(source, target, job)


def _fill_from(source: Store, target: Store, job: Job) -> None:
    if not source.state.classes:
        raise HandfulError(f"{source.path.name} has no classes to make a base of. Teach it first.")
    if target.method not in (source.method, METHODS["cosine"]):
        raise HandfulError(
            f"That base model uses the method '{source.method.name}', and has no pictures "
            f"to learn '{target.method.name}' from. Build the base from its folder of images."
        )
    old, fitter = source.state, Fitter.of(source)
    means = fitter.knowledge(old).founder_means
    founders: dict[int, list[bytes]] = {row.id: [row.carried_digests] for row in old.classes}
    for image in old.having(Role.FOUNDER):
        founders[image.class_id].append(image.digest)
    classes = []
    for row, mean in zip(old.classes, means, strict=True):
        digests = b"".join(founders[row.id])
        carried = mean.astype(CARRIED).tobytes() if digests else b""
        classes.append(row._replace(session=0, carried_mean=carried, carried_digests=digests))
    images = [row._replace(session=0, source="") for row in old.images if row.role != Role.FOUNDER]
    state = State(tuple(classes), tuple(images), (), old.next_id)

    arrays = {name: source.array(name) for name in ("weights", "background")}
    head = source.head()
    if target.method == source.method:
        arrays |= {name: source.array(name) for name in ("foundation", "head", "scorecard")}
    else:
        refit = replace(fitter, method=target.method, foundation=Foundation()).refit(state, job)
        arrays |= packing.pack_fit(*refit.outcome)
        head = refit.head
    embeddings = {image.digest: source.embeddings([image.digest], {}) for image in images}
    settings = {"strictness": source.strictness}
    target.commit(
        Change(state=state, settings=settings, arrays=arrays, embeddings=embeddings), head
    )


def found(
    store: Store, backbone: Backbone, lesson: Lesson, projection: Floats | None, job: Job
) -> None:
    """Make `lesson` session 0 of an empty store."""
    if not any(group.shots for group in lesson.groups):
        raise nothing_readable(lesson)
    state = _with_founders(edits.with_groups(State(), lesson.groups, 0, correcting=False))
    change = with_content(Change(state=state), lesson, store)
    _fit_afresh(store, change, backbone, projection, job)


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


def reembed(store: Store, backbone: Backbone, job: Job) -> None:
    """Move to `backbone`, by embedding the stored pictures again."""
    sources = tuple(Source(digest.hex(), store.picture(digest)) for digest in store.pictured())
    lesson = read_lesson(backbone, [ClassFolder("", sources)], job, pictures=False)
    if lesson.skipped:
        raise HandfulError(f"A stored picture could not be read. {lesson.skipped[0].reason}")
    change = Change(
        state=store.state,
        settings={"backbone": backbone.spec.to_record()},
        arrays={"weights": None},
        embeddings={
            bytes.fromhex(shot.source): pack_vectors(shot.embedding)
            for shot in lesson.groups[0].shots
        },
    )
    _fit_afresh(store, change, backbone, None, job)


def refuse_other_backbone(spec: BackboneSpec) -> NoReturn:
    raise HandfulError(
        f"The base model was built on {spec.title}, and has no pictures for another backbone to "
        "look at. Make a new project with that backbone, empty or from a folder of images."
    )


def _fit_afresh(
    store: Store, change: Change, backbone: Backbone, projection: Floats | None, job: Job
) -> None:
    """Fit the foundation, every session's figures and the head, and commit them with `change`."""
    assert change.state is not None
    background = pack_vectors(background_of(backbone, job))
    foundation = Foundation(projection=Linear(projection))
    fitter = Fitter(
        store,
        store.method,
        foundation,
        unpack_vectors(background, backbone.spec.width),
        change.embeddings,
    )
    if founders := change.state.having(Role.FOUNDER):
        embeddings, places = fitter.labelled(change.state, founders)
        arguments = (
            store.method,
            embeddings,
            np.unique(places, return_inverse=True)[1],
            0,
            projection,
        )
        if "torch" in sys.modules:
            foundation = fit_foundation(*arguments, job)
        else:  # importing torch here would stall the window, and its memory would stay
            foundation = run_in_child(
                fit_foundation, *arguments, stage="Learning the base", job=job
            )
        fitter = replace(fitter, foundation=foundation)
    change.state = fitter.with_figures_redone(change.state, job)
    refit = fitter.refit(change.state, job)
    change.arrays |= packing.pack_fit(*refit.outcome)
    change.arrays |= {"foundation": packing.pack_foundation(foundation), "background": background}
    job.step("Saving")
    store.commit(change, refit.head)
