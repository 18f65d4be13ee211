"""Accuracy after each session."""

import math
from collections.abc import Sequence
from itertools import dropwhile

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from handful.app.theme import font, theme
from handful.app.views.charts.figures import (
    accuracy_in_full,
    definition,
    measure,
)
from handful.app.views.charts.finding_bars import FindingBars
from handful.app.widgets.charts import Plot, Table
from handful.app.widgets.layout import STRETCH, column, holding, row
from handful.app.widgets.painting import paint_rounded
from handful.app.widgets.text import Label, counted, percent, tooltip
from handful.core.common.findings import SERIES, findings
from handful.core.common.snapshots import SessionInfo, Snapshot

MOST_MARKERS = 40
MOST_TICKS = 12
LABEL_ROOM = 22  # pixels between two percentages, at least
VALUE_ROOM = 44  # and between two that stand over their points
LEAST_PLOT_HEIGHT, LEAST_HEIGHT_WITH_TITLES = 84, 170


def series_colour(key: str) -> QColor:
    return QColor(theme.colours.series[list(SERIES).index(key)])


def accuracy_table(sessions: Sequence[SessionInfo]) -> Table:
    fields = {
        "": "value",
        "_low": "low",
        "_high": "high",
        "_images": "images",
        "_left_out": "left_out",
    }
    header = ["session", "classes", *(key + end for key in SERIES for end in fields)]
    rows = [
        [
            session.number,
            session.classes_seen,
            *(
                getattr(getattr(session, key), name, None)
                for key in SERIES
                for name in fields.values()
            ),
            session.harmonic,
            session.drop,
        ]
        for session in sessions
    ]
    return [*header, "harmonic_mean", "drop"], rows


class Swatch(QWidget):
    def __init__(self, key: str) -> None:
        super().__init__()
        self._key = key
        self.setFixedSize(12, 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_rounded(painter, QRectF(2, 2, 8, 8), series_colour(self._key), 4)


class AccuracyPlot(Plot):
    """One line, for all classes. In detail, the starting and the added classes, with intervals."""

    def __init__(self) -> None:
        super().__init__()
        self.sessions: Sequence[SessionInfo] = ()
        self.series, self._in_detail = ["all"], False
        self.curves = {key: self.plot(antialias=True) for key in reversed(SERIES)}
        self.values: list[pg.TextItem] = []
        self._washes: list[pg.GraphicsObject] = []
        self.setMouseEnabled(x=False, y=False)
        self.showGrid(y=True, alpha=1)
        self.getAxis("left").setWidth(42)
        self.getAxis("left").setZValue(-1000)  # its grid goes under the points
        self.getAxis("bottom").setStyle(hideOverlappingLabels=False)  # they reach past the edge
        self._floor = 0
        self.getViewBox().sigResized.connect(self._label)

    def show_sessions(self, sessions: Sequence[SessionInfo], *, in_detail: bool = False) -> None:
        compares = in_detail and any(one.base and one.new for one in sessions)
        self.sessions = [*dropwhile(lambda one: one.all is None, sessions)]
        self.series = ["base", "new"] if compares else ["all"]
        self._in_detail = in_detail
        self.recolour()

    def recolour(self) -> None:
        while self._washes:
            self.removeItem(self._washes.pop())
        lowest = min(self._draw_series(key) for key in SERIES)
        # The plain chart starts at 0, or the loss of a point would look like a cliff.
        close_up = max(0, min(80, 10 * math.floor((lowest - 3) / 10)))
        self._floor = close_up if self._in_detail else 0
        self._label()

    def hover_text(self, x: float, y: float) -> str:
        if not self.sessions:
            return ""
        session = min(self.sessions, key=lambda one: abs(one.number - x))
        lines = [f"Session {session.number} · {counted(session.classes_seen, 'class')}"]
        lines += [
            f"{SERIES[key]}: {accuracy_in_full(getattr(session, key))}"
            for key in dict.fromkeys(("all", *self.series))
            if getattr(session, key) is not None
        ]
        if session.all is None:
            lines.append("No figure: too few classes had pictures to test them")
        return "\n".join(lines)

    def _draw_series(self, key: str) -> float:
        """Return the lowest percentage drawn."""
        shown = self.sessions if key in self.series else ()
        points = {one.number: figure for one in shown if (figure := getattr(one, key))}
        values = [100 * figure.value for figure in points.values()]
        self.curves[key].setData(
            np.array([*points], float),
            np.array(values, float),
            pen=self.pen(series_colour(key), 2.4),
            symbol="o",
            symbolSize=8 if len(points) <= MOST_MARKERS else 4,
            symbolPen=None,
            symbolBrush=series_colour(key),
        )
        spans = [(it.low, it.high) if self._in_detail else (0, it.value) for it in points.values()]
        if spans:
            self._wash([*points], 100 * np.array(spans), series_colour(key))
        return min((100 * low for low, _ in spans), default=100)

    def _wash(self, numbers: Sequence[float], spans: np.ndarray, colour: QColor) -> None:
        if len(numbers) == 1:  # a lone session gets a column
            numbers, spans = [numbers[0] - 0.08, numbers[0] + 0.08], spans.repeat(2, axis=0)
        colour.setAlphaF(0.13)
        wash = pg.FillBetweenItem(*(pg.PlotCurveItem(numbers, edge) for edge in spans.T), colour)
        wash.setZValue(-1)
        self._washes.append(wash)
        self.addItem(wash)

    def _label(self) -> None:
        box, span = self.getViewBox(), 100 - self._floor
        height = max(box.height() - LABEL_ROOM - 6, 1)  # a value stands above the highest point
        most = min(max(height // LABEL_ROOM, 1), 7)
        step = next(step for step in (5, 10, 20, 50, 100) if span / step <= most)
        self.getAxis("left").setTicks([[(y, f"{y}%") for y in range(100, self._floor - 1, -step)]])
        per_pixel = span / height
        self.setYRange(self._floor - 6 * per_pixel, 100 + LABEL_ROOM * per_pixel, padding=0)
        numbers = [one.number for one in self.sessions] or [0]
        margin = max(0.4, 0.06 * (numbers[-1] - numbers[0]))
        self.setXRange(numbers[0] - margin, numbers[-1] + margin, padding=0)

        room = min(MOST_TICKS, max(box.width() // VALUE_ROOM - 1, 1))
        named = self.sessions[:: -max(1, math.ceil(len(self.sessions) / room))]
        ticks = [(one.number, f"{one.classes_seen:,}") for one in named]
        if named and len(named) <= 0.8 * room:  # a low chart has no title under it
            ticks[-1] = named[-1].number, counted(named[-1].classes_seen, "class")
        self.getAxis("bottom").setTicks([ticks])
        while self.values:
            self.removeItem(self.values.pop())
        for session in named if len(self.series) == 1 else ():
            if session.all is not None:
                value = pg.TextItem(percent(session.all.value), theme.colour("text"))
                value.setFont(font("small", bold=session is self.sessions[-1]))
                value.setAnchor((0.5, 1.05))
                value.setPos(session.number, 100 * session.all.value)
                self.values.append(value)
                self.addItem(value, ignoreBounds=True)


class AccuracyChart(QWidget):
    """What the last teaching did, above the figure after each one if there is room for that."""

    def __init__(self) -> None:
        super().__init__()
        self.sessions: Sequence[SessionInfo] = ()
        self.findings, self.plot = FindingBars(), AccuracyPlot()
        self._titles = {key: Label(look="small") for key in SERIES}
        self._entries = {
            key: holding(row(Swatch(key), title, spacing=4)) for key, title in self._titles.items()
        }
        self.plot.setMinimumSize(0, 0)
        self._legend = holding(row(*self._entries.values(), STRETCH, spacing=12))
        self._axis_title = Label("Classes known, after each teaching", "small")
        self._axis_title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._history = holding(column(self._legend, (self.plot, 1), self._axis_title, spacing=0))
        self._history.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        parts = self.findings, (self._history, 1000), STRETCH
        self.setLayout(column(*parts, spacing=12, margins=(0, 4, 4, 0)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def show_snapshot(self, snapshot: Snapshot, *, in_detail: bool = False) -> None:
        objects = snapshot.look == "objects"
        self.findings.show_findings(findings(snapshot))
        self.sessions = snapshot.sessions
        self.plot.show_sessions(snapshot.sessions, in_detail=in_detail)
        for key, title in self._titles.items():
            title.setText(f"{measure(objects=objects)}, {SERIES[key].lower()}")
        for key, entry in self._entries.items():
            entry.setVisible(key in self.plot.series)
            entry.setToolTip(tooltip(definition(key, objects=objects)))
        self._fit()

    def _fit(self) -> None:
        spare = self.height() - self.findings.heightForWidth(self.width())
        self._history.setVisible(spare >= LEAST_PLOT_HEIGHT)
        self._axis_title.setVisible(spare >= LEAST_HEIGHT_WITH_TITLES)
        self._legend.setVisible(spare >= LEAST_HEIGHT_WITH_TITLES or len(self.plot.series) > 1)
