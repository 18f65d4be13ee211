"""One session: from what is known to a calibrated head."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Bools, Floats
from handful.core.common.processor import cores, quiet_blas
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.calibration import calibrate
from handful.core.learning.folds import folds
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.linear import Linear
from handful.core.learning.method import Method
from handful.core.learning.projection import fine_tune
from handful.core.learning.spaces import Foundation, SessionLayers, projection_input
from handful.core.learning.trials import Trials
from handful.core.learning.whitening import fewest_residuals, session_whitening

CHECKING = "Checking the new head"
MOST_FOLDS_AT_ONCE = 5  # each holds copies of the shots
BASE_WEIGHT = 0.3  # of a founder against a shot, in the whitening
MOST_IMAGES_PER_DIMENSION = 2  # so that even a huge base can adapt to another domain


@dataclass(frozen=True, eq=False)
class Fit:
    head: Head
    trials: Trials


def fit_head(
    method: Method,
    foundation: Foundation,
    knowledge: Knowledge,
    job: Job = UNWATCHED,
    previous: Head | None = None,
) -> Fit:
    """The result depends on `knowledge` alone, not on the edits that led to it.

    `previous`, the head before the newest session, saves a cumulative method replaying them all.
    """
    # Replaying every session for every fold would take minutes, so those trials go untuned.
    trial_method = replace(method, tuning_steps=0) if method.cumulative else method
    unreported = replace(job, on_progress=None)
    # A core for each fold, since threads within one product mostly wait for each other.
    with quiet_blas, ThreadPoolExecutor(min(cores(), MOST_FOLDS_AT_ONCE), "folds") as pool:
        moved = knowledge.through(foundation)
        checks = [
            pool.submit(_leave_out, trial_method, foundation, moved, *fold, unreported)
            for fold in folds(knowledge)
        ]
        layers = fit_layers(method, foundation, moved, job, previous)
        parts = [Trials.none(knowledge.classes)]
        for done, check in enumerate(checks):
            job.step(CHECKING, done, len(checks))
            parts.append(check.result())
        trials = Trials.joined(parts)
        return Fit(calibrate(foundation, layers, knowledge, trials), trials)


def fit_untried(method: Method, foundation: Foundation, knowledge: Knowledge, job: Job) -> Head:
    """Quick, and good for its prototypes only: no trial has set its weights or confidence."""
    layers = fit_layers(method, foundation, knowledge.through(foundation), job)
    return calibrate(foundation, layers, knowledge, Trials.none(knowledge.classes))


def fit_layers(
    method: Method, foundation: Foundation, moved: Knowledge, job: Job, previous: Head | None = None
) -> SessionLayers:
    """`moved` is knowledge that has been through the foundation."""
    start = foundation.projection
    if method.cumulative and previous is not None:
        start = previous.layers.projection
    elif method.cumulative:
        for session in np.unique(moved.sessions)[:-1]:
            start = _fit_layers(method, foundation, moved.until(session), start, job)[0].projection
    return _fit_layers(method, foundation, moved, start, job)[0]


def _fit_layers(
    method: Method, foundation: Foundation, known: Knowledge, start: Linear, job: Job
) -> tuple[SessionLayers, Floats]:
    """The layers and class means, for knowledge that has been through the foundation."""
    means = known.means()
    sizes = (known.founders + np.bincount(known.labels, minlength=known.classes))[known.labels]
    residuals = fewest_residuals(
        known.shots, known.labels, means, known.founders == 0, known.weights
    )
    # The more images the foundation saw, the less a session's shots should bend it.
    settled = min(foundation.images / means.shape[1], MOST_IMAGES_PER_DIMENSION)
    inertia = 1 + method.session_whitening * BASE_WEIGHT * settled
    whitening = session_whitening(
        residuals, float(known.weights @ (1 - 1 / sizes)), method.session_whitening / inertia
    )
    if method.projection != "none" and len(known.shots):
        replayed = projection_input(method, whitening(means[known.counts > 0]))
        start = fine_tune(start, replayed, method.tuning_steps, method.tuning_rate, job)
    return SessionLayers(method, whitening, start), means


def _leave_out(
    method: Method,
    foundation: Foundation,
    known: Knowledge,
    left_out: Bools,
    scored: Bools,
    job: Job,
) -> Trials:
    """Score shots with the whitening, projection and prototypes all fitted without them."""
    job.step(CHECKING)
    rows, rest = np.flatnonzero(scored), known.keeping(~left_out)
    layers, means = _fit_layers(method, foundation, rest, foundation.projection, job)
    trials = Trials.of(layers, means, rest.counts, known.shots[rows], known.labels[rows], rows)
    return replace(trials, weights=known.weights[rows])
