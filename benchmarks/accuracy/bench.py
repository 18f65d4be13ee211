"""Heads fitted on the data sets as `handful benchmark` fits them, and what they then answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import accuracy_score

from handful.app.cli.console import terminal_job
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.catalogue import resolve
from handful.core.backbones.loading import load_backbone
from handful.core.common.arrays import Floats, Ints, rows_of
from handful.core.learning.head import Head, Verdicts
from handful.core.learning.metrics import calibration_error
from handful.core.research.benchmark.contenders import contender_for
from handful.core.research.benchmark.runner import outlook_of
from handful.core.research.benchmark.scoring import Outlook, Product
from handful.core.research.data.datasets import DataSet, read_dataset
from handful.core.research.data.inputs import read_embeddings
from handful.core.research.data.protocol import Protocol, make_plan, some, validation_split

ALL = 1000  # shots or ways: more than there are
# Images of each class, at most: of a base class, of another, and to test on.
CAPS = {"cifar100": (50, 10, 15)}


class Entrant(NamedTuple):
    backbone: str = "default"
    method: str = "default"  # as for `benchmark --method`
    names: str = "real"  # or "none", "numbers", or "misleading": each class has the next one's


class Embedded(NamedTuple):
    dataset: DataSet
    rows: dict[str, int]
    embeddings: Floats

    def tests(self) -> Floats:
        paths = [source.path for one in self.dataset.classes for source in one.test]
        return self.embeddings[[self.rows[path] for path in paths]]


class Outcome(NamedTuple):
    """One draw, after its last session."""

    head: Head
    tests: Floats
    labels: Ints
    verdicts: Verdicts

    def accuracy(self, first: int = 0, last: int = ALL, *, by_class: bool = True) -> float:
        """Per cent, of those classes: the mean over them, or else over their images."""
        weights = (first <= self.labels) & (self.labels < last)
        weights = weights / (np.bincount(self.labels)[self.labels] if by_class else 1)
        return 100 * float(accuracy_score(self.labels, self.verdicts.best, sample_weight=weights))

    def calibration_error(self) -> float:
        return calibration_error(self.verdicts.confidence, self.verdicts.best == self.labels)

    def least_calibration_error(self) -> float:
        """What chance alone gives on so few images, were every confidence exactly true."""
        confidence = self.verdicts.confidence
        rights = np.random.default_rng(0).random((20, len(confidence))) < confidence
        return float(np.mean([calibration_error(confidence, right) for right in rights]))


@dataclass(frozen=True)
class Bench:
    data: Path
    draws: int
    whole: bool
    validation: bool

    def outcomes(
        self,
        name: str,
        entrant: Entrant,
        shots: int = 5,
        *,
        base: bool = False,
        pictured: int = ALL,
    ) -> Iterator[Outcome]:
        """Only the first `pictured` classes get their shots; the rest are names alone."""
        dataset, rows, embeddings = embedded(self, name, entrant.backbone)
        draws = self.draws if 0 < shots < ALL else 1
        # The default head doesn't depend on how classes are split into sessions.
        plan = make_plan(dataset, Protocol(None if base else 0, ALL, shots, draws=draws))
        inputs = embeddings[[rows[source.path] for source in plan.sources]]
        start = founded(self, name, entrant) if base else _product(dataset, entrant)
        for draw, (session,) in enumerate(plan.draws):
            learner, shown = start.fork(), session.train.labels < pictured
            learner.introduce(session.names)
            learner.learn(inputs[session.train.rows[shown]], session.train.labels[shown])
            tests = inputs[np.concatenate([seen.test.rows for seen in plan.sessions(draw)])]
            labels = np.concatenate([seen.test.labels for seen in plan.sessions(draw)])
            head = learner.learner.head
            yield Outcome(head, tests, labels, head.judge(tests))

    def drawn(self, name: str, shots: Sequence[int], draws: int = 0) -> Iterator[Outcome]:
        """Classes drawn at random get these `shots`, or all they have. The others' label is -1."""
        data = embedded(self, name, Entrant().backbone)
        classes, tests = data.dataset.classes, data.tests()
        for draw in range(draws or self.draws):
            chosen = np.random.default_rng(draw).permutation(len(classes))[: len(shots)]
            taught = [
                some(classes[at].train, n, draw, at) for at, n in zip(chosen, shots, strict=True)
            ]
            learner = _product(data.dataset, Entrant())
            learner.introduce([classes[at].name for at in chosen])
            rows = [data.rows[source.path] for sources in taught for source in sources]
            learner.learn(data.embeddings[rows], np.repeat(range(len(shots)), [*map(len, taught)]))
            labels = np.repeat(
                rows_of(chosen, np.arange(len(classes))), [len(it.test) for it in classes]
            )
            head = learner.learner.head
            yield Outcome(head, tests, labels, head.judge(tests))


@cache
def backbone_of(name: str) -> Backbone:
    return load_backbone(resolve(name), terminal_job(), may_download=True)


def capped(dataset: DataSet, name: str) -> DataSet:
    """A seeded draw of its images, if it is too large to embed whole."""
    if name not in CAPS:
        return dataset
    base, new, tests = CAPS[name]
    classes = (
        replace(
            one,
            train=some(one.train, base if at < dataset.base_classes else new, 4, at),
            test=some(one.test, tests, 1, at),
        )
        for at, one in enumerate(dataset.classes)
    )
    return replace(dataset, classes=tuple(classes))


@cache
def embedded(bench: Bench, name: str, backbone: str) -> Embedded:
    dataset = read_dataset(bench.data / name)
    dataset = dataset if bench.whole else capped(dataset, name)
    dataset = validation_split(dataset) if bench.validation else dataset
    sources = [source for one in dataset.classes for source in one.train + one.test]
    embeddings, _ = read_embeddings(backbone_of(backbone), sources, terminal_job())
    return Embedded(dataset, {source.path: row for row, source in enumerate(sources)}, embeddings)


@cache
def founded(bench: Bench, name: str, entrant: Entrant) -> Product:
    """A learner after the base session."""
    dataset, rows, embeddings = embedded(bench, name, entrant.backbone)
    plan, learner = make_plan(dataset, Protocol(draws=1)), _product(dataset, entrant)
    assert plan.base is not None
    inputs = embeddings[[rows[plan.sources[row].path] for row in plan.base.train.rows]]
    learner.introduce(plan.base.names)
    learner.learn_base(inputs, plan.base.train.labels)
    return learner


@cache
def outlook(backbone: str, names: Sequence[str]) -> Outlook:
    return outlook_of(backbone_of(backbone), names, terminal_job())


def _product(dataset: DataSet, entrant: Entrant) -> Product:
    names = tuple(one.name for one in dataset.classes)
    told = {
        "real": names,
        "none": (),
        "numbers": tuple(str(number + 1) for number in range(len(names))),
        "misleading": names[1:] + names[:1],
    }[entrant.names]
    seen = outlook(entrant.backbone, told)
    if vectors := seen.names:
        seen = replace(seen, names={n: vectors[t] for n, t in zip(names, told, strict=True)})
    method = contender_for(entrant.method, ()).method
    assert method is not None
    return Product(method, 0, None, seen)
