"""The tables of docs/results.md: `python -m benchmarks.accuracy DATA`.

DATA holds the folders cifar100, grocery and steel. Each image is embedded once, and each row is
then the same run as `handful benchmark` with that protocol.
"""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import main  # noqa: F401  (registers the `handful` package)
from handful.app.cli.console import terminal_job
from handful.core.backbones.background import background_of
from handful.core.backbones.catalogue import resolve
from handful.core.backbones.loading import load_backbone
from handful.core.common.arrays import Floats
from handful.core.learning.learner import Learner
from handful.core.learning.method import METHODS
from handful.core.learning.metrics import auroc
from handful.core.research.benchmark.contenders import contender_for
from handful.core.research.benchmark.scoring import Product, score
from handful.core.research.data.datasets import DataSet, read_dataset
from handful.core.research.data.inputs import read_embeddings
from handful.core.research.data.protocol import Protocol, make_plan

SETS = ("cifar100", "grocery", "steel")
PAIR = ("cosine", "default")
STAGES = (
    "default:projection=none,episodes=0,session_whitening=0,norm_correction=0",
    "default:projection=none,episodes=0,session_whitening=0",
    "default:projection=none,episodes=0",
    "default:projection=none",
    "default:tuning_steps=0",
)
ONE_SESSION = 1000  # the default head doesn't depend on how classes are split into sessions
EMPTY_DRAWS = 100  # ten classes of a hundred vary too much for five draws to settle a mean
STRANGERS = 1000


@dataclass(frozen=True)
class Embedded:
    dataset: DataSet
    rows: dict[str, int]
    file: Path
    background: Floats

    def of(self, paths: list[str]) -> Floats:
        return np.load(self.file, mmap_mode="r")[[self.rows[path] for path in paths]]


Case = tuple[str, Protocol, tuple[str, ...]]


def cases(table: str, name: str) -> Iterator[Case]:
    empty = Protocol(classes=6 if name == "steel" else 10, ways=ONE_SESSION, draws=EMPTY_DRAWS)
    starts = [("no base", empty)]
    if name != "steel":
        starts.insert(0, ("base", Protocol(ways=ONE_SESSION)))
    for start, protocol in starts:
        if table == "headline":
            yield start, Protocol() if start == "base" else protocol, PAIR
        elif table == "stages":
            yield start, protocol, STAGES if start == "base" else STAGES[-2:]
        elif table == "shots":
            protocol = replace(protocol, draws=min(protocol.draws, 20))
            for shots in (1, 2, 50):
                yield f"{start}, {shots} shots", replace(protocol, shots=shots), PAIR
            yield f"{start}, unequal", replace(protocol, shots=50, unequal=True), PAIR
            if start == "base":
                yield "base, one class a session", Protocol(ways=1, draws=1), PAIR


def accuracy_row(data: Embedded, title: str, protocol: Protocol, label: str) -> str:
    plan = make_plan(data.dataset, protocol)
    method = contender_for(label, ()).method
    assert method is not None
    embeddings = data.of([source.path for source in plan.sources])
    curve = score(label, Product(method, 0, None, data.background), plan, embeddings)
    last = curve.sessions[-1]
    shares = [last.all, last.base, last.new, last.harmonic, curve.average, curve.drop]
    errors = [last.calibration_error, last.calibration_error_new]
    cells = [figure.text(2) if figure else "" for figure in shares]
    cells += [f"{figure.mean:.3f}" if figure else "" for figure in errors]
    return " | ".join([title, label, *cells])


def unknown_row(data: Embedded, others: list[Embedded], title: str, protocol: Protocol) -> str:
    """At the default strictness: known images kept, and those of each other set refused."""
    plan = make_plan(data.dataset, protocol)
    embeddings = data.of([source.path for source in plan.sources])
    strangers = []
    for other in others:
        half = "train" if protocol.validation else "test"
        paths = [source.path for one in other.dataset.classes for source in getattr(one, half)]
        strangers.append(other.of(paths[:: max(1, len(paths) // STRANGERS)]))
    learner, ranking = Learner(METHODS["default"], 0, data.background), ""
    if plan.base:
        learner.fit_base(embeddings[plan.base.train.rows], plan.base.train.labels)
        known, unseen = (
            learner.head.judge(embeddings[session.test.rows]).familiarity
            for session in plan.sessions(0)
        )
        ranking = f"AUROC {auroc(known, unseen):.3f}"
    shares = []
    for draw, (session,) in enumerate(plan.draws):
        fork = learner.fork()
        fork.learn(embeddings[session.train.rows], session.train.labels)
        tests = np.concatenate([seen.test.rows for seen in plan.sessions(draw)])
        refused = [1 - fork.head.judge(images).known.mean() for images in strangers]
        shares.append([fork.head.judge(embeddings[tests]).known.mean(), *refused])
    names = ["kept", *(f"{other.dataset.name} refused" for other in others)]
    means, worst = 100 * np.mean(shares, axis=0), 100 * np.min(shares, axis=0)
    cells = [f"{n} {m:.1f} (worst {w:.0f})" for n, m, w in zip(names, means, worst, strict=True)]
    return " | ".join([title, *cells, ranking])


def unknown_cases(name: str) -> Iterator[tuple[str, Protocol]]:
    for classes in (1, 2, 6 if name == "steel" else 12):
        yield f"{classes} classes", Protocol(classes=classes, ways=ONE_SESSION, draws=40)
    if name != "steel":
        yield "base", Protocol(ways=ONE_SESSION)


def embed(backbone_name: str, root: Path, scratch: Path, cap: int | None) -> dict[str, Embedded]:
    job = terminal_job()
    backbone = load_backbone(resolve(backbone_name), job, may_download=True)
    print(f"{backbone_name}: {backbone.spec.title} on {backbone.device}", flush=True)
    embedded = {}
    for name in SETS:
        dataset = read_dataset(root / name)
        classes = tuple(replace(one, train=one.train[:cap]) for one in dataset.classes)
        sources = [source for one in classes for source in one.train + one.test]
        file = scratch / f"{backbone.spec.fingerprint}-{name}.npy"
        np.save(file, read_embeddings(backbone, sources, job)[0])
        rows = {source.path: row for row, source in enumerate(sources)}
        dataset = replace(dataset, classes=classes)
        embedded[name] = Embedded(dataset, rows, file, background_of(backbone))
    return embedded


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--backbones", nargs="+", default=["default"])
    tables = ["headline", "unknown", "shots", "stages"]
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--validation", action="store_true", help="score no test image")
    parser.add_argument("--only", default="", help="only the rows whose title has this in it")
    parser.add_argument("--train-images", type=int, help="of each class, at most")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    pool = ProcessPoolExecutor(options.workers, get_context("spawn"), threadpool_limits, (1,))
    with TemporaryDirectory() as scratch, pool:

        def submit(function: Callable[..., str], title: str, *arguments: Any) -> None:
            if options.only in title:
                pool.submit(function, *arguments).add_done_callback(
                    lambda row: print(row.result(), flush=True)
                )

        for backbone in options.backbones:
            sets = embed(backbone, options.data, Path(scratch), options.train_images)
            for table, (name, data) in product(options.tables, sets.items()):
                for start, protocol, labels in cases(table, name):
                    title = f"{backbone} | {name} | {start}"
                    protocol = replace(protocol, validation=options.validation)
                    for label in labels:
                        submit(accuracy_row, title, data, title, protocol, label)
                for start, protocol in unknown_cases(name) if table == "unknown" else ():
                    title = f"{backbone} | {name} | unknown, {start}"
                    protocol = replace(protocol, validation=options.validation)
                    others = [other for other in sets.values() if other is not data]
                    submit(unknown_row, title, data, others, title, protocol)


if __name__ == "__main__":
    run()
