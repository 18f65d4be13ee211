"""A class's name, description and code."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from handful.app.controller import Controller
from handful.app.views.classes.changes import change
from handful.app.views.classes.naming import class_called, name_problem
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import column
from handful.app.widgets.text import Label
from handful.core.common.snapshots import ClassInfo
from handful.core.common.verdicts import FAIL, PASS

_FIELDS = {
    "Name": "",
    "Description": "What it looks like, such as “a small green citrus fruit”",
    "Code, given with every answer": "Such as a product number",
}


class EditDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller, info: ClassInfo) -> None:
        fields = [QLineEdit(text) for text in (info.name, info.description, info.code)]
        body = []
        for field, (title, hint) in zip(fields, _FIELDS.items(), strict=True):
            field.setAccessibleName(title)
            field.setPlaceholderText(hint)
            body.append(column(Label(title, "muted"), field, spacing=3))
        self.problem = Label(look="small", tone="danger", wrap=True)
        self.problem.setMinimumHeight(2 * self.problem.fontMetrics().height())
        passes = QCheckBox("These are good parts, which pass an inspection")
        passes.setChecked(info.verdict == PASS)
        super().__init__(parent, "Edit class", "Save", *body, passes, self.problem)
        self.passes = passes
        passes.setVisible(controller.open_snapshot.look == "close")
        self.name, self.description, self.code = fields
        self._controller, self._info = controller, info
        self.name.selectAll()
        self.name.textChanged.connect(self._check)
        self.accepted.connect(self._save)

    def _check(self, name: str) -> None:
        snapshot = self._controller.snapshot
        holder = class_called(snapshot, name)
        taken = holder is not None and holder.id != self._info.id
        problem = "Another class has that name. To make one of the two, merge them." * taken
        self.problem.setText(problem or name_problem(snapshot, name))
        self.action_button.setEnabled(not self.problem.text())

    def _save(self) -> None:
        info = self._info
        name, description, code = self.name.text(), self.description.text(), self.code.text()
        passes = self.passes.isChecked()
        verdict = None if passes == (info.verdict == PASS) else PASS if passes else FAIL
        if verdict or (name, description, code) != (info.name, info.description, info.code):
            change(
                self,
                self._controller,
                "Saving the class",
                lambda project, job: project.edit_class(
                    info.name,
                    new_name=name,
                    description=description,
                    code=code,
                    verdict=verdict,
                    job=job,
                ),
                f"Saved “{name.strip()}”.",
            )
