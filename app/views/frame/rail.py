"""The strip of page buttons down the left edge."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QToolButton

from handful.app.icons import ThemedIcon
from handful.app.pages import PAGES, PageEntry
from handful.app.widgets.layout import STRETCH, column

ICON_SIDE = 20


class Rail(QFrame):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("look", "panel")
        self._group = QButtonGroup(self)
        self.buttons = {entry.key: self._button(entry) for entry in PAGES}
        home, *others = PAGES
        self.setLayout(
            column(
                self.buttons[home.key],
                *(self.buttons[entry.key] for entry in others if entry.needs_project),
                STRETCH,
                *(self.buttons[entry.key] for entry in others if not entry.needs_project),
                spacing=2,
                margins=(6, 8, 7, 8),
            )
        )

    def set_project_open(self, is_open: bool) -> None:
        for entry in PAGES:
            self.buttons[entry.key].setEnabled(is_open or not entry.needs_project)

    def _button(self, entry: PageEntry) -> QToolButton:
        button = QToolButton()
        button.setText(entry.title)
        button.setCheckable(True)
        button.setProperty("look", "rail")
        button.setProperty("tone", entry.tone)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setFixedWidth(self.fontMetrics().horizontalAdvance("Benchmark") + 2)
        ThemedIcon(button, entry.key, "muted", entry.tone, ICON_SIDE)
        button.clicked.connect(lambda: self.chosen.emit(entry.key))
        self._group.addButton(button)
        return button
