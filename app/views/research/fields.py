"""The fields of the two research forms."""

import os
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QBoxLayout, QComboBox, QLineEdit, QSizePolicy, QSpinBox, QWidget

from handful.app.settings import settings
from handful.app.widgets import dialogs
from handful.app.widgets.controls import icon_button
from handful.app.widgets.layout import column, row
from handful.app.widgets.text import Label, tooltip

FORM_WIDTH = 290


def titled(title: str, field: QWidget, tip: str = "") -> QBoxLayout:
    field.setAccessibleName(title)
    field.setToolTip(tooltip(tip))
    return column(Label(title, "small"), field, spacing=3)


def choice(options: Iterable[tuple[str, str]]) -> QComboBox:
    """`options` are (what is shown, its value)."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for title, value in options:
        box.addItem(title, value)
    return box


def number(value: int, least: int, most: int, when_least: str = "") -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=most, value=value)
    box.setSpecialValueText(when_least)
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # not by its most
    return box


class FolderField(QWidget):
    """A typed or chosen folder, remembered under `key`."""

    def __init__(self, key: str, hint: str) -> None:
        super().__init__()
        self.text = QLineEdit(str(settings().value(key, "")), placeholderText=hint)
        self.text.textChanged.connect(lambda text: settings().setValue(key, text))
        self.setLayout(row(self.text, icon_button("folder", "Choose…", self._choose), spacing=4))

    @property
    def folder(self) -> Path | None:
        typed = self.text.text().strip().strip('"')
        return Path(os.path.expanduser(typed)) if typed else None  # noqa: PTH111  (never raises)

    def set_folder(self, folder: object) -> None:
        self.text.setText(str(folder))

    def _choose(self) -> None:
        if folder := dialogs.choose_folder(self):
            self.set_folder(folder)


def folders_among(dropped: Iterable[object]) -> list[Path]:
    return [Path(it) for it in dropped if isinstance(it, str | Path) and Path(it).is_dir()]
