"""What a benchmark found. Accuracies are in per cent, as the papers give them."""

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from handful.core.common.arrays import Floats
from handful.core.common.results import Skipped
from handful.core.research.benchmark.published import Published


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


def as_table(report: Report, published: Sequence[Published] = ()) -> str:
    parts = [f"{report.dataset}, {report.backbone} on {report.device}\n{report.summary}"]
    for curve in report.curves:
        rows = [["Session", "Classes", "All", "Base", "New", "Harmonic"]]
        for it in curve.sessions:
            figures = map(_text, (it.all, it.base, it.new, it.harmonic))
            rows.append([str(it.number), str(it.classes), *figures])
        parts.append(f"{curve.method}\n{_aligned(rows)}")
    summary = [*map(summary_row, report.curves), *map(published_row, published)]
    parts.append(_aligned([SUMMARY_HEADER + CALIBRATION_HEADER, *summary]))
    return "\n\n".join(parts)


def as_json(report: Report) -> str:
    record = asdict(report)
    for curve, measured in zip(record["curves"], report.curves, strict=True):
        curve["stages"] = {stage.title: stage.overlap for stage in measured.stages}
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
