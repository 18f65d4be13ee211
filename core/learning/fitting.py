"""One session: from what is known to a calibrated head."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Bools
from handful.core.common.processor import cores, quiet_blas
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.calibration import calibrated
from handful.core.learning.collapse import CollapseFit, fit_collapse
from handful.core.learning.folds import folds
from handful.core.learning.glance_fitting import fit_glance
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.layering import fit_layers, one_session
from handful.core.learning.method import Method
from handful.core.learning.naming import NameFit, fit_names
from handful.core.learning.scoring import Scorer
from handful.core.learning.spaces import Chain, Foundation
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
        session = _Session.of(method, foundation, knowledge, with_collapse=True)
        checks = [pool.submit(session.leave_out, *fold, unreported) for fold in folds(knowledge)]
        head, names = session.uncalibrated(job, previous)
        parts = [head.trials(knowledge.shots[:0])]
        for done, check in enumerate(checks):
            job.step(CHECKING, done, len(checks))
            parts.append(check.result())
        trials = Trials.joined(parts)
        head = replace(head, scorer=calibrated(head, knowledge, trials, names))
        glance = fit_glance(
            head, knowledge, trials, names, lambda it: session.leave_out(it, it, unreported)
        )
        return Fit(replace(head, glance=glance), trials)


def fit_untried(method: Method, foundation: Foundation, knowledge: Knowledge, job: Job) -> Head:
    """Quick, and good for its prototypes only: no trial has set its weights or confidence."""
    return _Session.of(method, foundation, knowledge, with_collapse=False).uncalibrated(job)[0]


@dataclass(frozen=True, eq=False)
class _Session:
    """What the head and all its folds share."""

    method: Method
    foundation: Foundation
    knowledge: Knowledge
    moved: list[Knowledge]  # each part of the classes that have pictures, through its footing
    collapse: CollapseFit | None

    @classmethod
    def of(
        cls, method: Method, foundation: Foundation, knowledge: Knowledge, *, with_collapse: bool
    ) -> "_Session":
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

    def leave_out(self, left_out: Bools, scored: Bools, job: Job) -> Trials:
        """Score shots with every layer, prototype and name fitted without them."""
        job.step(CHECKING)
        method, known = self.method, self.knowledge
        if method.cumulative:  # replaying every session for every fold would take minutes
            method = replace(method, tuning_steps=0)
        rests = [part.keeping(~left_out) for part in self.moved]
        footings = map(self.foundation.footing, range(len(rests)))
        layers = tuple(
            one_session(method, footing, rest, footing.projection, job)
            for footing, rest in zip(footings, rests, strict=True)
        )
        widths = tuple(rest.widths[0] for rest in rests)
        chain = Chain(Foundation(), widths, layers, np.hstack([rest.means for rest in rests]))
        asked, labels, rest = known.shots[scored], known.labels[scored], known.keeping(~left_out)
        collapse = self.collapse.without(left_out) if self.collapse else None
        trials = Trials.of(
            chain.cosines(np.hstack([part.shots[scored] for part in self.moved])),
            collapse(asked, known.widths, len(chain.means)) if collapse else None,
            fit_names(rest).names(asked),
            labels,
        )
        rows = np.flatnonzero(scored)
        return replace(trials, rows=rows, support=rest.counts[labels], weights=known.weights[rows])
