"""A benchmark's accuracy curves, over the table in which the user picks them."""

from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from handful.app.theme import font, theme
from handful.app.views.charts.accuracy_plot import MOST_TICKS
from handful.app.widgets.charts import Plot
from handful.app.widgets.layout import column
from handful.app.widgets.text import tooltip
from handful.core.research.benchmark.report import (
    SUMMARY_HEADER,
    Figure,
    Report,
    published_row,
    summary_row,
)

ROW_HEIGHT = 22
MEASURES = {"all": "All", "base": "Base", "new": "New", "harmonic": "Harmonic"}
DEFINITIONS = {
    "Method": "Tick a row to draw it. Published figures were not measured here.",
    "First": "Accuracy on all classes in the first session, in per cent",
    "Last": "Accuracy on all classes in the last session: mean ± standard deviation over the draws",
    "Base": "Last-session accuracy on images of the base classes, among all classes",
    "New": "Last-session accuracy on images of the new classes, among all classes",
    "Harmonic": "Harmonic mean of Base and New",
    "Average": "Accuracy on all classes, averaged over the sessions",
    "Drop": "First less Last",
}


@dataclass(frozen=True)
class Line:
    label: str
    points: dict[int, Figure]  # by session
    colour: QColor
    published: bool


class CurvePlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.setMouseEnabled(x=False, y=False)
        self.showGrid(y=True, alpha=0.7)
        self.getPlotItem().setContentsMargins(0, 8, 4, 0)
        self._legend = self.getPlotItem().legend = pg.LegendItem(frame=False, verSpacing=-6)
        grid = self.getPlotItem().layout  # beside the curves, since no corner is always free
        grid.addItem(self._legend, 2, 3, Qt.AlignmentFlag.AlignTop)
        grid.setColumnStretchFactor(3, 0)

    def show_lines(self, lines: list[Line]) -> None:
        self.lines = lines = [line for line in lines if line.points]
        self.clear()
        self._legend.setLabelTextColor(theme.colour("text"))
        self._legend.setLabelTextSize(f"{font('small').pointSizeF()}pt")
        for line in lines:
            self._draw(line)
        self._legend.setMaximumSize(self._legend.layout.minimumSize())
        numbers = sorted({number for line in lines for number in line.points})
        ticks = numbers[:: len(numbers) // MOST_TICKS + 1]
        self.getAxis("bottom").setTicks([[(number, str(number)) for number in ticks]])
        self.getAxis("bottom").setLabel("Session", color=theme.colours.muted)
        self.getAxis("left").setLabel("Accuracy, %", color=theme.colours.muted)
        self.autoRange(padding=0.05)

    def hover_text(self, x: float, y: float) -> str:
        here = [
            (line.label, line.points[round(x)]) for line in self.lines if round(x) in line.points
        ]
        here.sort(key=lambda entry: -entry[1].mean)
        entries = "".join(f"\n{label}: {figure.text()}" for label, figure in here)
        return entries and f"Session {round(x)}{entries}"

    def _draw(self, line: Line) -> None:
        numbers, figures = list(line.points), line.points.values()
        means = [figure.mean for figure in figures]
        look: dict[str, Any] = {"pen": pg.mkPen(line.colour, width=1.5, style=Qt.PenStyle.DashLine)}
        if not line.published:
            pen = pg.mkPen(line.colour, width=2.2)
            look = {"pen": pen, "symbolPen": None, "symbolBrush": line.colour, "symbolSize": 7}
            edges = (
                pg.PlotCurveItem(numbers, [it.mean + side * (it.spread or 0) for it in figures])
                for side in (-1, 1)
            )
            wash = QColor(line.colour)
            wash.setAlphaF(0.14)
            self.addItem(pg.FillBetweenItem(*edges, brush=wash))
        self.plot(numbers, means, name=line.label, antialias=True, **look)


class Curves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._report: Report | None = None
        self._measure = "all"
        self.boxes: list[QCheckBox] = []  # one for each row
        self.plot = CurvePlot()
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setFont(font("small"))
        self.table.setHeaderLabels(SUMMARY_HEADER)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for place, title in enumerate(SUMMARY_HEADER):
            self.table.headerItem().setToolTip(place, tooltip(DEFINITIONS[title]))
        self.setLayout(column((self.plot, 2), (self.table, 1)))
        theme.changed.connect(self._redraw)

    def show_report(self, report: Report) -> None:
        self._report = report
        rows = [(summary_row(curve, 1), "Measured here", True) for curve in report.curves]
        rows += [(published_row(it, 1), it.source, bool(it.accuracy)) for it in report.published]
        self.table.clear()
        self.boxes = []
        for place, (cells, origin, has_curve) in enumerate(rows):
            box = QCheckBox(cells[0])
            box.setChecked(place < len(report.curves))
            box.setEnabled(has_curve)
            box.setFont(font("small"))
            box.setToolTip(tooltip(f"{cells[0]}\n{origin}"))
            box.toggled.connect(self._redraw)
            self.boxes.append(box)
            item = QTreeWidgetItem(self.table, ["", *cells[1 : len(SUMMARY_HEADER)]])
            item.setSizeHint(0, QSize(0, ROW_HEIGHT))
            self.table.setItemWidget(item, 0, box)
        self._redraw()

    def show_measure(self, measure: str) -> None:
        self._measure = measure
        self._redraw()

    def _redraw(self) -> None:
        if self._report is None:
            return
        measure, series = self._measure, theme.colours.series
        every = [
            {it.number: figure for it in curve.sessions if (figure := getattr(it, measure))}
            for curve in self._report.curves
        ] + [
            {
                number: Figure.of([it])
                for number, it in enumerate(entry.accuracy)
                if measure == "all"
            }
            for entry in self._report.published
        ]
        lines: list[Line] = []
        for place, (box, points) in enumerate(zip(self.boxes, every, strict=True)):
            if box.isChecked():
                laps, tone = divmod(len(lines), len(series))
                colour = QColor(series[tone]).darker(100 + 60 * laps)
                lines.append(Line(box.text(), points, colour, place >= len(self._report.curves)))
        self.plot.show_lines(lines)
