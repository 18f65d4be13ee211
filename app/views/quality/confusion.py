"""The confusion matrix: true classes down the side, answers along the bottom."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QGraphicsRectItem

from handful.app.theme import font, theme
from handful.app.widgets.charts import Plot
from handful.app.widgets.text import counted
from handful.core.common.arrays import Ints

NAME_WIDTH = 270
NUMBER_GAP = 12
ROOM_FOR_A_COUNT = 20  # pixels of a cell
MOST_PIXELS = 600  # of a side. With more classes only those in view are drawn, several to a pixel


class _ClassAxis(pg.AxisItem):  # type: ignore[misc]
    """Labels as many classes as the zoom leaves room for."""

    def __init__(self, side: str, room: int) -> None:
        super().__init__(side, maxTickLength=0)
        self.labels: Sequence[str] = ()
        self.room = room

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[int, list[float]]]:
        low, high = sorted((low, high))
        step = max(1, math.ceil((high - low) * self.room / max(size, 1)))
        places = range(0, len(self.labels), step)
        return [(step, [place + 0.5 for place in places if low <= place + 0.5 <= high])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self.labels[int(value)] for value in values]


class ConfusionMatrix(Plot):
    chosen = Signal(int, int)  # true, answered

    def __init__(self) -> None:
        axes = {"left": _ClassAxis("left", 15), "bottom": _ClassAxis("bottom", 26)}
        super().__init__(axisItems=axes)
        self._names: Sequence[str] = ()
        self._counts: Mapping[tuple[int, int], int] = {}
        self._cells: Ints = np.zeros((0, 3), np.int64)  # true, answered, count; mistakes last
        self._totals: Ints = np.zeros(0, np.int64)
        self._image = pg.ImageItem(axisOrder="row-major")
        self._marker = QGraphicsRectItem()
        self.addItem(self._image)
        self.addItem(self._marker, ignoreBounds=True)
        self.invertY(True)
        self.plotItem.layout.setContentsMargins(0, 8, 8, 0)  # room for the outermost labels
        self.scene().sigMouseClicked.connect(self._click)
        self.getViewBox().sigRangeChanged.connect(self._follow_zoom)

    def show_counts(self, names: Sequence[str], counts: Mapping[tuple[int, int], int]) -> None:
        """`counts` are by true class and answer, and leave out the empty cells."""
        self._names, self._counts = names, counts
        cells = np.array([(*cell, count) for cell, count in counts.items()], np.int64)
        self._cells = cells[np.argsort(cells[:, 0] != cells[:, 1], kind="stable")]
        self._totals = np.bincount(cells[:, 0], cells[:, 2], len(names)).astype(np.int64)
        metrics, side = QFontMetrics(font("small")), len(names)
        self.getAxis("left").labels = [
            metrics.elidedText(f"{name}  {place}", Qt.TextElideMode.ElideMiddle, NAME_WIDTH)
            for place, name in enumerate(names, 1)
        ]
        widths = map(metrics.horizontalAdvance, self.getAxis("left").labels)
        self.getAxis("left").setWidth(max(widths) + 12)
        self.getAxis("bottom").labels = [str(place + 1) for place in range(side)]
        self.getAxis("bottom").room = metrics.horizontalAdvance(str(side)) + NUMBER_GAP
        for axis in ("left", "bottom"):
            self.getAxis(axis).picture = None
        self.recolour()
        self.setLimits(xMin=0, xMax=side, yMin=0, yMax=side, minXRange=1, minYRange=1)
        self.setRange(xRange=(0, side), yRange=(0, side), padding=0)

    def mark(self, true: int, answered: int | None = None) -> None:
        """Outline one cell, or a whole row."""
        left, width = (0, len(self._names)) if answered is None else (answered, 1)
        self._marker.setRect(left, true, width, 1)

    def recolour(self) -> None:
        self._marker.setPen(pg.mkPen(theme.colour("text"), width=1))
        if not self._names:
            return
        cells, area, step = self._cells, QRect(0, 0, len(self._names), len(self._names)), 1
        if len(self._names) > MOST_PIXELS:
            cells, area = self._in_view()
            step = math.ceil(max(area.width(), area.height()) / MOST_PIXELS)
        true, answered, counts = cells.T
        shares = counts / self._totals[true]
        ground, right, wrong = (
            np.array(theme.colour(tone).getRgb())[:3] for tone in ("window", "classify", "danger")
        )
        ink = np.where((true == answered)[:, None], right, wrong)
        height, width = (math.ceil(side / step) for side in (area.height(), area.width()))
        pixels = np.full((height, width, 3), ground, np.uint8)
        places = (true - area.top()) // step, (answered - area.left()) // step
        pixels[places] = ground + (ink - ground) * (0.2 + 0.8 * shares[:, None])
        self._image.setImage(pixels, levels=None, autoLevels=False)
        self._image.setRect(QRectF(area.left(), area.top(), width * step, height * step))

    def hover_text(self, x: float, y: float) -> str:
        if not (0 <= x < len(self._names) and 0 <= y < len(self._names)):
            return ""
        true, answered = int(y), int(x)
        count = self._counts.get((true, answered), 0)
        share = f"{count:,} of {counted(self._totals[true], 'image')}"
        return f"Truly {self._names[true]}\nAnswered {self._names[answered]}\n{share}"

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        box = self.getViewBox()
        (left, right), (top, bottom) = box.viewRange()
        if min(box.width() / (right - left), box.height() / (bottom - top)) < ROOM_FOR_A_COUNT:
            return
        with QPainter(self.viewport()) as painter:
            painter.setFont(font("small"))
            painter.setClipRect(box.sceneBoundingRect())
            for true, answered, count in self._in_view()[0].tolist():
                strong = count > 0.55 * self._totals[true]
                painter.setPen(theme.colour("surface" if strong else "text"))
                cell = box.mapViewToScene(QRectF(answered, true, 1, 1)).boundingRect()
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, str(count))

    def _in_view(self) -> tuple[Ints, QRect]:
        area, (true, answered, _) = self.getViewBox().viewRect().toAlignedRect(), self._cells.T
        within = (area.top() <= true) & (true <= area.bottom())
        return self._cells[within & (area.left() <= answered) & (answered <= area.right())], area

    def _follow_zoom(self) -> None:
        if len(self._names) > MOST_PIXELS:
            self.recolour()

    def _click(self, event: Any) -> None:
        point = self.getViewBox().mapSceneToView(event.scenePos())
        if self.hover_text(point.x(), point.y()):
            self.chosen.emit(int(point.y()), int(point.x()))
