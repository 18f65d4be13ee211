"""Fitting one part's session layers: the whitening and the projection."""

import numpy as np

from handful.core.jobs import Job
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.linear import Linear
from handful.core.learning.method import Method
from handful.core.learning.projection import fine_tune
from handful.core.learning.spaces import Footing, SessionLayers, projection_input
from handful.core.learning.whitening import fewest_residuals, session_whitening

BASE_WEIGHT = 0.3  # of a founder against a shot, in the whitening
MOST_IMAGES_PER_DIMENSION = 2  # so that even a huge base can adapt to another domain


def fit_layers(
    method: Method, footing: Footing, moved: Knowledge, job: Job, previous: Linear | None = None
) -> SessionLayers:
    """`moved` is one part of the knowledge, that has been through its footing.

    `previous` is the projection before the newest session. Without it, a cumulative method replays.
    """
    start = footing.projection
    if method.cumulative and previous is not None:
        start = previous
    elif method.cumulative:
        for session in np.unique(moved.sessions)[:-1]:
            start = one_session(method, footing, moved.until(session), start, job).projection
    return one_session(method, footing, moved, start, job)


def one_session(
    method: Method, footing: Footing, moved: Knowledge, start: Linear, job: Job
) -> SessionLayers:
    means, labels = moved.means, moved.labels
    sizes = (moved.founders + np.bincount(labels, minlength=moved.classes))[labels]
    residuals = fewest_residuals(moved.shots, labels, means, moved.founders == 0, moved.weights)
    # The more images the foundation saw, the less a session's shots should bend it.
    settled = min(footing.images / means.shape[1], MOST_IMAGES_PER_DIMENSION)
    inertia = 1 + method.session_whitening * BASE_WEIGHT * settled
    whitening = session_whitening(
        residuals, float(moved.weights @ (1 - 1 / sizes)), method.session_whitening / inertia
    )
    del residuals  # with many classes, tuning needs the room
    if method.projection == "none" or not (len(labels) or method.tunes_base):
        return SessionLayers(method, whitening, start)
    replayed, centre = whitening(means[moved.counts > 0]), None
    if method.centring and footing.centre is None:
        # Short of the true mean, on which a class that is alone would lie.
        centre = method.centring * replayed.sum(axis=0) / np.float32(len(replayed) + 0.5)
        replayed = replayed - centre
    replayed = projection_input(method, replayed)
    projection = fine_tune(
        start, replayed, method.tuning_steps, method.tuning_rate, job, method.tuning_loss
    )
    return SessionLayers(method, whitening, projection, centre)
