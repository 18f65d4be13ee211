"""Accuracy after each session."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from handful.app.theme import font, theme
from handful.app.views.charts.figures import DEFINITIONS, accuracy_in_full, definition
from handful.app.widgets.charts import Plot, Table
from handful.app.widgets.layout import STRETCH, column, holding, row
from handful.app.widgets.text import Label, counted, percent, tooltip
from handful.core.common.snapshots import Accuracy, SessionInfo

SERIES = {"all": "All", "base": "Base", "new": "New", "harmonic": "Balance"}
MEASURED = ("all", "base", "new")
MOST_MARKERS = 40
MOST_TICKS = 12
LABEL_ROOM = 18  # pixels between two percentages, at least


def series_colour(key: str) -> QColor:
    return QColor(theme.colours.series[list(SERIES).index(key)])


def share(session: SessionInfo, key: str) -> float | None:
    figure = getattr(session, key)
    return figure.value if isinstance(figure, Accuracy) else figure


def is_estimated(session: SessionInfo, key: str) -> bool:
    parts = (session.base, session.new) if key == "harmonic" else (getattr(session, key),)
    return any(part is not None and part.estimated for part in parts)


def accuracy_table(sessions: Sequence[SessionInfo]) -> Table:
    fields = {
        "": "value",
        "_low": "low",
        "_high": "high",
        "_images": "images",
        "_left_out": "left_out",
    }
    header = ["session", "classes", *(key + end for key in MEASURED for end in fields)]
    rows = [
        [
            session.number,
            session.classes_seen,
            *(
                getattr(getattr(session, key), name, None)
                for key in MEASURED
                for name in fields.values()
            ),
            session.harmonic,
            session.drop,
        ]
        for session in sessions
    ]
    return [*header, "harmonic_mean", "drop"], rows


class Swatch(QWidget):
    """A series' marker. Without a series, the hollow marker of an estimate."""

    def __init__(self, key: str = "") -> None:
        super().__init__()
        self._key = key
        self.setFixedSize(12, 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = series_colour(self._key) if self._key else theme.colour("muted")
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pg.mkPen(colour, width=1.5, cosmetic=False))
            painter.setBrush(colour if self._key else Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(6, 6), 3.8, 3.8)


class AccuracyPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.sessions: Sequence[SessionInfo] = ()
        self.curves = {key: self.plot(antialias=True) for key in reversed(SERIES)}
        self._edges = pg.PlotCurveItem(), pg.PlotCurveItem()
        self._band = pg.FillBetweenItem(*self._edges)
        self._whisker = pg.PlotCurveItem()  # a band needs two sessions
        for item in (self._band, self._whisker):
            item.setZValue(-1)
            self.addItem(item)
        self.setMouseEnabled(x=False, y=False)
        self.showGrid(y=True, alpha=1)
        self.getAxis("left").setWidth(42)
        self.getAxis("bottom").setStyle(hideOverlappingLabels=False)  # "Base" reaches past the edge
        self.getPlotItem().setContentsMargins(0, 8, 4, 0)
        self._floor = 80
        self.getViewBox().sigResized.connect(self._label_percentages)

    def show_sessions(self, sessions: Sequence[SessionInfo]) -> None:
        self.sessions = sessions
        self.recolour()

    def recolour(self) -> None:
        lowest = min(self._draw_series(key) for key in SERIES)
        scored = [(one.number, one.all) for one in self.sessions if one.all is not None]
        numbers = [number for number, _ in scored]
        lows, highs = (
            [100 * each.low for _, each in scored],
            [100 * each.high for _, each in scored],
        )
        self._edges[0].setData(numbers, lows)
        self._edges[1].setData(numbers, highs)
        wash = series_colour("all")
        wash.setAlphaF(0.14)
        self._band.setBrush(wash)
        self._whisker.setData(numbers[:1] * 2, lows[:1] + highs[:1], pen=self.pen(wash, 14))
        self._whisker.setVisible(len(scored) == 1)
        self._frame(min([lowest, *lows]))

    def hover_text(self, x: float, y: float) -> str:
        if not self.sessions:
            return ""
        session = min(self.sessions, key=lambda one: abs(one.number - x))
        lines = [f"Session {session.number} · {counted(session.classes_seen, 'class')}"]
        lines += [
            f"{SERIES[key]}: {accuracy_in_full(getattr(session, key))}"
            for key in MEASURED
            if getattr(session, key) is not None
        ]
        if session.all is None:
            lines.append("No figure: too few classes had pictures to test them")
        if session.harmonic is not None:
            lines.append(f"{SERIES['harmonic']}: {percent(session.harmonic, 1)}")
        return "\n".join(lines)

    def _draw_series(self, key: str) -> float:
        """Return the lowest percentage drawn."""
        points = [(one, value) for one in self.sessions if (value := share(one, key)) is not None]
        if key != "all" and not any(one.harmonic is not None for one in self.sessions):
            points = []  # with only base classes, or only new ones, it would repeat "all"
        colour, hollow = series_colour(key), theme.colour("surface")
        style = Qt.PenStyle.DashLine if key == "harmonic" else Qt.PenStyle.SolidLine
        self.curves[key].setData(
            np.array([one.number for one, _ in points], float),
            np.array([100 * value for _, value in points], float),
            pen=self.pen(colour, 2.6 if key == "all" else 1.8, style),
            symbol="o",
            symbolSize=8 if len(points) <= MOST_MARKERS else 4,
            symbolPen=self.pen(colour, 1.6),
            symbolBrush=[
                pg.mkBrush(hollow if is_estimated(one, key) else colour) for one, _ in points
            ],
        )
        return min((100 * value for _, value in points), default=100)

    def _frame(self, lowest: float) -> None:
        self._floor = max(0, min(80, 10 * math.floor((lowest - 3) / 10)))
        self.setYRange(self._floor, 100, padding=0.04)
        self._label_percentages()
        numbers = [one.number for one in self.sessions] or [0]
        first, last = numbers[0], max(numbers[-1], numbers[0] + 1)
        self.setXRange(first, last, padding=0.06)
        ticks = numbers[:: math.ceil(len(numbers) / MOST_TICKS)]
        axis = self.getAxis("bottom")
        axis.setTicks([[(number, str(number) if number else "Base") for number in ticks]])
        axis.setLabel("Session", color=theme.colours.muted)
        axis.label.setFont(font("small"))

    def _label_percentages(self) -> None:
        most = min(max(self.getViewBox().height() // LABEL_ROOM, 1), 7)
        step = next(step for step in (5, 10, 20, 50, 100) if (100 - self._floor) / step <= most)
        self.getAxis("left").setTicks([[(y, f"{y}%") for y in range(100, self._floor - 1, -step)]])


class AccuracyChart(QWidget):
    """The plot under its legend."""

    def __init__(self) -> None:
        super().__init__()
        self.plot = AccuracyPlot()
        self._entries = {key: _entry(Swatch(key), SERIES[key], DEFINITIONS[key]) for key in SERIES}
        self._estimate = _entry(Swatch(), "Estimate", DEFINITIONS["estimate"])
        entries = [*self._entries.values(), self._estimate]
        halves = (row(*half, STRETCH, spacing=10) for half in (entries[:3], entries[3:]))
        self._legend = row(next(halves), (next(halves), 1), spacing=0)
        self.setLayout(column(self._legend, (self.plot, 1), spacing=2))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wrap_legend()

    def show_sessions(self, sessions: Sequence[SessionInfo]) -> None:
        self.plot.show_sessions(sessions)
        compares = any(one.harmonic is not None for one in sessions)
        for key, entry in self._entries.items():
            entry.setVisible(compares or key == "all")
        self._estimate.setVisible(any(is_estimated(one, "all") for one in sessions))
        self._wrap_legend()

    def explain(self, *, objects: bool) -> None:
        for key, entry in (("all", self._entries["all"]), ("estimate", self._estimate)):
            entry.setToolTip(tooltip(definition(key, objects=objects)))

    def _wrap_legend(self) -> None:
        shown = [one for one in (*self._entries.values(), self._estimate) if not one.isHidden()]
        fits = sum(one.sizeHint().width() + 10 for one in shown) <= self.width()
        ways = QBoxLayout.Direction
        self._legend.setDirection(ways.LeftToRight if fits else ways.TopToBottom)
        self._legend.setSpacing(10 if fits else 0)
        self._legend.setStretch(1, fits)


def _entry(swatch: Swatch, title: str, definition: str) -> QWidget:
    entry = holding(row(swatch, Label(title, "small"), spacing=4))
    entry.setToolTip(tooltip(definition))
    return entry
