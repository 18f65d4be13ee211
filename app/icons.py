"""The line icons of resources/icons, drawn in a tone of the theme."""

import functools

from PySide6.QtCore import QObject, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton

from handful.app.theme import Colours, theme
from handful.resources import ROOT


@functools.cache
def _renderer(name: str, colour: str) -> QSvgRenderer:
    drawing = (ROOT / "icons" / f"{name}.svg").read_bytes()
    return QSvgRenderer(drawing.replace(b"currentColor", colour.encode()))


def paint_icon(painter: QPainter, area: QRectF, name: str, tone: str = "text") -> None:
    _renderer(name, theme.colour(tone).name()).render(painter, area)


@functools.cache
def _icon(name: str, tone: str, checked: str, side: int, gap: int, colours: Colours) -> QIcon:
    icon, mode, state = QIcon(), QIcon.Mode, QIcon.State
    for each_tone, each_mode, each_state in (
        (tone, mode.Normal, state.Off),
        (checked, mode.Normal, state.On),
        ("faint", mode.Disabled, state.Off),
    ):
        for scale in (1, 2, 3):
            pixmap = QPixmap(QSize(side + gap, side) * scale)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                area = QRectF(0, 0, side * scale, side * scale)
                _renderer(name, getattr(colours, each_tone)).render(painter, area)
            icon.addPixmap(pixmap, each_mode, each_state)
    return icon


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
        self._target, self._recipe = target, (name, tone, checked, side, gap)
        if isinstance(target, QAbstractButton):
            target.setIconSize(QSize(side + gap, side))
        theme.changed.connect(self._draw)
        self._draw()

    def _draw(self) -> None:
        self._target.setIcon(_icon(*self._recipe, theme.colours))
