"""Giving each picture of a project its scene."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import TINY, Floats, Ints
from handful.core.common.processor import quiet_blas
from handful.core.images import prints, scenes
from handful.core.images.prints import Print
from handful.core.jobs import Job
from handful.core.storage.state import ImageRow, State

# In so small a class, each new picture says more of what they share, so all are grouped again.
FEW_PICTURES = 24
# In a class of more pictures than this, a new one is matched with only the nearest scenes.
WELL_STOCKED, NEAREST = 256, 48

_print_of = lru_cache(1024)(prints.print_of)


@quiet_blas
def with_scenes(fitter: Fitter, state: State, job: Job) -> State:
    """Group the images that have no scene yet. A scene's number is the id of its first image."""
    if all(image.scene for image in state.images):
        return state
    members = pictured_by_class(state)
    print_of, seconds, found = printer(fitter), _seconds(fitter, state), dict[int, int]()
    ungrouped = {image.class_id for image in state.images if not image.scene}
    for done, images in enumerate(classes := [members[it] for it in members if it in ungrouped]):
        job.step("Looking for bursts", done, len(classes))
        known = np.array([image.scene for image in images], np.int64) * (len(images) > FEW_PICTURES)
        moments = np.array([seconds.get(image.digest) for image in images], np.float64)
        embeddings = fitter.embeddings(images)
        rows = _worth_matching(embeddings, known, moments)
        firsts = scenes.group_scenes(
            lambda at, images=images, rows=rows: print_of(images[rows[at]]),  # type: ignore[misc]
            embeddings[rows],
            [seconds.get(images[row].digest) for row in rows.tolist()],
            known[rows],
        )
        leaders = _firsts(known)
        leaders[rows] = rows[firsts]
        pairs = zip(images, leaders[leaders].tolist(), strict=True)
        found |= {it.id: images[first].id for it, first in pairs if it.scene != images[first].id}
    numbered = (
        row._replace(scene=found.get(row.id, row.id)) if row.id in found or not row.scene else row
        for row in state.images
    )
    return replace(state, images=tuple(numbered))


def _firsts(known: Ints) -> Ints:
    """The first row of each one's scene."""
    _, firsts, numbers = np.unique(known, return_index=True, return_inverse=True)
    return firsts[numbers]


def _worth_matching(embeddings: Floats, known: Ints, moments: NDArray[np.float64]) -> Ints:
    """The new pictures of a class, and those others that they may be of one scene with."""
    new = np.flatnonzero(known == 0)
    if len(known) <= WELL_STOCKED or len(new) * NEAREST >= len(known):
        return np.arange(len(known))
    lengths = np.sqrt(np.einsum("ij,ij->i", embeddings, embeddings)) + TINY
    chosen = [new]
    for row, cosines in zip(new.tolist(), embeddings[new] @ embeddings.T / lengths, strict=True):
        ranked = np.argsort(-cosines, kind="stable")
        # A long burst would fill the neighbourhood, so the nearest of further scenes come too.
        others = np.sort(np.unique(known[ranked], return_index=True)[1])
        timely = np.flatnonzero(np.abs(moments - moments[row]) <= scenes.BURST_SECONDS)
        chosen += [ranked[: NEAREST // 4], ranked[others[:NEAREST]], timely]
    rows = np.concatenate(chosen)
    return np.union1d(rows, _firsts(known)[rows])


def pictured_by_class(state: State) -> dict[int, list[ImageRow]]:
    members = defaultdict(list)
    for image in state.images:
        if image.source:
            members[image.class_id].append(image)
    return members


def printer(fitter: Fitter) -> Callable[[ImageRow], Print]:
    return lambda image: _print_of(_thumbnail(fitter, image))


def _thumbnail(fitter: Fitter, image: ImageRow) -> bytes:
    unsaved = fitter.unsaved.pictures.get(image.digest)
    return unsaved.thumbnail if unsaved else fitter.store.thumbnail(image.digest)


def in_seconds(moment: datetime | None) -> float | None:
    return None if moment is None else (moment - datetime.min).total_seconds()


def _seconds(fitter: Fitter, state: State) -> dict[bytes, float | None]:
    """Capture times. One that two classes share was not set by a camera."""
    taken = fitter.store.capture_times()
    taken |= {key: one.taken for key, one in fitter.unsaved.pictures.items() if one.taken}
    claims = {(taken[row.digest], row.class_id) for row in state.images if row.digest in taken}
    classes = Counter(moment for moment, _ in claims)
    return {
        digest: in_seconds(datetime.fromisoformat(moment))
        for digest, moment in taken.items()
        if classes[moment] == 1
    }
