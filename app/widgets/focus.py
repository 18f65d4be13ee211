"""One ring around whatever has the keyboard's focus, so that no widget need draw its own."""

import shiboken6
from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QWidget

from handful.app.theme import theme

_TABBED = Qt.WidgetAttribute.WA_KeyboardFocusChange  # Qt sets it on a window at each Tab


def by_keyboard(widget: QWidget) -> bool:
    return widget.window().testAttribute(_TABBED)


def paint_ring(painter: QPainter, area: QRectF, radius: float) -> None:
    """In two tones, so that it shows on any fill."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for tone, width, inset in (("surface", 1, 2.5), ("accent", 2, 1)):
        painter.setPen(QPen(theme.colour(tone), width))
        inner = area.adjusted(inset, inset, -inset, -inset)
        painter.drawRoundedRect(inner, radius - inset, radius - inset)
    painter.restore()


class _Ring(QWidget):
    """A child of the focused widget, so that it moves, scrolls and hides with it."""

    def __init__(self, around: QWidget) -> None:
        super().__init__(around)
        self._radius = 12 if around.property("look") == "card" else 8
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(around.size())
        around.installEventFilter(self)
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.resize(watched.size())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_ring(painter, QRectF(self.rect()), self._radius)


class FocusFollower(QObject):
    """Shows the ring from the first Tab until the mouse moves the focus."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ring: _Ring | None = None
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)

    def _follow(self) -> None:
        ring, self._ring = self._ring, None
        if ring is not None and shiboken6.isValid(ring):
            ring.hide()
            ring.deleteLater()
        if (focused := QApplication.focusWidget()) is None:
            return
        if QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            focused.window().setAttribute(_TABBED, False)
        elif by_keyboard(focused) and focused.focusPolicy() & Qt.FocusPolicy.TabFocus:
            self._ring = _Ring(focused)
