"""The strip of page buttons down the left edge."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from handful.app.icons import ThemedIcon
from handful.app.pages import PAGES, PageEntry
from handful.app.widgets.layout import STRETCH, column

ICON_SIDE = 20


class Rail(QFrame):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("look", "panel")
        self._entries = [entry for entry in PAGES if not entry.research]
        self.buttons = {entry.key: self._button(entry) for entry in self._entries}
        self.setLayout(column(*self.buttons.values(), STRETCH, spacing=4, margins=(6, 8, 7, 8)))

    def set_project_open(self, is_open: bool) -> None:
        for entry in self._entries:
            self.buttons[entry.key].setEnabled(is_open or not entry.needs_project)

    def mark(self, key: str) -> None:
        """A research page has no button, and then none is marked."""
        for each, button in self.buttons.items():
            button.setChecked(each == key)

    def _button(self, entry: PageEntry) -> QToolButton:
        button = QToolButton()
        button.setText(entry.title)
        button.setCheckable(True)
        button.setProperty("look", "rail")
        button.setProperty("tone", entry.tone)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        ThemedIcon(button, entry.key, "muted", entry.tone, ICON_SIDE)
        button.clicked.connect(lambda: self.chosen.emit(entry.key))
        return button
