"""Figures by session, as lines with a band."""

from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from handful.app.theme import theme
from handful.app.views.charts.accuracy_plot import MOST_TICKS
from handful.app.widgets.charts import Plot
from handful.core.research.benchmark.report import Figure

MEASURED, EARLIER, PUBLISHED = Qt.PenStyle.SolidLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashLine


@dataclass(frozen=True)
class Line:
    label: str
    points: dict[int, Figure]  # by session; the band is each one's spread
    colour: QColor
    style: Qt.PenStyle = MEASURED


class CurvePlot(Plot):
    def __init__(self, quantity: str) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._quantity = quantity
        self.setMouseEnabled(x=False, y=False)
        self.showGrid(y=True, alpha=0.7)
        self.getPlotItem().setContentsMargins(0, 8, 4, 0)
        self.getAxis("left").enableAutoSIPrefix(False)

    def show_lines(self, lines: list[Line], *, zero: bool = False) -> None:
        self.lines = lines = [line for line in lines if line.points]
        self.clear()
        numbers = sorted({number for line in lines for number in line.points})
        if zero:
            self.plot(numbers, [0] * len(numbers), pen=self.pen(theme.colour("text"), 1.5))
        for line in lines:
            self._draw(line)
        ticks = numbers[:: len(numbers) // MOST_TICKS + 1]
        self.getAxis("bottom").setTicks([[(number, str(number)) for number in ticks]])
        self.getAxis("bottom").setLabel("Session", color=theme.colours.muted)
        self.getAxis("left").setLabel(self._quantity, color=theme.colours.muted)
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
        look: dict[str, Any] = {"pen": self.pen(line.colour, 2, line.style)}
        if line.style != PUBLISHED:
            size = 7 if line.style == MEASURED else 4
            look |= {"symbolPen": None, "symbolBrush": line.colour, "symbolSize": size}
        if line.style == MEASURED:
            edges = (
                pg.PlotCurveItem(numbers, [it.mean + side * (it.spread or 0) for it in figures])
                for side in (-1, 1)
            )
            wash = QColor(line.colour)
            wash.setAlphaF(0.14)
            self.addItem(pg.FillBetweenItem(*edges, brush=wash))
        self.plot(numbers, [figure.mean for figure in figures], antialias=True, **look)
