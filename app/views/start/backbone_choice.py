"""Choosing a backbone, with what each costs to download."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QLineEdit, QRadioButton, QWidget

from handful.app.controller import Controller
from handful.app.widgets import dialogs
from handful.app.widgets.controls import icon_button
from handful.app.widgets.layout import row
from handful.app.widgets.text import Label, tooltip
from handful.core.backbones.catalogue import CATALOGUE, NETWORKS, SUMMARIES, missing_bytes
from handful.core.backbones.downloads.hub import in_words
from handful.core.common.torch_presence import has_torch
from handful.core.jobs import Job


def _bytes_to_fetch(job: Job) -> tuple[dict[str, int], int]:
    """For each backbone's pictures, and for the words that some of them understand."""
    pictures = {name: missing_bytes(spec) for name, spec in CATALOGUE.items()}
    return pictures, max(missing_bytes(spec.words) for spec in CATALOGUE.values() if spec.words)


class BackboneChoice(QWidget):
    changed = Signal()

    def __init__(self, controller: Controller, current: str = "default") -> None:
        super().__init__()
        self.options = {name: QRadioButton(name.title()) for name in [*CATALOGUE, "other"]}
        self.other = QLineEdit(placeholderText="A model's name on the hub, or a folder of weights")
        self.other.setAccessibleName("Another network")
        self.note = Label("", "small", wrap=True)
        self.costs = {name: Label("", "small") for name in CATALOGUE}
        self._words_bytes = 0
        grid, group = QGridLayout(self), QButtonGroup(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(8)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        for line, (name, option) in enumerate(self.options.items()):
            group.addButton(option)
            option.setChecked(name == current)
            grid.addWidget(option, line, 0)
            if name in CATALOGUE:
                about = Label(SUMMARIES[name], "small", wrap=True)
                for widget in (option, about):
                    widget.setToolTip(tooltip(CATALOGUE[name].title))
                grid.addWidget(about, line, 1)
                grid.addWidget(self.costs[name], line, 2, Qt.AlignmentFlag.AlignRight)
        browse = icon_button("folder", "Choose a folder of weights", self._browse)
        grid.addLayout(row(self.other, browse), len(CATALOGUE), 1, 1, 2)
        grid.addWidget(self.note, len(CATALOGUE) + 1, 1, 1, 2)
        group.buttonToggled.connect(self.changed)
        self.changed.connect(self._show_note)
        self.other.textChanged.connect(self._choose_other)
        if current in NETWORKS:
            self.other.setText(current)

        looking = controller.run_briefly("", _bytes_to_fetch, on_done=self._show_costs)
        self.destroyed.connect(lambda: looking.abandon())

    def name(self) -> str:
        chosen = next((name for name, option in self.options.items() if option.isChecked()), "")
        return self.other.text().strip() if chosen == "other" else chosen

    def _show_costs(self, missing: tuple[dict[str, int], int]) -> None:
        pictures, self._words_bytes = missing
        for name, size in pictures.items():
            self.costs[name].setText(f"{in_words(size)} download" if size else "Installed")
        self._show_note()

    def _show_note(self) -> None:
        spec, note = CATALOGUE.get(self.name()), " "  # never empty, so that nothing moves
        if self.options["other"].isChecked() and not has_torch():
            note = "Models from the hub need PyTorch, which this copy of Handful does not have."
        elif self.options["other"].isChecked():
            note = "A model from the hub is downloaded when you go on."
        elif spec and spec.words and self._words_bytes:
            size = in_words(self._words_bytes)
            note = f"For names, {spec.name.title()} needs a further {size}. You are asked first."
        self.note.setText(note)

    def _choose_other(self) -> None:
        self.options["other"].setChecked(True)
        self.changed.emit()

    def _browse(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of weights"):
            self.other.setText(str(folder))
