"""From a project's rows to its head and its figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from handful.core.common.arrays import Floats, Ints, unpack_vectors
from handful.core.common.processor import quiet_blas
from handful.core.jobs import Job
from handful.core.learning.fitting import Fit, fit_head, fit_layers
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.method import Method
from handful.core.learning.scorecard import Scorecard, score
from handful.core.learning.spaces import Foundation
from handful.core.learning.whitening import class_sums
from handful.core.storage.state import FiguresRow, ImageRow, Role, State
from handful.core.storage.store import Store

CARRIED = np.dtype("<f4")

Outcome = tuple[Head | None, Scorecard]  # what a project keeps of a fit


@dataclass(frozen=True)
class Refit:
    fit: Fit | None  # None without classes
    scorecard: Scorecard

    @property
    def head(self) -> Head | None:
        return self.fit.head if self.fit else None

    @property
    def outcome(self) -> Outcome:
        return self.head, self.scorecard


@dataclass(frozen=True)
class Fitter:
    """Fits heads on the store's embeddings, or on `unsaved` ones that take their place."""

    store: Store
    method: Method
    foundation: Foundation
    background: Floats  # [B, D]
    unsaved: Mapping[bytes, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, store: Store) -> "Fitter":
        background = unpack_vectors(store.array("background") or b"", store.spec.width)
        return cls(store, store.method, store.foundation(), background)

    def labelled(self, state: State, images: Sequence[ImageRow]) -> tuple[Floats, Ints]:
        digests = [image.digest for image in images]
        data = self.store.embeddings(digests, self.unsaved)
        labels = np.array([state.places[image.class_id] for image in images], np.int64)
        return unpack_vectors(data, self.background.shape[1]), labels

    def knowledge(self, state: State) -> Knowledge:
        founders = self.labelled(state, state.having(Role.FOUNDER))
        sums, counts = class_sums(*founders, len(state.classes))
        means = sums / np.maximum(counts, 1).astype(np.float32)[:, None]
        for place, row in enumerate(state.classes):
            if row.carried:
                means[place], counts[place] = np.frombuffer(row.carried_mean, CARRIED), row.carried
        sessions = np.array([row.session for row in state.classes], np.int64)
        shots, labels = self.labelled(state, state.having(Role.SHOT))
        return Knowledge(sessions, means, counts, shots, labels, self.background)

    @quiet_blas
    def refit(self, state: State, job: Job, previous: Head | None = None) -> Refit:
        if not state.classes:
            return Refit(None, Scorecard.blank())
        fit = fit_head(self.method, self.foundation, self.knowledge(state), job, previous)
        return Refit(fit, score(fit, *self.labelled(state, state.having(Role.HELD_OUT))))

    def prototypes(self, state: State, job: Job) -> tuple[Floats, Floats, Floats]:
        """The class means, and unit prototypes after the transform and after the projection."""
        knowledge = self.knowledge(state)
        layers = fit_layers(self.method, self.foundation, knowledge.through(self.foundation), job)
        means = knowledge.means()
        return (means, *layers(self.foundation(means)))

    def with_figures_redone(self, state: State, job: Job) -> State:
        """Score every closed session again, as when the test images or the backbone change."""
        figures, closed = [], state.sessions[:-1]
        for done, session in enumerate(closed):
            job.step("Scoring earlier sessions", done, len(closed))
            then = state.until(session)
            quiet = replace(job, on_progress=None)
            figures.append(figures_of(then, self.refit(then, quiet).scorecard, session))
        return replace(state, figures=tuple(figures))


def figures_of(state: State, scorecard: Scorecard, session: int) -> FiguresRow:
    base = np.array([row.session == 0 for row in state.classes], np.bool_)
    tallies = scorecard.tallies
    return FiguresRow(
        session, *tallies[base].sum(axis=0).tolist(), *tallies[~base].sum(axis=0).tolist()
    )
