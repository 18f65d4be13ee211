"""Taking one learner through the sessions of every draw, and scoring it after each."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.common.snapshots import Stage
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.directions import Directions
from handful.core.learning.features import parts_of
from handful.core.learning.head import Head
from handful.core.learning.learner import Learner
from handful.core.learning.method import Method
from handful.core.learning.metrics import calibration_error, centred_cosines, harmonic_mean
from handful.core.learning.terms.prototypes import Prototypes
from handful.core.research.benchmark.report import Curve, Figure, SessionFigures, StageHeatmap
from handful.core.research.data.protocol import Plan, Session
from handful.core.research.rivals import Answers, Rival

Measures = dict[str, float]  # by field of `SessionFigures`


@dataclass(frozen=True, eq=False)
class Outlook:
    """What a project knows through its backbone, besides the embeddings of its images."""

    background: Floats | None = None
    widths: tuple[int, ...] = ()
    worded: int | None = None
    names: Mapping[str, Floats] | None = None  # each class's name as a vector


class Product(Rival):
    """Handful's own learner, entered like any rival."""

    def __init__(
        self, method: Method, seed: int, projection: Floats | None, outlook: Outlook
    ) -> None:
        super().__init__(seed)
        self.method, self.projection, self._vectors = method, projection, outlook.names
        self.learner = Learner(method, seed, outlook.background, outlook.widths, outlook.worded)
        self._arriving: Floats | None = None

    def introduce(self, names: Sequence[str]) -> None:
        if self._vectors:
            self._arriving = np.stack([self._vectors[name] for name in names])

    def learn_base(self, inputs: Floats, labels: Ints, job: Job = UNWATCHED) -> None:
        self.learner.fit_base(inputs, labels, job, self.projection, self._arriving)

    def learn(self, inputs: Floats, labels: Ints, job: Job = UNWATCHED) -> None:
        self.learner.learn(inputs, labels, job, self._arriving)

    def answer(self, inputs: Floats) -> Answers:
        verdicts = self.learner.head.judge(inputs)
        return Answers(verdicts.best, verdicts.confidence)

    def fork(self) -> Self:
        fork = super().fork()
        fork.learner = self.learner.fork()
        return fork


def score(label: str, learner: Rival, plan: Plan, inputs: Any, job: Job = UNWATCHED) -> Curve:
    """`inputs` has a row for each of the plan's sources. All draws share one fit of the base."""
    start, answered = [], np.zeros(0, np.int64)
    if plan.base:
        job.step(f"{label}: base session")
        learner.introduce(plan.base.names)
        learner.learn_base(inputs[plan.base.train.rows], plan.base.train.labels, job)
        first, answered = _measure(learner, plan, [plan.base], inputs, answered)
        start = [first]
    steps = _steps(job, f"{label}: sessions", sum(map(len, plan.draws)))
    draws: list[list[Measures]] = []
    stages: tuple[StageHeatmap, ...] = ()
    for draw in range(len(plan.draws)):
        fork, sessions, measures = learner.fork(), plan.sessions(draw), list(start)
        earlier = answered
        for place in range(len(start), len(sessions)):
            shots = sessions[place].train
            fork.introduce(sessions[place].names)
            fork.learn(inputs[shots.rows], shots.labels, next(steps))
            measured, earlier = _measure(fork, plan, sessions[: place + 1], inputs, earlier)
            measures.append(measured)
        draws.append(measures)
        if draw == 0 and isinstance(fork, Product):
            stages = _stages(fork.learner.head, fork.method, plan)
    settings = asdict(learner.method) if isinstance(learner, Product) else {}
    return Curve(
        label,
        settings,
        tuple(_figures(plan, draws)),
        average=Figure.of(statistics.fmean(it["all"] for it in draw) for draw in draws),
        drop=Figure.of(draw[0]["all"] - draw[-1]["all"] for draw in draws),
        stages=stages,
    )


def _steps(job: Job, stage: str, total: int) -> Iterator[Job]:
    """Reports each step. The job it gives can be cancelled, but does not report over it."""
    for done in range(total):
        job.step(stage, done, total)
        yield Job(cancel=job.cancel)


def _measure(
    learner: Rival, plan: Plan, seen: Sequence[Session], inputs: Any, earlier: Ints
) -> tuple[Measures, Ints]:
    """`earlier` are the answers of the session before. Also returns this one's."""
    labels = np.concatenate([session.test.labels for session in seen])
    answers = learner.answer(inputs[np.concatenate([session.test.rows for session in seen])])
    correct, new = answers.best == labels, labels >= (len(plan.base.names) if plan.base else 0)
    # A fifth of a large base class must not outweigh a fifth of a small new one.
    weights = 1 / np.bincount(labels)[labels] if plan.protocol.validation else np.ones(len(labels))
    measures = {"all": 100 * float(np.average(correct, weights=weights))}
    for name, images in (("base", ~new), ("new", new)):
        if images.any():
            measures[name] = 100 * float(np.average(correct[images], weights=weights[images]))
    if len(earlier):
        now, old = answers.best[: len(earlier)], sum(len(session.names) for session in seen[:-1])
        measures["changed"] = 100 * float(np.mean((now != earlier) & (now < old)))
    if "base" in measures and "new" in measures:
        measures["harmonic"] = harmonic_mean(measures["base"], measures["new"])
    if (confidence := answers.confidence) is not None:
        measures["calibration_error"] = calibration_error(confidence, correct)
        if new.any():
            measures["calibration_error_new"] = calibration_error(confidence[new], correct[new])
    if isinstance(learner, Product) and labels.max() > 0:
        for when, stage in (("before", Stage.BACKBONE), ("after", Stage.PROJECTION)):
            mean, spread = centred_cosines(learner.learner.head.prototypes_at(stage))
            measures |= {f"cosine_{when}": mean, f"cosine_spread_{when}": spread}
    return measures, answers.best


def _figures(plan: Plan, draws: list[list[Measures]]) -> Iterator[SessionFigures]:
    classes = 0
    for place, session in enumerate(plan.sessions(0)):
        classes += len(session.names)
        figures = {name: Figure.of(it[place][name] for it in draws) for name in draws[0][place]}
        yield SessionFigures(place + (plan.base is None), classes, **figures)


def stage_heatmap(title: str, cosines: Floats, plan: Plan) -> StageHeatmap:
    """Of the classes of the first draw."""
    numbered = list(enumerate(plan.sessions(0), start=plan.base is None))
    names = tuple(name for _, session in numbered for name in session.names)
    sessions = tuple(number for number, session in numbered for _ in session.names)
    return StageHeatmap(title, names, sessions, cosines)


def _stages(head: Head, method: Method, plan: Plan) -> tuple[StageHeatmap, ...]:
    stages = {"Backbone": Directions.of(head, Stage.BACKBONE)}
    if method.transform != "none":
        stages["After the transform"] = Directions.of(head, Stage.TRANSFORM)
    if method.projection != "none" and plan.base:
        shown, prototypes = head.scorer.counts, []
        means = head.features_of(parts_of(head.means, head.widths)).parts
        for tuned, base, part in zip(head.scorer.prototypes, head.base, means, strict=True):
            layers = replace(tuned.layers, projection=base.projection, offset=None)
            prototypes.append(Prototypes.of(layers, part, shown, tuned.even))
        untuned = replace(head, scorer=replace(head.scorer, prototypes=tuple(prototypes)))
        meta_trained = method.projection == "gaussian" and method.meta_episodes
        title = "After meta-training" if meta_trained else "After the projection"
        stages[title] = Directions.of(untuned, Stage.PROJECTION)
    if method.projection != "none" and method.tuning_steps:
        stages["After incremental training"] = Directions.of(head, Stage.PROJECTION)
    every = slice(None)
    return tuple(stage_heatmap(at, one.cosines(every, every), plan) for at, one in stages.items())
