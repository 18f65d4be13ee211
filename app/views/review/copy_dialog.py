"""Where the copies go. It offers a project's last export again, so that a second one adds to it."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from handful.app.settings import settings
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import row
from handful.app.widgets.text import Label, tooltip
from handful.core.images.own_copies import RECORD_NAME


class CopyDialog(dialogs.Dialog):
    def __init__(
        self, parent: QWidget, project: Path, pictures: str, copy: Callable[[Path, bool], object]
    ) -> None:
        self._key = f"exports/{hashlib.sha256(os.fsencode(project)).hexdigest()[:16]}"
        self._name = f"{project.stem} sorted"
        self.place = QLineEdit(readOnly=True)
        self.place.setAccessibleName("Folder")
        self.change_button = button("Change…", lambda: self._choose())
        self.note = Label(look="muted", wrap=True)
        self.subfolders = QCheckBox("Keep the subfolders that the pictures came from")
        self.subfolders.setChecked(bool(settings().value(f"{self._key}/subfolders", False, bool)))
        self._show(Path(str(settings().value(f"{self._key}/folder", project.parent / self._name))))
        super().__init__(
            parent,
            "Copy into a folder per class",
            "Copy",
            Label(f"This copies {pictures}. The originals stay.", wrap=True),
            row((self.place, 1), self.change_button),
            self.note,
            self.subfolders,
            width=520,
        )
        self._copy = copy
        self.accepted.connect(self._go)
        self.action_button.setFocus()

    def _choose(self) -> None:
        if chosen := dialogs.choose_folder(self, "Where to put the sorted copies"):
            crowded = False  # class folders would be lost among what is there
            with suppress(OSError):
                crowded = any(not each.name.startswith(".") for each in chosen.iterdir())
            self._show(chosen / self._name if crowded and not _is_export(chosen) else chosen)

    def _show(self, folder: Path) -> None:
        self.folder = folder
        self.place.setText(str(folder))
        self.place.setToolTip(tooltip(str(folder)))
        self.note.setText(
            "An earlier export: new pictures are added, and its copies follow your corrections."
            if _is_export(folder)
            else "A new export. Copy into it again later, and only new pictures are added."
        )

    def _go(self) -> None:
        settings().setValue(f"{self._key}/folder", str(self.folder))
        settings().setValue(f"{self._key}/subfolders", self.subfolders.isChecked())
        self._copy(self.folder, self.subfolders.isChecked())


def _is_export(folder: Path) -> bool:
    return os.path.lexists(folder / RECORD_NAME)
