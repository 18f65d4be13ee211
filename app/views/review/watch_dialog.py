"""Whether a watched folder gets a log, and where."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import row
from handful.app.widgets.text import Label, tooltip


class WatchDialog(dialogs.Dialog):
    def __init__(
        self, parent: QWidget, folder: Path, project: Path, watch: Callable[[Path | None], object]
    ) -> None:
        self.logging = QCheckBox("Keep a log of every picture, with its time and answer")
        self.logging.setChecked(True)
        self.place = QLineEdit(readOnly=True)
        self.place.setAccessibleName("Log")
        self.change_button = button("Change…", lambda: self._choose())
        for part in (self.place, self.change_button):
            self.logging.toggled.connect(part.setEnabled)
        self._show(project.with_name(f"{project.stem} log.csv"))
        super().__init__(
            parent,
            "Watch a folder",
            "Watch",
            Label(f"What is in “{folder.name}” is classified, and then each new file.", wrap=True),
            self.logging,
            row((self.place, 1), self.change_button),
            Label("A log is only added to. Its rows stay when pictures go.", "muted", wrap=True),
            width=520,
        )
        self._watch = watch
        self.accepted.connect(self._go)
        self.action_button.setFocus()

    def _choose(self) -> None:
        title = "Where to keep the log"
        if chosen := dialogs.choose_destination(self, title, self._log.name, may_replace=False):
            self._show(chosen)

    def _show(self, log: Path) -> None:
        self._log = log
        self.place.setText(str(log))
        self.place.setToolTip(tooltip(str(log)))

    def _go(self) -> None:
        self._watch(self._log if self.logging.isChecked() else None)
