"""A benchmark's report as files. The charts are drawn without Qt."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from handful.core.common.files import written_whole
from handful.core.outputs.tables import save_csv
from handful.core.research.benchmark.published import Published
from handful.core.research.benchmark.report import Curve, Report, as_json, as_rows, as_table

MEASURES = {"all": "All classes", "base": "Base classes", "new": "New classes"}


def _plot(axes: Axes, curve: Curve, measure: str, label: str, **style: object) -> None:
    points = [
        (session.number, figure.mean, figure.spread or 0)
        for session in curve.sessions
        if (figure := getattr(session, measure))
    ]
    if points:
        numbers, means, spreads = np.array(points).T
        (line,) = axes.plot(numbers, means, marker="o", markersize=3, label=label, **style)  # type: ignore[arg-type]
        axes.fill_between(
            numbers, means - spreads, means + spreads, color=line.get_color(), alpha=0.15, lw=0
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Session")
    axes.grid(alpha=0.25)


def _save(canvas: Canvas, report: Report, path: Path) -> None:
    canvas.suptitle(f"{report.dataset}, {report.backbone}", parse_math=False)
    with written_whole(path) as scratch:
        canvas.savefig(scratch, format="png", dpi=120)


def save_accuracy_chart(report: Report, published: Sequence[Published], path: Path) -> None:
    last = report.curves[0].sessions[-1]
    measures = list(MEASURES) if last.harmonic else ["all"]
    canvas = Canvas((3 + 3.6 * len(measures), 4.2), layout="constrained")
    panels = canvas.subplots(1, len(measures), squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=True):
        axes.set_title(MEASURES[measure])
        for curve in report.curves:
            _plot(axes, curve, measure, curve.method)
    for entry in published:
        if entry.accuracy:
            panels[0].plot(entry.accuracy, "--", linewidth=1, label=entry.label)
    panels[0].set_ylabel("Accuracy, per cent")
    canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    _save(canvas, report, path)


def save_collapse_chart(report: Report, curves: Sequence[Curve], path: Path) -> None:
    """Figures 7 to 9 of the feature-transformation paper, with the spread beside the mean."""
    canvas = Canvas((10.2, 4), layout="constrained")
    mean, spread = canvas.subplots(1, 2)
    for axes, measure in ((mean, "cosine"), (spread, "cosine_spread")):
        _plot(axes, curves[0], f"{measure}_before", "backbone")
        for curve in curves:
            _plot(axes, curve, f"{measure}_after", f"after {curve.method}")
    sessions = [session for session in curves[0].sessions if session.classes > 1]
    numbers = [session.number for session in sessions]
    mean.plot(numbers, [-1 / (session.classes - 1) for session in sessions], "k--", label="ideal")
    spread.plot(numbers, [0] * len(numbers), "k--")
    mean.set_title("Mean centred cosine between prototypes")
    spread.set_title("Its standard deviation over the pairs")
    canvas.legend(*mean.get_legend_handles_labels(), loc="outside right center", frameon=False)
    _save(canvas, report, path)


def save_stage_heatmaps(report: Report, curves: Sequence[Curve], path: Path) -> None:
    """Figure 8 of the EPRC paper: a row for each method, a column for each of its stages."""
    columns = max(len(curve.stages) for curve in curves)
    canvas = Canvas((1 + 3 * columns, 0.4 + 3.3 * len(curves)), layout="constrained")
    grid = canvas.add_gridspec(len(curves), columns)
    for row, curve in enumerate(curves):
        for column, stage in enumerate(curve.stages):
            axes = canvas.add_subplot(grid[row, column])
            image = axes.imshow(stage.cosines, cmap="RdBu_r", vmin=-1, vmax=1)
            axes.set_title(f"{stage.title}\nmean |cosine| {stage.overlap:.3f}", fontsize="medium")
            axes.set_ylabel("" if column else curve.method)
    canvas.colorbar(image, ax=canvas.axes, label="Cosine between prototypes", shrink=0.8)
    _save(canvas, report, path)


def save_report(
    report: Report, published: Sequence[Published], folder: Path, earlier: Report | None = None
) -> None:
    texts = {"txt": as_table(report, published, earlier), "json": as_json(report, earlier)}
    for name, text in texts.items():
        with written_whole(folder / f"benchmark.{name}") as scratch:
            scratch.write_text(text + "\n", "utf-8")
    save_csv(folder / "benchmark.csv", *as_rows(report))
    save_accuracy_chart(report, published, folder / "benchmark-accuracy.png")
    if staged := [curve for curve in report.curves if len(curve.stages) > 1]:
        save_collapse_chart(report, staged, folder / "benchmark-collapse.png")
        save_stage_heatmaps(report, staged, folder / "benchmark-heatmaps.png")
