"""Showing how folders were read as classes, and letting the user choose another way."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy, QWidget

from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import column, row
from handful.app.widgets.text import Label, counted, set_tone, tooltip
from handful.core.common.layouts import AmbiguousLayout, meaning_of, some_of

Options = Mapping[str, tuple[str, ...]]

LONGEST_LIST = 36  # characters of class names in one option


class LayoutBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("How the classes are read")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @property
    def current(self) -> str:
        return self.currentData()

    def show_options(self, options: Options, current: str | None = None) -> None:
        self.clear()
        for place, (layout, names) in enumerate(options.items()):
            listed = some_of(names, most=3)
            if len(listed) > LONGEST_LIST:
                listed = counted(len(names), "class")
            self.addItem(f"{meaning_of(layout)}: {listed}", str(layout))
            self.setItemData(place, tooltip(some_of(names, most=20)), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(max(0, self.findData(current and str(current))))


class LayoutBar(QFrame):
    """Hidden unless there is a choice. It stands out while there is a doubt."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.doubt = Label(wrap=True)
        self.box = LayoutBox()
        self.setLayout(column(self.doubt, row(Label("Read as", "muted"), (self.box, 1)), spacing=6))
        self.box.activated.connect(lambda: self.chosen.emit(self.box.current))
        self._shown: object = None
        self.hide()

    def show_choice(self, options: Options, current: str | None, doubt: str) -> None:
        self.setVisible(len(options) > 1)
        if self._shown == (options, current, doubt):  # or an open list would close
            return
        self._shown = options, current, doubt
        self.box.show_options(options, current)
        self.doubt.setText(f"{doubt} Is this what you meant?")
        self.doubt.setVisible(bool(doubt))
        self.setContentsMargins(*((12, 8, 8, 8) if doubt else (2, 0, 0, 0)))
        self.setProperty("look", "banner" if doubt else "")
        set_tone(self, "warning")


def ask_layout(parent: QWidget, doubt: AmbiguousLayout, then: Callable[[str], object]) -> Dialog:
    """For where pictures are used at once, with no drafts to look over."""
    box = LayoutBox()
    box.show_options(doubt.choices)
    body = Label(doubt.doubt, wrap=True), box
    dialog = Dialog(parent, "Which are the classes?", "Continue", *body, width=600)
    dialog.accepted.connect(lambda: then(box.current))
    dialog.open()
    return dialog
