"""The line icons of resources/icons, drawn in a tone of the theme."""

import functools

from PySide6.QtCore import QObject, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton

from handful.app.theme import theme
from handful.resources import ROOT


@functools.cache
def _renderer(name: str, colour: str) -> QSvgRenderer:
    drawing = (ROOT / "icons" / f"{name}.svg").read_bytes()
    return QSvgRenderer(drawing.replace(b"currentColor", colour.encode()))


def paint_icon(painter: QPainter, area: QRectF, name: str, tone: str = "text") -> None:
    _renderer(name, theme.colour(tone).name()).render(painter, area)


class ThemedIcon(QObject):
    """Gives a button or an action its icon, and draws it again when the theme changes."""

    def __init__(
        self,
        target: QAbstractButton | QAction,
        name: str,
        tone: str = "text",
        checked: str = "accent",
        side: int = 16,
        gap: int = 0,  # before the text, which a style sheet can't set
    ) -> None:
        super().__init__(target)
        self._target, self._name, self._tone, self._checked = target, name, tone, checked
        self._size = QSize(side + gap, side)
        if isinstance(target, QAbstractButton):
            target.setIconSize(self._size)
        theme.changed.connect(self._draw)
        self._draw()

    def _draw(self) -> None:
        icon = QIcon()
        for scale in (1, 2, 3):
            icon.addPixmap(self._pixmap(self._tone, scale))
            icon.addPixmap(self._pixmap(self._checked, scale), state=QIcon.State.On)
            icon.addPixmap(self._pixmap("faint", scale), QIcon.Mode.Disabled)
        self._target.setIcon(icon)

    def _pixmap(self, tone: str, scale: int) -> QPixmap:
        pixmap = QPixmap(self._size * scale)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            paint_icon(painter, QRectF(0, 0, pixmap.height(), pixmap.height()), self._name, tone)
        return pixmap
