"""A picture on which boxes are dragged, moved and resized."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)

from handful.app.theme import font
from handful.app.widgets.boxes import bright, rectangle
from handful.app.widgets.painting import paint_rounded
from handful.app.widgets.zooming import Action, ZoomView, is_plain
from handful.core.common.boxes import Box

GRIP = 7  # pixels either side of an edge in which a drag resizes
LEAST_DRAG = 4  # pixels; less is a click
KEY_STEP = 0.01
SMALLEST = 0.002

Edges = tuple[bool, bool, bool, bool]  # which of a box's sides follow the pointer
_ALL: Edges = (True, True, True, True)
_FAR: Edges = (False, False, True, True)
_CONTROL = Qt.KeyboardModifier.ControlModifier
_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def dragged(box: Box, edges: Edges, across: float, down: float) -> Box:
    """The box with some edges moved. It stays on the picture, and keeps its size if all move."""
    if all(edges):
        across = min(max(across, -box.left), 1 - box.right)
        down = min(max(down, -box.top), 1 - box.bottom)
    steps = zip(box, edges, (across, down) * 2, strict=True)
    x0, y0, x1, y1 = (min(max(side + moves * step, 0.0), 1.0) for side, moves, step in steps)
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _has_area(box: Box) -> bool:
    return min(box.right - box.left, box.bottom - box.top) >= SMALLEST


class _Drag(NamedTuple):
    start: QPointF  # as shares of the picture, so that zooming meanwhile does no harm
    box: Box
    edges: Edges


class BoxCanvas(ZoomView):
    """A subclass keeps `boxes`, and paints them."""

    changed = Signal()  # by the user, once a drag has ended

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.boxes: tuple[Box, ...] = ()
        self.current = -1  # for none
        self._pressed = QPointF()
        self.show_picture(QImage())

    def put(self, index: int, box: Box) -> None:
        """The user has changed a box, or with the index -1 drawn one."""
        raise NotImplementedError

    def remove_current(self) -> None:
        raise NotImplementedError

    def paint_boxes(self, painter: QPainter) -> None:
        raise NotImplementedError

    def click(self, at: QPointF, button: Qt.MouseButton) -> None:
        self.current = self.under(at, range(len(self.boxes)))[0]

    def movable(self) -> Iterable[int]:
        """The boxes that a drag takes hold of. Elsewhere it draws a new one."""
        return range(len(self.boxes))

    def show_picture(self, picture: QImage) -> None:
        self.picture = picture
        self.held: Box | None = None  # where the box that is being dragged is now
        self._drag: _Drag | None = None
        self.fit()

    @property
    def dragging(self) -> bool:
        return self._drag is not None

    def under(self, at: QPointF, among: Iterable[int]) -> tuple[int, Edges]:
        """The smallest box at a point, or -1, and the edges that a drag from there moves."""
        frame = self.frame
        areas = ((index, rectangle(frame, self.boxes[index])) for index in among)
        near = [one for one in areas if one[1].adjusted(-GRIP, -GRIP, GRIP, GRIP).contains(at)]
        if not near:
            return -1, _FAR
        index, area = min(near, key=lambda one: one[1].width() * one[1].height())
        # A small box keeps a middle by which to move it.
        x, y = min(GRIP, area.width() / 4), min(GRIP, area.height() / 4)
        inner = area.adjusted(x, y, -x, -y)
        left, right = at.x() < inner.left(), at.x() > inner.right()
        edges = left, at.y() < inner.top(), right, at.y() > inner.bottom()
        return index, edges if any(edges) else _ALL

    def paint_over(self, painter: QPainter) -> None:
        self.paint_boxes(painter)
        if self.current >= 0:
            area = rectangle(self.frame, self.held or self.boxes[self.current])
            painter.setPen(QColor(0, 0, 0, 180))
            painter.setBrush(QColor("white"))
            for x, y in product((area.left(), area.right()), (area.top(), area.bottom())):
                painter.drawRect(QRectF(x - 3, y - 3, 6, 6))

    def paint_tag(self, painter: QPainter, box: Box, text: str, colour: QColor) -> None:
        painter.setFont(font("small"))
        metrics, area = painter.fontMetrics(), rectangle(self.frame, box)
        shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() - 10)
        tag = QRectF(0, 0, metrics.horizontalAdvance(shown) + 10, metrics.height() + 2)
        above = area.top() - tag.height() - 4
        left = min(area.left(), self.width() - tag.width())
        tag.moveTo(left, above if above >= 0 else area.top() + 2)
        paint_rounded(painter, tag, colour, 3)
        painter.setPen(bright("on_accent"))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, shown)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture.isNull() or self.dragging:
            return
        super().mousePressEvent(event)
        at = self._pressed = event.position()
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers() & _CONTROL:
            self.current, edges = self.under(at, self.movable())
            start = self.share(at)
            box = Box(*(start.x(), start.y()) * 2) if self.current < 0 else self.boxes[self.current]
            self._drag = _Drag(start, box, edges)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self.picture.isNull():
            return
        if self._drag is not None:
            way = self.share(at) - self._drag.start
            self.held = dragged(self._drag.box, self._drag.edges, way.x(), way.y())
            self.update()
        elif event.buttons():
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            super().mouseMoveEvent(event)
        else:
            self.setCursor(_cursor(*self.under(at, self.movable())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.picture.isNull() or (self.dragging and event.button() != Qt.MouseButton.LeftButton):
            return
        self.mouseMoveEvent(event)
        box, self.held, self._drag = self.held, None, None
        if (event.position() - self._pressed).manhattanLength() < LEAST_DRAG:
            self.click(self._pressed, event.button())
        elif box is not None and _has_area(box):
            self.put(self.current, box)
        self.update()

    def takes_keys(self) -> bool:
        return super().takes_keys() and not self.dragging

    def action_for(self, event: QKeyEvent) -> Action | None:
        key, shift = event.key(), bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if not is_plain(event):
            return None
        if key == Qt.Key.Key_N:
            return self.add_in_view
        if key == Qt.Key.Key_Space and self.boxes:
            return lambda: self.choose(max(self.current, 0) - 1 if shift else self.current + 1)
        if key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.current >= 0:
            return self.remove_current
        if key in _DIRECTIONS and self.current >= 0:
            return lambda: self._nudge(_FAR if shift else _ALL, *_DIRECTIONS[key])
        if key in _DIRECTIONS:
            return lambda: self.pan(QPointF(*_DIRECTIONS[key]) * -60)
        return super().action_for(event)

    def choose(self, index: int) -> None:
        """Make a box the current one, and bring it into view."""
        self.current = index % len(self.boxes)
        area, view = rectangle(self.frame, self.boxes[self.current]), QRectF(self.rect())
        self.pan(QPointF() if view.contains(area) else view.center() - area.center())

    def add_in_view(self) -> None:
        middle, reach = self.share(QRectF(self.rect()).center()), 0.1 / self.zoom
        x, y = middle.x(), middle.y()
        self.put(-1, dragged(Box(x - reach, y - reach, x + reach, y + reach), _FAR, 0, 0))

    def _nudge(self, edges: Edges, across: int, down: int) -> None:
        step = KEY_STEP / self.zoom
        if _has_area(box := dragged(self.boxes[self.current], edges, across * step, down * step)):
            self.put(self.current, box)


def _cursor(index: int, edges: Edges) -> Qt.CursorShape:
    left, top, right, bottom = edges
    shapes = Qt.CursorShape
    if index < 0 or all(edges):
        return shapes.CrossCursor if index < 0 else shapes.SizeAllCursor
    if (left or right) and (top or bottom):
        return shapes.SizeFDiagCursor if left == top else shapes.SizeBDiagCursor
    return shapes.SizeHorCursor if left or right else shapes.SizeVerCursor
