"""A project's settings, changed all together or not at all."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.actions import moving
from handful.core.actions.contents import Contents
from handful.core.actions.tiling import tiled
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.boxes import WHOLE_PICTURE, Box
from handful.core.common.shifts import checked_shifts
from handful.core.common.snapshots import Accuracy
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.storage.store import Change

LEAST_REGION = 0.02


def checked_settings(
    strictness: float | None, shifts: str | Iterable[str] | None
) -> dict[str, Any]:
    settings = {} if shifts is None else {"shifts": checked_shifts(shifts)}
    if strictness is None:
        return settings
    if not 0 <= strictness <= 1:
        raise HandfulError("The strictness must lie from 0 to 1.")
    return {**settings, "strictness": float(strictness)}


def with_region(spec: BackboneSpec, region: tuple[float, float, float, float]) -> BackboneSpec:
    if not isinstance(spec, CloseSpec):
        raise HandfulError("Only a close look has a region. Set the project's look to close.")
    left, top, right, bottom = region
    if not (
        min(left, top, 1 - right, 1 - bottom) >= 0
        and min(right - left, bottom - top) >= LEAST_REGION
    ):
        raise HandfulError(
            "A region is left, top, right and bottom, as shares of the picture from 0 to 1. It is "
            f"at least {LEAST_REGION} wide and high."
        )
    box = Box(*(round(float(edge), 4) for edge in region))
    return replace(spec, region=None if box == WHOLE_PICTURE else box)


def configure(
    store: Contents,
    settings: dict[str, Any],
    spec: BackboneSpec | None,
    planned: moving.Move | None,
    job: Job,
) -> None:
    store.refuse_changes()
    spec = spec and tiled(store, spec, job, moving.NONE_HELD)
    if spec is not None and (spec.fingerprint, spec.words) != (
        store.spec.fingerprint,
        store.spec.words,
    ):
        move = moving.plan(store, spec, planned, job)
        move.change.settings |= settings
        job.step("Saving")
        store.save(move.change, move.outcome)
    elif settings:
        store.commit(Change(state=store.state, settings=settings))


def accuracies(store: Contents, move: moving.Move) -> tuple[Accuracy | None, Accuracy | None]:
    """As the project is, and as it would be after `move`, on the same pictures."""
    every = np.ones(len(store.state.classes), np.bool_)
    return store.scorecard.tally(every).accuracy(), move.outcome.scorecard.tally(every).accuracy()
