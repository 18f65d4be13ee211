"""What a benchmark found. Accuracies are in per cent, as the papers give them."""

import itertools
import json
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from handful.core.common.arrays import Floats
from handful.core.common.results import Skipped
from handful.core.errors import HandfulError
from handful.core.research.benchmark.differences import Difference
from handful.core.research.benchmark.published import Published

COMPARED = ("last", "base", "new", "harmonic", "average", "drop")


@dataclass(frozen=True)
class Figure:
    """One measure over the draws of shots."""

    mean: float
    spread: float | None  # the sample standard deviation; None for a single draw
    draws: tuple[float, ...]

    @classmethod
    def of(cls, values: Iterable[float]) -> "Figure":
        draws = tuple(float(value) for value in values)
        spread = statistics.stdev(draws) if len(draws) > 1 else None
        return cls(statistics.fmean(draws), spread, draws)

    def text(self, digits: int = 2) -> str:
        spread = f" ± {self.spread:.{digits}f}" if self.spread else ""
        return f"{self.mean:.{digits}f}{spread}"


@dataclass(frozen=True)
class SessionFigures:
    """Base and new images are each scored against all the classes seen."""

    number: int  # 0 is the base
    classes: int
    all: Figure
    base: Figure | None = None
    new: Figure | None = None
    harmonic: Figure | None = None
    calibration_error: Figure | None = None  # 0 to 1, where the method gives confidences
    calibration_error_new: Figure | None = None
    # Neural collapse: the mean and spread of centred cosines between prototypes, before and after
    # the head. Ideally they are -1 / (classes - 1) and 0.
    cosine_before: Figure | None = None
    cosine_after: Figure | None = None
    cosine_spread_before: Figure | None = None
    cosine_spread_after: Figure | None = None
    # Per cent of the earlier test images whose answer this session moved between earlier classes
    changed: Figure | None = None


@dataclass(frozen=True, eq=False)
class StageHeatmap:
    title: str
    names: tuple[str, ...]
    sessions: tuple[int, ...]  # of each class
    cosines: Floats  # [K, K]

    @property
    def overlap(self) -> float:
        """The mean absolute cosine between two classes: 0 if all are orthogonal."""
        pairs = len(self.names) * (len(self.names) - 1)
        return float(abs(self.cosines).sum() - self.cosines.trace()) / max(1, pairs)


@dataclass(frozen=True)
class Curve:
    method: str
    settings: dict[str, Any]
    sessions: tuple[SessionFigures, ...]
    average: Figure  # of `all`, over the sessions
    drop: Figure  # from the first session to the last
    stages: tuple[StageHeatmap, ...] = ()  # of the first draw

    @property
    def measures(self) -> dict[str, Figure]:
        """What methods are compared by: four of the last session, and two of the whole curve."""
        last = self.sessions[-1]
        figures = last.all, last.base, last.new, last.harmonic, self.average, self.drop
        return {name: it for name, it in zip(COMPARED, figures, strict=True) if it}

    def figures(self) -> Iterator[Figure]:
        for holder in (self, *self.sessions):
            yield from (it for it in vars(holder).values() if isinstance(it, Figure))


class Comparison(NamedTuple):
    first: str
    second: str
    differences: dict[str, Difference]  # the first less the second, by measure


@dataclass(frozen=True)
class Report:
    dataset: str
    backbone: str
    device: str
    protocol: dict[str, Any]
    summary: str  # the protocol in a sentence
    curves: tuple[Curve, ...]
    published: tuple[Published, ...]  # empty unless the protocol is the papers'
    skipped: tuple[Skipped, ...]
    options: tuple[str, ...] = ()  # what else tells it from other runs, such as shared settings
    draws: tuple[str, ...] = ()  # a digest of each one's images

    def __str__(self) -> str:
        return as_table(self)

    def __getitem__(self, method: str) -> Curve:
        for curve in self.curves:
            if curve.method == method:
                return curve
        known = ", ".join(curve.method for curve in self.curves)
        raise HandfulError(f"The report has no method called '{method}'. Choose from {known}.")

    def match(self, other: Curve) -> Curve:
        """What another run's curve is best compared with: its namesake, or else the first."""
        return next((it for it in self.curves if it.method == other.method), self.curves[0])

    def difference(self, first: str, second: str, measure: str = "last") -> Difference:
        """One method less another, paired draw by draw."""
        differences = self.compare(self[first], self[second]).differences
        if measure not in differences:
            raise HandfulError(f"Choose the measure from {', '.join(differences)}.")
        return differences[measure]

    def compare(self, first: Curve, second: Curve) -> Comparison:
        """The curves are its own, or those of a run that it is not `unlike`."""
        ours, theirs = first.measures, second.measures
        differences = {it: self.paired(ours[it], theirs[it]) for it in ours if it in theirs}
        return Comparison(first.method, second.method, differences)

    def paired(self, first: Figure, second: Figure) -> Difference:
        # Draws that are all alike, as with no shots, say no more than one.
        count = 1 if len(set(self.draws)) == 1 else None
        return Difference.paired(first.draws[:count], second.draws[:count])

    def unlike(self, earlier: "Report") -> str:
        """Why the two runs cannot be paired draw by draw, or nothing if they can."""
        if self.draws == earlier.draws != ():
            return ""
        others = [
            f"{name.replace('_', ' ')} {_said(earlier.protocol.get(name))}, not {_said(value)}"
            for name, value in self.protocol.items()
            if name != "lists" and earlier.protocol.get(name) != value
        ]
        if earlier.dataset != self.dataset:
            reason = f"the earlier run was on {earlier.dataset}, not {self.dataset}"
        elif others:
            reason = f"the earlier run had {'; '.join(others)}"
        elif not (self.draws and earlier.draws):
            reason = "one of them does not record its draws"
        else:
            reason = "the earlier run had other images"
        return f"The two runs cannot be paired: {reason}."


def _said(option: object) -> str:
    if isinstance(option, bool):
        return "on" if option else "off"
    return "all" if option is None else str(option)


def as_earlier(curve: Curve) -> Curve:
    return replace(curve, method=f"{curve.method} (earlier)")


def comparisons(report: Report, earlier: Report | None = None) -> list[Comparison]:
    """Of every two methods; then of each with its match in `earlier`, if the two runs pair."""
    found = [report.compare(*pair) for pair in itertools.combinations(report.curves, 2)]
    if earlier and not report.unlike(earlier):
        found += [report.compare(it, as_earlier(earlier.match(it))) for it in report.curves]
    return found


SUMMARY_HEADER = ("Method", "First", "Last", "Base", "New", "Harmonic", "Average", "Drop")
CALIBRATION_HEADER = ("ECE", "ECE new")


def _text(figure: Figure | None, digits: int = 2) -> str:
    return "-" if figure is None else figure.text(digits)


def summary_row(curve: Curve, digits: int = 2) -> list[str]:
    """The cells under `SUMMARY_HEADER` and `CALIBRATION_HEADER`."""
    first, last = curve.sessions[0], curve.sessions[-1]
    figures = first.all, last.all, last.base, last.new, last.harmonic, curve.average, curve.drop
    errors = last.calibration_error, last.calibration_error_new
    return [curve.method, *(_text(it, digits) for it in figures), *(_text(it, 3) for it in errors)]


def published_row(entry: Published, digits: int = 2) -> list[str]:
    curve = entry.accuracy
    ends = (curve[0], curve[-1], statistics.fmean(curve)) if curve else (None,) * 3
    first, last, average, drop = (
        "-" if value is None else f"{value:.{digits}f}" for value in (*ends, entry.drop)
    )
    return [entry.label, first, last, "-", "-", "-", average, drop, "-", "-"]


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _differences_table(report: Report, earlier: Report | None) -> str:
    """Within the run, only the first method's: all pairs would be too many to read."""
    own = [curve.method for curve in report.curves]
    shown = [
        it for it in comparisons(report, earlier) if it.first == own[0] or it.second not in own
    ]
    if not shown:
        return ""
    header = ["Paired difference", *map(str.title, shown[0].differences)]
    rows = [[f"{it.first} - {it.second}", *map(str, it.differences.values())] for it in shown]
    note = "In points, with the 95% interval over the draws."
    if shown[0].differences["last"].low is None:
        note = "In points. An interval needs two draws that differ."
    return f"{_aligned([header, *rows])}\n{note}"


def as_table(
    report: Report, published: Sequence[Published] = (), earlier: Report | None = None
) -> str:
    parts = [f"{report.dataset}, {report.backbone} on {report.device}\n{report.summary}"]
    for curve in report.curves:
        rows = [["Session", "Classes", "All", "Base", "New", "Harmonic", "Changed"]]
        for it in curve.sessions:
            figures = map(_text, (it.all, it.base, it.new, it.harmonic, it.changed))
            rows.append([str(it.number), str(it.classes), *figures])
        parts.append(f"{curve.method}\n{_aligned(rows)}")
    summary = [*map(summary_row, report.curves), *map(published_row, published)]
    parts.append(_aligned([SUMMARY_HEADER + CALIBRATION_HEADER, *summary]))
    return "\n\n".join(filter(None, [*parts, _differences_table(report, earlier)]))


def as_json(report: Report, earlier: Report | None = None) -> str:
    record = asdict(report)
    for curve, measured in zip(record["curves"], report.curves, strict=True):
        curve["stages"] = {stage.title: stage.overlap for stage in measured.stages}
    record["differences"] = [
        {"first": first, "second": second} | {name: asdict(it) for name, it in measures.items()}
        for first, second, measures in comparisons(report, earlier)
    ]
    return json.dumps(record, indent=2, default=str)


def as_rows(report: Report) -> tuple[list[str], list[list[str | float | None]]]:
    """A header, and a row for each measured method, session and measure."""
    rows: list[list[str | float | None]] = [
        [curve.method, session.number, session.classes, measure, figure.mean, figure.spread]
        for curve in report.curves
        for session in curve.sessions
        for measure, figure in vars(session).items()
        if isinstance(figure, Figure)
    ]
    return ["method", "session", "classes", "measure", "mean", "spread"], rows
