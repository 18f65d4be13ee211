"""A project's settings, changed all together or not at all."""

from typing import Any

import numpy as np

from handful.core.actions import moving
from handful.core.actions.contents import Contents
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.snapshots import Accuracy
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.storage.store import Change


def checked_settings(strictness: float | None) -> dict[str, Any]:
    if strictness is None:
        return {}
    if not 0 <= strictness <= 1:
        raise HandfulError("The strictness must lie from 0 to 1.")
    return {"strictness": float(strictness)}


def configure(
    store: Contents,
    settings: dict[str, Any],
    spec: BackboneSpec | None,
    planned: moving.Move | None,
    job: Job,
) -> None:
    store.refuse_changes()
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
