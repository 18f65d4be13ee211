"""Making one class of several."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QWidget

from handful.app.controller import Controller
from handful.app.views.classes.changes import change
from handful.app.views.classes.naming import class_called, name_problem
from handful.app.views.classes.strips import ClassStrip, load_strips
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import column
from handful.app.widgets.text import Label, counted, set_tone
from handful.core.common.names import name_key
from handful.core.common.snapshots import ClassInfo

MOST_SHOWN = 3


def offer_merge(parent: QWidget, controller: Controller, names: Sequence[str]) -> None:
    classes = controller.snapshot.classes if controller.snapshot else ()
    known = {name_key(info.name): info for info in classes}
    found = {key: known[key] for key in map(name_key, names) if key in known}
    if len(found) < 2:
        controller.notify("Merging takes two classes that the project knows.", "warning")
    else:
        MergeDialog(parent, controller, list(found.values())).open()


class MergeDialog(Dialog):
    def __init__(
        self, parent: QWidget, controller: Controller, classes: Sequence[ClassInfo]
    ) -> None:
        shown = classes[:MOST_SHOWN]
        self.strips = [ClassStrip() for _ in shown]
        more = len(classes) - len(shown)
        self.name = QComboBox(editable=True)
        self.name.setAccessibleName("Name of the merged class")
        self.name.setCompleter(None)  # type: ignore[arg-type]
        self.name.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContentsOnFirstShow)
        self.name.setMinimumWidth(1)
        self.name.addItems([info.name for info in sorted(classes, key=lambda i: -i.examples)])
        self.outcome = Label(look="small", wrap=True)
        self.outcome.setMinimumHeight(2 * self.outcome.fontMetrics().height())
        super().__init__(
            parent,
            f"Merge {counted(len(classes), 'class')}",
            "Merge",
            column(*self.strips, *[Label(f"And {more:,} more.", "muted") for _ in range(more > 0)]),
            column(Label("Choose or type the name", "muted"), self.name, self.outcome, spacing=3),
        )
        self._controller, self._classes = controller, classes
        self.finished.connect(load_strips(controller, self.strips, shown).abandon)
        self.name.currentTextChanged.connect(self._check)
        self.accepted.connect(self._merge)
        self._check(self.name.currentText())

    def _check(self, name: str) -> None:
        snapshot = self._controller.snapshot
        problem, taker = name_problem(snapshot, name), class_called(snapshot, name)
        members = {info.id: info for info in (*self._classes, *filter(None, [taker]))}
        outcome = f"One class, of {counted(sum(i.examples for i in members.values()), 'example')}."
        if len(members) > len(self._classes):
            outcome += " The class that has this name is part of it too."
        if len({info.code for info in members.values()}) > 1:
            outcome += f" Its code is {taker.code}." if taker and taker.code else " It has no code."
        self.outcome.setText(problem or outcome)
        set_tone(self.outcome, "danger" if problem else "")
        self.action_button.setEnabled(not problem)

    def _merge(self) -> None:
        names, into = [info.name for info in self._classes], self.name.currentText()
        change(
            self,
            self._controller,
            "Merging",
            lambda project, job: project.merge(names, into, job),
            f"Merged into “{into.strip()}”.",
        )
