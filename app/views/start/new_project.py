"""Naming a new project, and choosing its purpose, backbone and method."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from handful.app.controller import Controller
from handful.app.settings import settings
from handful.app.views.start.backbone_choice import BackboneChoice
from handful.app.views.start.choice import Choice
from handful.app.views.start.purposes import PURPOSES, QUESTION, Purpose
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Part, column, holding, row
from handful.app.widgets.text import ElidedLabel, Label, set_tone, tooltip
from handful.core.common.paths import refuse_device
from handful.core.errors import HandfulError
from handful.core.learning.method import METHODS
from handful.core.storage.bases import SUFFIX

_NOT_IN_FILE_NAMES = '/\\:*?"<>|'
_METHODS = {
    "default": "Default: the most accurate, and right for most work",
    "cosine": "For research: the plainest method, as a baseline",
    "feature-transform": "For research: the published feature transform, which needs a base",
    "eprc": "For research: the published EPRC method",
}


def unused_path(folder: Path, name: str) -> Path:
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(path for each in names if not (path := folder / f"{each}{SUFFIX}").exists())


class MoreChoices(QWidget):
    """The network and the method, folded away."""

    def __init__(self, controller: Controller, backbone: str) -> None:
        super().__init__()
        self.backbone, self.method = BackboneChoice(controller, backbone), QComboBox()
        self.method.setAccessibleName("Method")
        for key in METHODS:
            self.method.addItem(_METHODS[key], key)
        self.method.setMinimumWidth(1)
        method = row(Label("Method", "strong"), (self.method, 1))
        self._choices = holding(column(Label("Network", "strong"), self.backbone, method))
        self.unfold_button = button("More options…", self._unfold, look="flat")
        self.setLayout(column(row(self.unfold_button, STRETCH), self._choices, spacing=0))
        self._choices.hide()

    def _unfold(self) -> None:
        self._choices.show()
        self.unfold_button.hide()


class NewProjectDialog(dialogs.Dialog):
    """`backbone` is the one to propose. Give None for a base model, which brings all that."""

    def __init__(
        self,
        parent: QWidget,
        controller: Controller,
        backbone: str | None,
        purposes: Sequence[str],
        name: str = "",
        about: str = "",
    ) -> None:
        folder = Path(str(settings().value("projects", "")) or dialogs.documents_folder())
        folder = folder if folder.is_dir() else dialogs.documents_folder()
        field, where = QLineEdit(), ElidedLabel(look="small")
        change = button("Folder…", self._choose_folder, icon="folder")
        cards = {key: PURPOSES[key].card for key in purposes}
        choice, asks = Choice(QUESTION, cards, purposes[0]), len(purposes) > 1
        if not asks:
            choice.hide()  # before the dialog measures itself
        more = None if backbone is None else MoreChoices(controller, backbone)
        title = "New project"
        if not (asks or about):
            title, about = cards[purposes[0]][:2]
        body: list[Part] = [Label(about, "muted", wrap=True)] if about else []
        naming = column(
            Label("Name of the project", "strong"), row(field, change), where, spacing=5
        )
        body += filter(None, (choice, naming, more))
        super().__init__(parent, title, "Create", *body, width=740 if asks else 640)
        self.name, self.choice, self.more = field, choice, more
        self.where, self._folder, self._given_name = where, folder, name
        self._propose_name()
        choice.changed.connect(self._propose_name)
        field.setFocus()
        field.textChanged.connect(self._check)
        if more is not None:
            more.backbone.changed.connect(self._check)
        self.accepted.connect(lambda: settings().setValue("projects", str(self._folder)))
        self._check()

    def path(self) -> Path:
        return self._folder / f"{self.name.text().strip().removesuffix(SUFFIX)}{SUFFIX}"

    def purpose(self) -> Purpose:
        return PURPOSES[self.choice.chosen()]

    def choices(self) -> dict[str, str]:
        if self.more is None:
            return {}
        backbone, method = self.more.backbone.name(), self.more.method.currentData()
        return {"look": self.purpose().look, "backbone": backbone, "method": method}

    def _propose_name(self) -> None:
        if not self.name.isModified():
            name = self._given_name or self.purpose().name
            self.name.setText(unused_path(self._folder, name).stem)
            self.name.selectAll()

    def _problem(self) -> str:
        name = self.name.text().strip()
        if not name:
            return "Type a name."
        if set(name) & set(_NOT_IN_FILE_NAMES):
            return f"A file's name can't hold any of {' '.join(_NOT_IN_FILE_NAMES)}"
        try:
            refuse_device(self.path())
            return "A project of that name is already there." if self.path().exists() else ""
        except HandfulError as error:
            return str(error)
        except OSError as error:
            return f"{error.strerror}."

    def _check(self) -> None:
        problem = self._problem()
        self.where.setText(problem or f"Saved as {self.path()}")
        self.where.setToolTip(tooltip(self.where.text()))
        set_tone(self.where, "danger" if problem else "")
        self.action_button.setEnabled(not problem and self.choices().get("backbone") != "")

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Where to keep the project"):
            self._folder = folder
            self._check()
