"""Each table, as rows of cells. The first row is its heading."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from statistics import fmean, pstdev

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.accuracy.bench import (
    ALL,
    Bench,
    Entrant,
    Outcome,
    backbone_of,
    embedded,
    founded,
)
from handful.core.learning.features import parts_of
from handful.core.learning.metrics import calibration_error
from handful.core.learning.scorer import Scorer
from handful.core.learning.terms.examples import directions
from handful.core.research.data.protocol import Protocol, make_plan

Rows = Iterator[list[str]]

PHOTOS = ("grocery", "cifar100", "pets", "trash", "eurosat")
SMALL_SUBJECTS = ("steel", "traps", "tiles", "transistors")
BASED = ("cifar100", "grocery")
DEFAULT = Entrant()
NO_EXIT = "`default`, without early exit", Entrant(method="default:glance_doubt=0")
# Sets that share no kind of thing with the one that is taught
UNRELATED = {
    "grocery": ("pets", "eurosat", "steel", "traps"),
    "cifar100": ("steel", "tiles", "transistors"),
    "pets": ("grocery", "trash", "eurosat", "steel"),
    "trash": ("pets", "eurosat", "traps"),
    "eurosat": ("grocery", "pets", "trash"),
}
_EVEN = "default:part_doubt=0,name_weight=0,glance_doubt=0,example_weight=0"
STAGES = {
    "Cosine": "cosine",
    "Transform: whitening, and norm correction": _EVEN + ",projection=none,episodes=0",
    "Transform: episodes": _EVEN + ",projection=none",
    "Projection": _EVEN,
    "Kernel ridge on the shots": "default:part_doubt=0,name_weight=0,glance_doubt=0",
    "Networks weighed": "default:name_weight=0,glance_doubt=0",
    "Names": "default:glance_doubt=0",
}
LOOK_ALIKES = (("grocery", 10), ("grocery", 40), ("pets", 10), ("trash", 3), ("eurosat", 5))


@cache
def _figures(bench: Bench, name: str, entrant: Entrant, shots: int, base: bool) -> np.ndarray:
    """Accuracy, calibration error and the least that chance allows, as means over the draws."""
    outcomes = bench.outcomes(name, entrant, shots, base=base)
    figures = [
        (o.accuracy(by_class=not base), o.calibration_error(), o.least_calibration_error())
        for o in outcomes
    ]
    return np.mean(figures, axis=0)


def _spread(values: Iterable[float]) -> str:
    values = list(values)
    return f"{fmean(values):.1f} ± {pstdev(values):.1f}"


def _shots(shots: int) -> str:
    return {0: "Names alone", 1: "1 shot", ALL: "All"}.get(shots, f"{shots} shots")


def _no_base(bench: Bench, sets: tuple[str, ...], counts: tuple[int, ...]) -> Rows:
    entrants = {
        "`quick`": Entrant("quick"),
        "`default`": DEFAULT,
        "numbers for names": Entrant(names="numbers"),
        "misleading names": Entrant(names="misleading"),
    }
    yield ["", "", *sets, "Mean"]
    for shots in counts:
        for title, entrant in entrants.items() if shots else [("`default`", DEFAULT)]:
            shares = [_figures(bench, name, entrant, shots, False)[0] for name in sets]
            yield [_shots(shots), title, *(f"{it:.1f}" for it in (*shares, fmean(shares)))]


def many_shots(bench: Bench) -> Rows:
    sets = ("eurosat", "trash")
    yield from _no_base(bench, sets, (20, ALL))
    shares = [_kernel_ridge(bench, name) for name in sets]
    yield ["All", "kernel ridge on `default`", *(f"{it:.1f}" for it in (*shares, fmean(shares)))]


def _kernel_ridge(bench: Bench, name: str) -> float:
    dataset, rows, embeddings = embedded(bench, name, DEFAULT.backbone)
    plan = make_plan(dataset, Protocol(0, ALL, ALL, draws=1))
    ((session,),) = plan.draws
    inputs = embeddings[[rows[source.path] for source in plan.sources]]
    centred = inputs - inputs[session.train.rows].mean(axis=0)
    inputs = directions(parts_of(centred, backbone_of(DEFAULT.backbone).spec.widths))
    corners = np.eye(len(session.names))[session.train.labels]
    ridge = KernelRidge(alpha=0.05, kernel="rbf", gamma=0.5).fit(
        inputs[session.train.rows], corners
    )
    best = ridge.predict(inputs[session.test.rows]).argmax(axis=1)
    return 100 * float(balanced_accuracy_score(session.test.labels, best))


def protocol(bench: Bench) -> Rows:
    entrants = {
        "`quick`": Entrant("quick"),
        "`default`, cosine": Entrant(method="cosine"),
        "`default`, numbers for names": Entrant(names="numbers"),
        "`default`": DEFAULT,
    }
    yield ["", "", "All", "Base", "New", "Calibration error"]
    for name in BASED:
        for title, entrant in entrants.items():
            yield [name, title, *_last_session(bench, name, entrant)]


def accurate(bench: Bench) -> Rows:
    yield ["", "", "All", "Base", "New", "Calibration error"]
    for backbone in ("dinov2-b", "accurate"):
        yield ["cifar100", f"`{backbone}`", *_last_session(bench, "cifar100", Entrant(backbone))]


def _last_session(bench: Bench, name: str, entrant: Entrant) -> list[str]:
    outcomes = list(bench.outcomes(name, entrant, base=True))
    bases = embedded(bench, name, entrant.backbone).dataset.base_classes
    return [
        _spread(it.accuracy(by_class=False) for it in outcomes),
        f"{fmean(it.accuracy(0, bases, by_class=False) for it in outcomes):.1f}",
        f"{fmean(it.accuracy(bases, by_class=False) for it in outcomes):.1f}",
        f"{fmean(it.calibration_error() for it in outcomes):.3f}",
    ]


def mixed(bench: Bench) -> Rows:
    """The first half of the classes have shots, and the rest only names."""
    yield ["With pictures / without", *PHOTOS]
    for shots in (0, 1, 5):
        cells = []
        for name in PHOTOS:
            half = len(embedded(bench, name, DEFAULT.backbone).dataset.classes) // 2
            outcomes = bench.outcomes(name, DEFAULT, shots, pictured=half)
            shown, named = np.mean([(o.accuracy(0, half), o.accuracy(half)) for o in outcomes], 0)
            cells.append(f"{shown:.1f} / {named:.1f}")
        yield [_shots(shots), *cells]


def stages(bench: Bench) -> Rows:
    columns = [(name, 5, True) for name in BASED]
    columns += [("grocery", 5, False), ("trash", ALL, False), ("eurosat", ALL, False)]
    yield ["", *(f"{n}, {'base' if base else _shots(s).lower()}" for n, s, base in columns)]
    for title, method in STAGES.items():
        entrant = Entrant(method=method)
        yield [title, *(f"{_figures(bench, n, entrant, *rest)[0]:.1f}" for n, *rest in columns)]


def confidence(bench: Bench) -> Rows:
    """Calibration error, and in brackets what chance alone gives on so few images."""
    yield ["", *PHOTOS]
    for shots in (0, 1, 2, 5, 20, ALL):
        sets = PHOTOS if shots <= 5 else ("trash", "eurosat")
        cells = {n: _figures(bench, n, DEFAULT, shots, False)[1:] for n in sets}
        texts = {n: f"{error:.3f} ({least:.3f})" for n, (error, least) in cells.items()}
        yield [_shots(shots), *(texts.get(name, "") for name in PHOTOS)]


def unknown(bench: Bench) -> Rows:
    """At the default strictness: known images kept, and unrelated ones refused."""

    def cell(name: str, outcomes: Iterable[Outcome]) -> str:
        others = [embedded(bench, other, DEFAULT.backbone).tests() for other in UNRELATED[name]]
        shares = [
            (o.verdicts.known.mean(), 1 - fmean(o.head.judge(it).known.mean() for it in others))
            for o in outcomes
        ]
        return "{:.1f} / {:.1f}".format(*100 * np.mean(shares, axis=0))

    yield ["Kept / refused", *PHOTOS]
    for shots in (0, 1, 5):
        yield [_shots(shots), *(cell(n, bench.outcomes(n, DEFAULT, shots)) for n in PHOTOS)]
    based = {name: cell(name, bench.outcomes(name, DEFAULT, base=True)) for name in BASED}
    yield ["A base, and 5 shots", *(based.get(name, "") for name in PHOTOS)]


def untaught(bench: Bench) -> Rows:
    """Given the base alone: how well familiarity tells its classes from the set's others."""
    yield ["AUROC", *BASED]
    for title, entrant in (("`quick`", Entrant("quick")), ("`default`", DEFAULT), NO_EXIT):
        cells = []
        for name in BASED:
            data = embedded(bench, name, entrant.backbone)
            sizes = [len(one.test) for one in data.dataset.classes]
            known = np.repeat(np.arange(len(sizes)) < data.dataset.base_classes, sizes)
            verdicts = founded(bench, name, entrant).learner.head.judge(data.tests())
            cells.append(f"{roc_auc_score(known, verdicts.familiarity):.3f}")
        yield [title, *cells]


def look_alikes(bench: Bench) -> Rows:
    """Some classes are taught, and the set's others should be refused."""
    yield ["Kept / refused", *(f"{name}, {count}" for name, count in LOOK_ALIKES), "Mean"]
    for shots in (1, 2, 5):
        shares = [
            np.mean(
                [
                    (
                        o.verdicts.known[o.labels >= 0].mean(),
                        1 - o.verdicts.known[o.labels < 0].mean(),
                    )
                    for o in bench.drawn(name, [shots] * count)
                ],
                axis=0,
            )
            for name, count in LOOK_ALIKES
        ]
        cells = (100 * it for it in (*shares, np.mean(shares, axis=0)))
        yield [_shots(shots), *("{:.1f} / {:.1f}".format(*it) for it in cells)]


def unequal(bench: Bench) -> Rows:
    """Accuracy, confidence and calibration error, over four times the draws together."""
    sets = ("eurosat", "trash", "grocery")
    yield ["Shots", *sets]
    for shots in ([60, 1, 1, 1, 1], [20, 20, 2, 2, 2], [1, 2, 5, 10, 20]):
        cells = []
        for name in sets:
            outcomes = list(bench.drawn(name, shots, 4 * bench.draws))
            sure = np.concatenate([o.verdicts.confidence[o.labels >= 0] for o in outcomes])
            right = np.concatenate([(o.verdicts.best == o.labels)[o.labels >= 0] for o in outcomes])
            error = calibration_error(sure, right)
            cells.append(f"{100 * right.mean():.1f} / {100 * sure.mean():.1f} / {error:.3f}")
        yield [", ".join(map(str, shots)), *cells]


def _without_exit(scorer: Scorer) -> Scorer:
    families = (replace(one, scorer=_without_exit(one.scorer)) for one in scorer.families)
    return replace(scorer, early=None, families=tuple(families))


def early_exit(bench: Bench) -> Rows:
    """How many pictures one network settles, and what that costs."""
    cases = [(name, 5, False) for name in (*PHOTOS, *SMALL_SUBJECTS)]
    cases += [(name, 5, True) for name in BASED] + [(n, ALL, False) for n in ("trash", "eurosat")]
    yield ["", "", "Settled", "Accuracy", "Without early exit"]
    for name, shots, base in cases:
        figures = []
        for one in bench.outcomes(name, DEFAULT, shots, base=base):
            head, fully = one.head, replace(one.head, scorer=_without_exit(one.head.scorer))
            settled = head.settles(parts_of(one.tests, head.widths)[head.first_part or 0])
            both = one, one._replace(verdicts=fully.judge(one.tests))
            figures.append((100 * settled.mean(), *(it.accuracy(by_class=not base) for it in both)))
        title = "A base, and 5 shots" if base else _shots(shots)
        yield [name, title, *(f"{it:.1f}" for it in np.mean(figures, axis=0))]


TABLES: dict[str, Callable[[Bench], Rows]] = {
    "photos": lambda bench: _no_base(bench, PHOTOS, (0, 1, 5)),
    "small-subjects": lambda bench: _no_base(bench, SMALL_SUBJECTS, (0, 1, 5)),
    "many-shots": many_shots,
    "confidence": confidence,
    "mixed": mixed,
    "protocol": protocol,
    "untaught": untaught,
    "unknown": unknown,
    "look-alikes": look_alikes,
    "unequal": unequal,
    "stages": stages,
    "early-exit": early_exit,
    "accurate": accurate,
}
