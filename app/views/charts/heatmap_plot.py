"""Cosines between prototypes, as a heatmap that zooms."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import (
    QFontMetrics,
    QLinearGradient,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from handful.app.theme import font, theme
from handful.app.views.charts.figures import likeness
from handful.app.views.charts.name_axis import LEADER, NameAxis, newest_classes
from handful.app.views.classes.class_list import paint_class_picture
from handful.app.widgets.charts import Plot, Table, diverging_colours
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import paint_text
from handful.core.common.snapshots import ClassInfo, Heatmap

MOST_BOUNDARIES = 24  # more would hide the cells
NAMES_SHARE = 0.4  # of the plot, at the most
COVER_SIDE = 64
SCALE = ("1", "0.5", "0", "−0.5", "−1")


def heatmap_table(heatmap: Heatmap) -> Table:
    rows = (
        [name, *cosines.astype(float).round(4).tolist()]
        for name, cosines in zip(heatmap.names, heatmap.cosines, strict=True)
    )
    return ["class", *heatmap.names], rows


def room_for(names: Sequence[str]) -> int:
    return QFontMetrics(font("small")).horizontalAdvance(max(names, key=len)) + LEADER + 12


class Covers(QWidget):
    """A picture of each class at the cell under the pointer."""

    def __init__(self) -> None:
        super().__init__()
        self.classes: Sequence[ClassInfo] = ()
        self.setFixedSize(2 * COVER_SIDE + 6, COVER_SIDE + 3)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for place, info in enumerate(self.classes):
                area = QRectF(place * (COVER_SIDE + 6), 3, COVER_SIDE, COVER_SIDE)
                paint_class_picture(painter, area, info)


class HeatmapPlot(Plot):
    """`name_room` is the most pixels that names may take, on the left and below."""

    chosen = Signal(int, int)  # a cell's row and column

    def __init__(self, name_room: tuple[int, int]) -> None:
        self.covers = Covers()
        axes = {side: NameAxis(side) for side in ("left", "bottom")}
        super().__init__(self.covers, axisItems=axes)
        self.heatmap: Heatmap | None = None
        self._name_room, self._name_share = name_room, NAMES_SHARE
        self._classes: dict[str, ClassInfo] = {}
        self._shades: dict[int, Any] = {}  # by how many classes share a side of a cell
        self.image = pg.ImageItem(axisOrder="row-major")
        self.boundaries = pg.PlotCurveItem(connect="pairs")
        self._mark = pg.PlotCurveItem()
        for item in (self.image, self.boundaries, self._mark):
            self.addItem(item)
        self.invertY(True)
        box = self.getViewBox()
        box.disableAutoRange()
        box.sigRangeChanged.connect(self._shade)
        box.sigResized.connect(self._shade)
        self.sigDeviceRangeChanged.connect(self._make_room_for_names)
        self.scene().sigMouseClicked.connect(self._click)
        self.recolour()

    def show_classes(self, classes: Sequence[ClassInfo]) -> None:
        """For their pictures."""
        self._classes = {info.name: info for info in classes}

    def classes_at(self, line: int, place: int) -> list[ClassInfo]:
        assert self.heatmap is not None
        names = self.heatmap.names[line], self.heatmap.names[place]
        known = all(name in self._classes for name in names)
        return [self._classes[name] for name in names] if known else []

    def show_heatmap(self, heatmap: Heatmap) -> None:
        same_classes = self.heatmap is not None and self.heatmap.names == heatmap.names
        self.heatmap, count = heatmap, len(heatmap.names)
        # Bytes with a lookup table go straight to Qt; floats would be converted at every redraw.
        self._shades = {1: np.clip(heatmap.cosines * 127.5 + 128, 0, 255).astype(np.uint8)}
        self._draw_boundaries(heatmap.sessions)
        self._mark.setData([], [])
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.names, axis.newest = heatmap.names, newest_classes(heatmap.sessions)
        self._make_room_for_names()
        self.hide_hover()
        closest = min(count, 3)
        self.setLimits(xMin=0, xMax=count, yMin=0, yMax=count, minXRange=closest, minYRange=closest)
        if not same_classes:  # the zoom stays while the user compares stages
            self.fit()
        self._shade()
        self.viewport().update()

    def set_name_room(self, left: int, below: int) -> None:
        """For a plot whose owner has set the room aside, however large a share it is."""
        self._name_room, self._name_share = (left, below), 1.0
        self._make_room_for_names()

    def fit(self) -> None:
        if self.heatmap is not None:
            whole = (0, len(self.heatmap.names))
            self.setRange(xRange=whole, yRange=whole, padding=0)

    def zoom_to(self, line: int, place: int) -> None:
        self.setRange(xRange=(place - 7, place + 8), yRange=(line - 7, line + 8), padding=0)

    def mark(self, line: int, place: int) -> None:
        self._mark.setData(place + np.array([0, 1, 1, 0, 0]), line + np.array([0, 0, 1, 1, 0]))

    def recolour(self) -> None:
        self.image.setLookupTable(diverging_colours().getLookupTable(nPts=256, alpha=False))
        for lines, width in ((self.boundaries, 1), (self._mark, 2)):
            lines.setPen(self.pen(theme.colour("text"), width))
            lines.setShadowPen(self.pen(theme.colour("surface"), width * 3))  # shows on any cell

    def hover_text(self, x: float, y: float) -> str:
        if self.heatmap is None or (cell := self._cell_at(x, y)) is None:
            return ""
        self.covers.classes = self.classes_at(*cell)
        self.covers.setVisible(any(info.thumbnail for info in self.covers.classes))
        self.covers.update()
        first, second = (self.heatmap.names[place] for place in cell)
        return f"{first}\n{second}\n{likeness(self.covers.classes, self.heatmap.cosines[cell])}"

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def _make_room_for_names(self) -> None:
        if self.heatmap is not None:
            widest = room_for(self.heatmap.names)
            left, below = self._name_room
            self.getAxis("left").setWidth(min(widest, left, self._name_share * self.width()))
            self.getAxis("bottom").setHeight(min(widest, below, self._name_share * self.height()))

    def _cell_at(self, x: float, y: float) -> tuple[int, int] | None:
        cell = math.floor(y), math.floor(x)
        count = len(self.heatmap.names) if self.heatmap else 0
        return cell if min(cell) >= 0 and max(cell) < count else None

    def _click(self, event: Any) -> None:
        box = self.getViewBox()
        point = box.mapSceneToView(event.scenePos())
        cell = self._cell_at(point.x(), point.y())
        if cell is not None and box.sceneBoundingRect().contains(event.scenePos()):
            self.chosen.emit(*cell)

    def _draw_boundaries(self, sessions: Sequence[int]) -> None:
        steps = np.diff(sessions)
        in_sessions = (steps >= 0).all()
        edges = np.flatnonzero(steps * in_sessions) + 1
        edges = edges[:: max(1, math.ceil(len(edges) / MOST_BOUNDARIES))]
        along, across = np.repeat(edges, 2), np.tile([0, len(sessions)], len(edges))
        self.boundaries.setData(np.r_[along, across], np.r_[across, along], connect="pairs")

    def _shade(self) -> None:
        """Where cells share a pixel it shows the closest pair, which Qt would drop by chance."""
        if not self._shades:
            return
        box = self.getViewBox()
        view, pixels = box.viewRect(), box.size() * self.devicePixelRatioF()
        crowd = max(view.width() / max(pixels.width(), 1), view.height() / max(pixels.height(), 1))
        pooled = 2 ** math.ceil(math.log2(max(crowd, 1)))
        if pooled not in self._shades:
            starts = np.arange(0, len(self._shades[1]), pooled)
            rows = np.maximum.reduceat(self._shades[1], starts, axis=0)
            self._shades[pooled] = np.maximum.reduceat(rows, starts, axis=1)
        shades = self._shades[pooled]
        if self.image.image is None or not np.may_share_memory(self.image.image, shades):
            self.image.setImage(shades, autoLevels=False)
            self.image.setRect(0, 0, len(shades) * pooled, len(shades) * pooled)


class ColourBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(21 + max(map(QFontMetrics(font("small")).horizontalAdvance, SCALE)))
        self.setMaximumHeight(260)

    def paintEvent(self, event: QPaintEvent) -> None:
        bar = QRectF(2, 8, 10, self.height() - 16)
        gradient: QLinearGradient = diverging_colours().getGradient(bar.bottomLeft(), bar.topLeft())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("border"))
            painter.setBrush(gradient)
            painter.drawRoundedRect(bar, 4, 4)
            for step, text in enumerate(SCALE):
                line = QRectF(17, step * bar.height() / 4, self.width() - 17, 16)
                paint_text(painter, line, text, font("small"), "muted")


class HeatmapChart(QWidget):
    """The plot beside its colour bar."""

    def __init__(self, name_room: tuple[int, int]) -> None:
        super().__init__()
        self.plot = HeatmapPlot(name_room)
        self.setLayout(row((self.plot, 1), column((ColourBar(), 100), STRETCH), spacing=6))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow card the cells would be tall slivers."""
        spare = max(0, self.height() - self.width())
        self.setContentsMargins(0, spare // 2, 0, spare // 2)
