"""One session: from what is known to a calibrated head."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.processor import cores, quiet_blas
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.calibration import calibrated
from handful.core.learning.collapse import Collapse, CollapseFit, fit_collapse
from handful.core.learning.folds import folds
from handful.core.learning.glance_fitting import fit_glance
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.layering import fit_layers, one_session
from handful.core.learning.method import Method
from handful.core.learning.naming import NameFit, Names, fit_names
from handful.core.learning.scoring import Scorer
from handful.core.learning.spaces import Chain, Foundation, SessionLayers
from handful.core.learning.trials import Trials

CHECKING = "Checking the new head"
MOST_FOLDS_AT_ONCE = 5  # each holds copies of the shots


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
    unreported = replace(job, on_progress=None)
    # A core for each fold, since threads within one product mostly wait for each other.
    with quiet_blas, ThreadPoolExecutor(min(cores(), MOST_FOLDS_AT_ONCE), "folds") as pool:
        session = Session.of(method, foundation, knowledge, with_collapse=True)

        def leave_out(left_out: Bools, scored: Bools) -> Trials:
            return session.without(left_out, unreported).trials(np.flatnonzero(scored))

        checks = [pool.submit(leave_out, *fold) for fold in folds(knowledge)]
        head, names = session.uncalibrated(job, previous)
        parts = [head.trials(knowledge.shots[:0])]
        for done, check in enumerate(checks):
            job.step(CHECKING, done, len(checks))
            parts.append(check.result())
        trials = Trials.joined(parts)
        head = replace(head, scorer=calibrated(head, knowledge, trials, names))
        glance = fit_glance(head, knowledge, trials, names, lambda it: [leave_out(it, it)])
        return Fit(replace(head, glance=glance), trials)


def fit_untried(method: Method, foundation: Foundation, knowledge: Knowledge, job: Job) -> Head:
    """Quick, and good for its prototypes only: no trial has set its weights or confidence."""
    return Session.of(method, foundation, knowledge, with_collapse=False).uncalibrated(job)[0]


@dataclass(frozen=True, eq=False)
class Session:
    """What the head and all its folds share."""

    method: Method
    foundation: Foundation
    knowledge: Knowledge
    moved: list[Knowledge]  # each part of the classes that have pictures, through its footing
    collapse: CollapseFit | None

    @classmethod
    def of(
        cls, method: Method, foundation: Foundation, knowledge: Knowledge, *, with_collapse: bool
    ) -> "Session":
        shown = knowledge.pictured()
        wanted = with_collapse and method.collapse_weight and method.projection != "none"
        collapse = fit_collapse(shown) if wanted else None
        return cls(method, foundation, knowledge, shown.through(foundation), collapse)

    def uncalibrated(self, job: Job, previous: Head | None = None) -> tuple[Head, NameFit]:
        method, foundation, knowledge = self.method, self.foundation, self.knowledge
        starts = [layers.projection for layers in previous.chain.layers] if previous else None
        layers = tuple(
            fit_layers(method, foundation.footing(at), part, job, starts[at] if starts else None)
            for at, part in enumerate(self.moved)
        )
        pictured, names = knowledge.counts > 0, fit_names(knowledge)
        chain = Chain(foundation, knowledge.widths, layers, knowledge.means[pictured])
        scorer = Scorer.even(pictured, len(layers), rules_out=bool(method.norm_correction))
        collapse = self.collapse.collapse if self.collapse else None
        return Head(chain, collapse, names.names, scorer), names

    def without(self, left_out: Bools, job: Job) -> "Fold":
        job.step(CHECKING)
        parts = [self._part_without(at, left_out, job) for at in range(len(self.moved))]
        layers, means = zip(*parts, strict=True)
        widths = tuple(part.widths[0] for part in self.moved)
        rest = self.knowledge.keeping(~left_out)
        return Fold(
            self,
            Chain(Foundation(), widths, layers, np.hstack(means)),
            self.collapse.without(left_out) if self.collapse else None,
            fit_names(rest).names,
            rest.counts,
        )

    def _part_without(self, at: int, left_out: Bools, job: Job) -> tuple[SessionLayers, Floats]:
        method, footing = self.method, self.foundation.footing(at)
        if method.cumulative:  # replaying every session for every fold would take minutes
            method = replace(method, tuning_steps=0)
        rest = self.moved[at].keeping(~left_out)
        return one_session(method, footing, rest, footing.projection, job), rest.means


@dataclass(frozen=True, eq=False)
class Fold:
    """Every layer, prototype and name, fitted without some shots."""

    session: Session
    chain: Chain  # takes what the foundation has moved
    collapse: Collapse | None
    names: Names
    counts: Ints

    def trials(self, rows: Ints) -> Trials:
        """Of some of the shots that were left out."""
        known, chain, collapse = self.session.knowledge, self.chain, self.collapse
        asked, labels = known.shots[rows], known.labels[rows]
        trials = Trials.of(
            chain.cosines(np.hstack([part.shots[rows] for part in self.session.moved])),
            collapse(asked, known.widths, len(chain.means)) if collapse else None,
            self.names(asked),
            labels,
        )
        return replace(trials, rows=rows, support=self.counts[labels], weights=known.weights[rows])
