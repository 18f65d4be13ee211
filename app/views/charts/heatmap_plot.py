"""Cosines between prototypes, as a heatmap that zooms."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics, QLinearGradient, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from handful.app.theme import font, theme
from handful.app.widgets.charts import Plot, Table, diverging_colours
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import paint_text
from handful.core.common.snapshots import Heatmap

LABEL_PITCH = 14  # pixels from one class name to the next, at the least
MOST_BOUNDARIES = 24  # more would hide the cells


def heatmap_table(heatmap: Heatmap) -> Table:
    rows = (
        [name, *cosines.astype(float).round(4).tolist()]
        for name, cosines in zip(heatmap.names, heatmap.cosines, strict=True)
    )
    return ["class", *heatmap.names], rows


class NameAxis(pg.AxisItem):  # type: ignore[misc]
    """As many class names as fit, as plain text; those along the bottom stand upright."""

    names: Sequence[str] = ()

    def paint(self, painter: QPainter, *_: Any) -> None:
        area = self.mapRectFromParent(self.geometry())
        is_left = self.orientation == "left"
        start, end = sorted(self.range)
        length, room = (area.height(), area.width()) if is_left else (area.width(), area.height())
        if length <= 0 or end <= start or room < LABEL_PITCH:
            return
        cell = length / (end - start)
        step = math.ceil(LABEL_PITCH / cell)
        first = max(0, math.ceil((start - 0.5) / step) * step)
        painter.save()
        if not is_left:
            painter.rotate(-90)
            painter.translate(-room, 0)
        for index in range(first, min(len(self.names), math.ceil(end - 0.5)), step):
            line = QRectF(0, (index + 0.5 - start) * cell - 9, room - 6, 18)
            paint_text(
                painter,
                line,
                self.names[index],
                font("small"),
                "muted",
                Qt.AlignmentFlag.AlignRight,
            )
        painter.restore()


class HeatmapPlot(Plot):
    """`name_room` is the most pixels that names may take, on the left and below."""

    def __init__(self, name_room: tuple[int, int]) -> None:
        super().__init__(axisItems={side: NameAxis(side) for side in ("left", "bottom")})
        self.heatmap: Heatmap | None = None
        self._name_room = name_room
        self.image = pg.ImageItem(axisOrder="row-major")
        self.boundaries = pg.PlotCurveItem(connect="pairs")
        self._mark = pg.PlotCurveItem()
        for item in (self.image, self.boundaries, self._mark):
            self.addItem(item)
        self.invertY(True)
        self.getViewBox().disableAutoRange()
        self.recolour()

    def show_heatmap(self, heatmap: Heatmap) -> None:
        same_classes = self.heatmap is not None and len(self.heatmap.names) == len(heatmap.names)
        self.heatmap, count = heatmap, len(heatmap.names)
        # Bytes with a lookup table go straight to Qt; floats would be converted at every redraw.
        shades = np.clip(heatmap.cosines * 127.5 + 128, 0, 255).astype(np.uint8)
        self.image.setImage(shades, autoLevels=False)
        edges = np.flatnonzero(np.diff(heatmap.sessions)) + 1
        edges = edges[:: max(1, math.ceil(len(edges) / MOST_BOUNDARIES))]
        along, across = np.repeat(edges, 2), np.tile([0, count], len(edges))
        self.boundaries.setData(np.r_[along, across], np.r_[across, along], connect="pairs")
        self._mark.setData([], [])
        widest = QFontMetrics(font("small")).horizontalAdvance(max(heatmap.names, key=len)) + 18
        left, bottom = self.getAxis("left"), self.getAxis("bottom")
        left.names = bottom.names = heatmap.names
        left.setWidth(min(widest, self._name_room[0]))
        bottom.setHeight(min(widest, self._name_room[1]))
        closest = min(count, 3)
        self.setLimits(xMin=0, xMax=count, yMin=0, yMax=count, minXRange=closest, minYRange=closest)
        if not same_classes:  # the zoom stays while the user compares stages
            self.fit()
        self.viewport().update()

    def fit(self) -> None:
        if self.heatmap is not None:
            whole = (0, len(self.heatmap.names))
            self.setRange(xRange=whole, yRange=whole, padding=0)

    def zoom_to(self, line: int, place: int) -> None:
        self.setRange(xRange=(place - 7, place + 8), yRange=(line - 7, line + 8), padding=0)
        self._mark.setData(place + np.array([0, 1, 1, 0, 0]), line + np.array([0, 0, 1, 1, 0]))

    def recolour(self) -> None:
        self.image.setLookupTable(diverging_colours().getLookupTable(nPts=256, alpha=False))
        for lines, width in ((self.boundaries, 1), (self._mark, 2)):
            lines.setPen(self.pen(theme.colour("text"), width))
            lines.setShadowPen(self.pen(theme.colour("surface"), width * 3))  # shows on any cell

    def hover_text(self, x: float, y: float) -> str:
        heatmap, line, place = self.heatmap, math.floor(y), math.floor(x)
        if heatmap is None or min(line, place) < 0 or max(line, place) >= len(heatmap.names):
            return ""
        names = heatmap.names
        return f"{names[line]}\n{names[place]}\nCosine {heatmap.cosines[line, place]:.2f}"

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()


class ColourBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(44)
        self.setMaximumHeight(260)

    def paintEvent(self, event: QPaintEvent) -> None:
        bar = QRectF(2, 8, 10, self.height() - 16)
        gradient: QLinearGradient = diverging_colours().getGradient(bar.bottomLeft(), bar.topLeft())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("border"))
            painter.setBrush(gradient)
            painter.drawRoundedRect(bar, 4, 4)
            for step, text in enumerate(("1", "0.5", "0", "−0.5", "−1")):
                line = QRectF(17, step * bar.height() / 4, 28, 16)
                paint_text(painter, line, text, font("small"), "muted")


class HeatmapChart(QWidget):
    """The plot beside its colour bar."""

    def __init__(self, name_room: tuple[int, int]) -> None:
        super().__init__()
        self.plot = HeatmapPlot(name_room)
        self.setLayout(row((self.plot, 1), column((ColourBar(), 100), STRETCH), spacing=6))
