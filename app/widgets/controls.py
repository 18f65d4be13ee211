"""Buttons in the theme's looks."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QApplication,
    QButtonGroup,
    QFrame,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from handful.app.drops import may_carry_images
from handful.app.icons import ThemedIcon, paint_icon
from handful.app.theme import theme
from handful.app.widgets.layout import row
from handful.app.widgets.text import no_mnemonic, tooltip


def button(
    text: str,
    on_click: Callable[[], object] | None = None,
    *,
    icon: str = "",
    look: str = "",
    tone: str = "",
) -> QPushButton:
    """`look` is "primary" or "flat". A primary button takes the tone "classify" or "danger"."""
    result = QPushButton(no_mnemonic(text))
    result.setProperty("look", look)
    result.setProperty("tone", tone)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.setAutoDefault(False)
    if icon:
        ThemedIcon(result, icon, "on_accent" if look == "primary" else "text", gap=3)
    if on_click is not None:
        result.clicked.connect(lambda: on_click())
    return result


def menu_button(text: str, icon: str, menu: QMenu) -> QPushButton:
    result = button(text, icon=icon, look="menu")
    result.setMenu(menu)
    return result


def icon_button(icon: str, tip: str, on_click: Callable[[], object] | None = None) -> QToolButton:
    result = QToolButton()
    result.setToolTip(tooltip(tip))
    result.setAccessibleName(tip)
    ThemedIcon(result, icon)
    if on_click is not None:
        result.clicked.connect(lambda: on_click())
    return result


class Field(QLineEdit):
    """A text field that leaves pictures, and the project's undo, to the window."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(placeholder)
        self.setAcceptDrops(False)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            key = QKeySequence.StandardKey
            if event.matches(key.Paste) and may_carry_images(QApplication.clipboard().mimeData()):
                return False
            if event.matches(key.Undo) and not self.isUndoAvailable():
                return False
            if event.matches(key.Redo) and not self.isRedoAvailable():
                return False
        return super().event(event)


class Segments(QFrame):
    """A choice of one among a few, side by side."""

    chosen = Signal(int)

    def __init__(self, titles: Sequence[str], current: int = 0) -> None:
        super().__init__()
        self.setProperty("look", "segments")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = [button(title, look="segment") for title in titles]
        self._group = QButtonGroup(self)
        for index, each in enumerate(self.buttons):
            each.setCheckable(True)
            each.setChecked(index == current)
            self._group.addButton(each, index)
        self._group.idClicked.connect(self.chosen)
        self.setLayout(row(*self.buttons, spacing=0, margins=2))

    @property
    def current(self) -> int:
        return self._group.checkedId()


class CardButton(QPushButton):
    """A card that can be pressed."""

    def __init__(self, name: str, content: QLayout, on_click: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(content)
        self.clicked.connect(lambda: on_click())

    def sizeHint(self) -> QSize:
        return QWidget.sizeHint(self)

    def minimumSizeHint(self) -> QSize:
        return QWidget.minimumSizeHint(self)


class Glyph(QWidget):
    """An icon on its own, or with `badge` on a soft tile of its tone."""

    def __init__(
        self, icon: str, tone: str = "accent", side: int = 18, *, badge: bool = False
    ) -> None:
        super().__init__()
        self.icon, self.tone, self._badge = icon, tone, badge
        self.setFixedSize(side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._badge:
                inset = area.width() * 0.22
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.colour(self.tone, 0.14))
                painter.drawRoundedRect(area, inset * 1.2, inset * 1.2)
                area.adjust(inset, inset, -inset, -inset)
            paint_icon(painter, area, self.icon, self.tone)
