"""Choosing a class by typing part of its name, or naming a new one."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.text import Label
from handful.core.common.names import ByName, loose_key


class ClassPicker(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        names: Sequence[str],
        on_name: Callable[[str], object],
        problem: Callable[[str], str] = lambda _: "",
    ) -> None:
        """`problem` says why a new name won't do, if it won't."""
        self._problem, self._why_not = problem, Label(look="small", tone="danger", wrap=True)
        self._why_not.hide()
        self.field, self.list = QLineEdit(), QListWidget()
        self.field.setPlaceholderText(
            "Search the classes, or type a new name" if names else "Type its name"
        )
        self.list.setFixedHeight(min(260, 28 * (len(names) + 1)))
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        super().__init__(parent, title, "Move", self.field, self.list, self._why_not)
        self.list.setVisible(bool(names))
        self._names = ByName((name, name) for name in names)
        self._offered: list[str] = []
        self.field.textChanged.connect(self._search)
        self.list.itemDoubleClicked.connect(self.accept)
        self.accepted.connect(lambda: on_name(self._offered[self.list.currentRow()]))
        self._search("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if step is None:
            super().keyPressEvent(event)
        elif self._offered:
            self.list.setCurrentRow((self.list.currentRow() + step) % len(self._offered))

    def _search(self, text: str) -> None:
        wanted, same = loose_key(text), self._names.key(text)
        keys = [key for key in self._names if wanted in loose_key(key)]
        if wanted:
            keys.sort(key=lambda key: (key != same, not loose_key(key).startswith(wanted)))
        self._offered = [self._names[key] for key in keys]
        self.list.clear()
        self.list.addItems(self._offered)
        is_new = bool(wanted) and same not in self._names
        self._why_not.setText(self._problem(text) if is_new else "")
        self._why_not.setVisible(bool(self._why_not.text()))
        if is_new and not self._why_not.text():
            self._offered.append(text)
            self.list.addItem(f"New class “{text.strip()}”")
        self.list.setCurrentRow(0)
        self.action_button.setEnabled(bool(self._offered))
