"""Choosing a backbone, with what each costs to download."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QLineEdit, QRadioButton, QWidget

from handful.app.controller import Controller
from handful.app.widgets import dialogs
from handful.app.widgets.controls import icon_button
from handful.app.widgets.layout import row
from handful.app.widgets.text import Label
from handful.core.backbones.catalogue import CATALOGUE, SUMMARIES, BackboneSpec, needs_download
from handful.core.backbones.downloads.hub import in_words


def download_size(spec: BackboneSpec) -> str:
    return in_words(sum(file.size for file in spec.files))


class BackboneChoice(QWidget):
    changed = Signal()

    def __init__(self, controller: Controller, current: str = "default") -> None:
        super().__init__()
        self.options = {name: QRadioButton(name.title()) for name in [*CATALOGUE, "other"]}
        self.other = QLineEdit(placeholderText="A timm model's name, or a folder of weights")
        self._note = Label("A timm model is downloaded from the model hub when you go on.", "small")
        self._costs = {
            name: Label(download_size(spec), "small") for name, spec in CATALOGUE.items()
        }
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
                grid.addWidget(
                    Label(f"{CATALOGUE[name].title}: {SUMMARIES[name]}", "small", wrap=True),
                    line,
                    1,
                )
                grid.addWidget(self._costs[name], line, 2)
        browse = icon_button("folder", "Choose a folder of weights", self._browse)
        grid.addLayout(row(self.other, browse), len(CATALOGUE), 1, 1, 2)
        grid.addWidget(self._note, len(CATALOGUE) + 1, 1, 1, 2)
        group.buttonToggled.connect(self.changed)
        self.other.textChanged.connect(self._choose_other)

        looking = controller.run_briefly(
            "",
            lambda job: {name: needs_download(spec) for name, spec in CATALOGUE.items()},
            on_done=self._show_costs,
        )
        self.destroyed.connect(lambda: looking.abandon())

    def name(self) -> str:
        chosen = next((name for name, option in self.options.items() if option.isChecked()), "")
        return self.other.text().strip() if chosen == "other" else chosen

    def _show_costs(self, missing: dict[str, bool]) -> None:
        for name, label in self._costs.items():
            size = download_size(CATALOGUE[name])
            label.setText(f"{size} download" if missing[name] else f"{size}, installed")

    def _choose_other(self) -> None:
        self.options["other"].setChecked(True)
        self.changed.emit()

    def _browse(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of weights"):
            self.other.setText(str(folder))
