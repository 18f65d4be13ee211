"""A picture that can be zoomed and panned, by mouse or by keys."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from handful.app.widgets.boxes import placed, rectangle
from handful.app.widgets.controls import icon_button
from handful.core.common.boxes import Box

MOST_ZOOM, ZOOM_STEP = 40.0, 1.4

Action = Callable[[], object]


class ZoomView(QWidget):
    """A subclass paints on the picture, and adds its own keys."""

    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)
        self.picture, self._pointer = QImage(), QPointF()
        self.fit()

    def paint_over(self, painter: QPainter) -> None:
        raise NotImplementedError

    def zoom_buttons(self) -> list[QToolButton]:
        return [
            icon_button("minus", "Zoom out (−)", partial(self.zoom_by, 1 / ZOOM_STEP)),
            icon_button("plus", "Zoom in (+, or the wheel)", partial(self.zoom_by, ZOOM_STEP)),
            icon_button("fit", "Show the whole picture (0)", self.fit),
        ]

    @property
    def frame(self) -> QRectF:
        """Where the whole picture lies."""
        room = QRectF(self.rect()).adjusted(4, 4, -4, -4)
        size = placed(room, self.picture.size()).size() * self.zoom
        x, y = (
            min(max(length * middle, min(seen, length) / 2), length - min(seen, length) / 2)
            for length, seen, middle in (
                (size.width(), room.width(), self._middle.x()),
                (size.height(), room.height(), self._middle.y()),
            )
        )
        return QRectF(room.center() - QPointF(x, y), size)

    def fit(self) -> None:
        self.zoom, self._middle = 1.0, QPointF(0.5, 0.5)
        self.update()
        self.zoomed.emit()

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        if self.picture.isNull():
            return
        around = QRectF(self.rect()).center() if around is None else around
        spot = self.share(around)
        self.zoom = min(max(self.zoom * factor, 1.0), MOST_ZOOM)
        self.pan(around - rectangle(self.frame, Box(*(spot.x(), spot.y()) * 2)).topLeft())
        self.zoomed.emit()

    def pan(self, by: QPointF) -> None:
        self._middle = self.share(QRectF(self.rect()).center() - by)
        self.update()

    def zoom_to(self, box: Box) -> None:
        """With as much again around it."""
        self.fit()
        area = rectangle(self.frame, box)
        fills = max(area.width() / self.width(), area.height() / self.height(), 1 / MOST_ZOOM)
        self.zoom_by(0.5 / fills)
        self.pan(QRectF(self.rect()).center() - rectangle(self.frame, box).center())

    def share(self, at: QPointF) -> QPointF:
        """A point of the widget, as shares of the picture's sides."""
        frame = self.frame
        return QPointF((at.x() - frame.x()) / frame.width(), (at.y() - frame.y()) / frame.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.picture.isNull():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self.frame, self.picture)
                self.paint_over(painter)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() and not self.picture.isNull():
            self.pan(event.position() - self._pointer)
        self._pointer = event.position()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(self._allowed(event) is not None)  # before the page's shortcuts
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        (self._allowed(event) or event.ignore)()

    def takes_keys(self) -> bool:
        return not self.picture.isNull()

    def action_for(self, event: QKeyEvent) -> Action | None:
        keys: dict[int, Action] = {
            Qt.Key.Key_Plus: partial(self.zoom_by, ZOOM_STEP),
            Qt.Key.Key_Equal: partial(self.zoom_by, ZOOM_STEP),
            Qt.Key.Key_Minus: partial(self.zoom_by, 1 / ZOOM_STEP),
            Qt.Key.Key_0: self.fit,
        }
        return keys.get(event.key()) if is_plain(event) else None

    def _allowed(self, event: QKeyEvent) -> Action | None:
        return self.action_for(event) if self.takes_keys() else None


def is_plain(event: QKeyEvent) -> bool:
    """Pressed alone, or with Shift."""
    keys = Qt.KeyboardModifier
    return not event.modifiers() & ~(keys.KeypadModifier | keys.ShiftModifier)
