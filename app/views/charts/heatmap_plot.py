"""Cosines between classes, as square cells with a name for each row."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from handful.app.theme import font, theme
from handful.app.views.charts.figures import likeness, signed
from handful.app.views.charts.heatmap_layout import GAP, PITCH, Grid, arrange
from handful.app.views.classes.class_list import paint_class_picture
from handful.app.widgets.charts import HoverCard, diverging_colours
from handful.app.widgets.painting import paint_rounded
from handful.app.widgets.text import paint_text
from handful.core.actions.heatmaps import session_edges
from handful.core.common.abridging import abridged
from handful.core.common.snapshots import ClassInfo, Heatmap

NAMES_SHARE = 0.6  # of the width, at the most
LEAST_CELL_WITH_FIGURE = 38
LEAST_CELL_WITH_EDGES = 11
COVER_SIDE = 64
RIGHT = Qt.AlignmentFlag.AlignRight


def shaded(cosines: np.ndarray, pixels: float) -> QImage:
    """Where cells share a pixel it shows the closest pair, which Qt would drop by chance."""
    if (pooled := math.ceil(max(cosines.shape) / max(pixels, 1))) > 1:
        for axis in (0, 1):
            starts = np.arange(0, cosines.shape[axis], pooled)
            cosines = np.maximum.reduceat(cosines, starts, axis=axis)
    shades = np.clip(cosines * 127.5 + 128, 0, 255).astype(np.uint8)
    colours = diverging_colours().getLookupTable(nPts=256, alpha=False)[shades]
    height, width = shades.shape
    return QImage(colours.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()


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


class HeatmapPlot(QWidget):
    """With more classes than it can name, it shows a part that scrolls, or all without names."""

    chosen = Signal(int, int)  # a cell's row and column
    moved = Signal()
    zoomed = Signal()

    def __init__(self, *, whole: bool = False) -> None:
        super().__init__()
        self.heatmap: Heatmap | None = None
        self.whole = whole
        self.grid = Grid(1, 0, 0)
        self.cells = QRectF()
        self.first = (0, 0)  # the row and column at the top left
        self.labels: list[str] = []
        self.covers = Covers()
        self.hover = HoverCard(self, self.covers)
        self._middle = QPointF()  # in cells: what stays in sight
        self._classes: dict[str, ClassInfo] = {}
        self._marked: tuple[int, int] | None = None
        self._pointed: tuple[int, int] | None = None
        self._grip: tuple[QPointF, QPointF] | None = None  # the pointer and `_middle`, at a press
        self._dragged = False
        self._image: QImage | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("Cosine similarity between classes")
        theme.changed.connect(self._arrange)

    @property
    def count(self) -> int:
        return len(self.heatmap.names) if self.heatmap else 0

    @property
    def scrolls(self) -> bool:
        return min(self.grid.rows, self.grid.columns) < self.count

    def show_classes(self, classes: Sequence[ClassInfo]) -> None:
        """For their pictures."""
        self._classes = {info.name: info for info in classes}

    def classes_at(self, line: int, place: int) -> list[ClassInfo]:
        assert self.heatmap is not None
        names = self.heatmap.names[line], self.heatmap.names[place]
        known = all(name in self._classes for name in names)
        return [self._classes[name] for name in names] if known else []

    def show_heatmap(self, heatmap: Heatmap) -> None:
        if self.heatmap is None or self.heatmap.names != heatmap.names:
            newest = len(heatmap.names) - int(np.argmax(heatmap.sessions[::-1])) - 0.5
            self._middle = QPointF(newest, newest)
        self.heatmap, self._marked = heatmap, None
        self._point_at(None)
        self._arrange()

    def show_whole(self, whole: bool) -> None:
        self.whole = whole
        self._arrange()
        self.zoomed.emit()

    def centre_on(self, middle: QPointF) -> None:
        self._middle = middle
        self._scroll()

    def follow(self, other: "HeatmapPlot") -> None:
        if (self.whole, self._middle) != (other.whole, other._middle):
            self._middle = other._middle
            self.show_whole(other.whole)

    def mark(self, line: int, place: int) -> None:
        self._marked = line, place
        self.update()

    def area_of(self, line: int, place: int) -> QRectF:
        cell, (top, left) = self.grid.cell, self.first
        corner = self.cells.topLeft() + QPointF(place - left, line - top) * cell
        return QRectF(corner.x(), corner.y(), cell, cell)

    def fill(self, width: int, height: int) -> None:
        """Unlike `resize`, this takes effect while it is hidden too."""
        self.resize(width, height)
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.heatmap is None:
            return
        (top, left), grid = self.first, self.grid
        rows, columns = range(top, top + grid.rows), range(left, left + grid.columns)
        if self._image is None:
            in_sight = self.heatmap.cosines[top : rows.stop, left : columns.stop]
            self._image = shaded(in_sight, self.cells.width() * self.devicePixelRatioF())
        with QPainter(self) as painter:
            painter.drawImage(self.cells, self._image)
            if grid.left:
                self._paint_names(painter, rows, columns)
            if grid.cell >= LEAST_CELL_WITH_FIGURE:
                self._paint_figures(painter, self._image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setClipRect(self.cells.adjusted(-1, -1, 1, 1))
            if grid.cell >= LEAST_CELL_WITH_EDGES:
                self._paint_lines(painter, {*rows, *columns} - {0}, theme.colour("surface", 0.45))
            self._paint_lines(painter, session_edges(self.heatmap.sessions), theme.colour("text"))
            for cell in filter(None, (self._marked, self._pointed)):
                for tone, width in (("surface", 4), ("text", 2)):  # shows on any colour
                    painter.setPen(QPen(theme.colour(tone), width))
                    painter.drawRect(self.area_of(*cell))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip, self._dragged = (event.position(), self._middle_in_sight()), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None and self.scrolls:
            way = event.position() - self._grip[0]
            self._dragged |= way.manhattanLength() > QApplication.startDragDistance()
            if self._dragged:
                self.centre_on(self._grip[1] - way / self.grid.cell)
        self._point_at(event.position().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip and not self._dragged and (cell := self._cell_at(event.position())):
            self.chosen.emit(*cell)
        self._grip = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (self.scrolls or not self.grid.left) and (cell := self._cell_at(event.position())):
            self._middle = QPointF(cell[1] + 0.5, cell[0] + 0.5)
            self._point_at(None)
            self.show_whole(not self.whole)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.scrolls:
            way = QPointF(event.angleDelta()) / 40
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not way.x():
                way = way.transposed()
            self.centre_on(self._middle_in_sight() - way)
            self._point_at(event.position().toPoint())

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def _arrange(self) -> None:
        if self.heatmap is None:
            return
        width_of = QFontMetrics(font("small")).horizontalAdvance
        most, names = NAMES_SHARE * self.width(), self.heatmap.names
        self.labels, widest = list(names), max(map(width_of, names))
        if widest > most:
            self.labels = abridged(names, lambda name: width_of(name) <= most)
            widest = int(min(max(map(width_of, self.labels)), most))
        room = self.width() - 2, self.height() - 2
        digits = width_of(str(self.count)) + 2
        grid = self.grid = arrange(*room, self.count, widest + 2, digits, self.whole)
        width, height = grid.columns * grid.cell, grid.rows * grid.cell
        corner = (self.width() + grid.left - width) // 2, (self.height() - grid.below - height) // 2
        self.cells = QRectF(*corner, width, height)
        self._scroll()

    def _scroll(self) -> None:
        middle = self._middle_in_sight()
        self.first = (
            round(middle.y() - self.grid.rows / 2),
            round(middle.x() - self.grid.columns / 2),
        )
        self._image = None
        self.update()
        self.moved.emit()

    def _middle_in_sight(self) -> QPointF:
        wanted = (self._middle.x(), self.grid.columns / 2), (self._middle.y(), self.grid.rows / 2)
        return QPointF(*(min(max(at, half), self.count - half) for at, half in wanted))

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        way = (point - self.cells.topLeft()) / self.grid.cell
        if 0 <= way.y() < self.grid.rows and 0 <= way.x() < self.grid.columns:
            return self.first[0] + int(way.y()), self.first[1] + int(way.x())
        return None

    def _point_at(self, pointer: QPoint | None) -> None:
        cell = self._pointed = None if pointer is None else self._cell_at(QPointF(pointer))
        self.update()
        if pointer is None or cell is None or self.heatmap is None:
            self.hover.hide()
            return
        self.covers.classes = self.classes_at(*cell)
        self.covers.setVisible(any(info.thumbnail for info in self.covers.classes))
        self.covers.update()
        pair = [self.heatmap.names[place] for place in cell]
        by_name = not self.heatmap.by_name.isdisjoint(pair)
        text = "\n".join([*pair, likeness(self.heatmap.cosines[cell], by_name=by_name)])
        self.hover.show_at(text, pointer)

    def _paint_names(self, painter: QPainter, rows: range, columns: range) -> None:
        assert self.heatmap is not None
        heatmap, grid, cells = self.heatmap, self.grid, self.cells
        face = font("small")
        if grid.cell < PITCH:
            face.setPixelSize(int(grid.cell) - 1)
        slanted = QFont(face)
        slanted.setItalic(True)
        newest = max(heatmap.sessions) if len(set(heatmap.sessions)) > 1 else None

        def paint(place: int, axis: int, middle: float, end: float, room: float, text: str) -> None:
            tone = "accent" if heatmap.sessions[place] == newest else "muted"
            style = slanted if heatmap.names[place] in heatmap.by_name else face
            if (cell := self._pointed or self._marked) and cell[axis] == place:
                tone, width = "text", QFontMetrics(style).horizontalAdvance(text)
                band = QRectF(end - width - 2, middle - PITCH / 2, width + 4, PITCH)
                paint_rounded(painter, band, theme.colour("accent", 0.2), 3)
            paint_text(painter, QRectF(end - room, middle - 12, room, 24), text, style, tone, RIGHT)

        number = grid.below * grid.numbered
        for line in rows:
            middle, end = self.area_of(line, 0).center().y(), cells.left() - GAP
            paint(line, 0, middle, end - number, grid.left - GAP - number, self.labels[line])
            if grid.numbered:
                paint(line, 0, middle, end, number - GAP, str(line + 1))
        painter.save()
        painter.rotate(-90)
        for place in columns:
            text = str(place + 1) if grid.numbered else self.labels[place]
            middle = self.area_of(0, place).center().x()
            if grid.cell >= grid.below:  # it fits upright
                painter.save()
                painter.translate(-cells.bottom() - 9, middle)
                painter.rotate(90)
                half = QFontMetrics(face).horizontalAdvance(text) / 2 + 1
                paint(place, 1, 0, half, 2 * half, text)
                painter.restore()
            else:
                paint(place, 1, middle, -cells.bottom() - GAP, grid.below - GAP, text)
        painter.restore()

    def _paint_figures(self, painter: QPainter, image: QImage) -> None:
        """Cells this large are all in sight."""
        assert self.heatmap is not None
        painter.setFont(font("small"))
        for (line, place), cosine in np.ndenumerate(self.heatmap.cosines):
            is_dark = QColor(image.pixel(place, line)).lightness() < 130
            painter.setPen(QColor("white" if is_dark else "black"))
            painter.drawText(
                self.area_of(line, place), Qt.AlignmentFlag.AlignCenter, signed(float(cosine))
            )

    def _paint_lines(self, painter: QPainter, places: set[int], colour: QColor) -> None:
        painter.setPen(QPen(colour, 1))
        cells = self.cells
        for corner in (self.area_of(place, place).topLeft() for place in places):
            painter.drawLine(QLineF(corner.x(), cells.top(), corner.x(), cells.bottom()))
            painter.drawLine(QLineF(cells.left(), corner.y(), cells.right(), corner.y()))
