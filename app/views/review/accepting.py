"""Accepting the confident answers at once, with a threshold that shows what it takes."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSlider, QWidget

from handful.app.widgets.controls import button
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import STRETCH, Card, row
from handful.app.widgets.text import Label, counted
from handful.core.common.snapshots import Snapshot
from handful.core.review.checking import outlook_of
from handful.core.review.filters import CONFIDENT
from handful.core.review.results import Results


class AcceptDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        among: Results,
        snapshot: Snapshot,
        on_accept: Callable[[float], object],
        on_check: Callable[[], object],
    ) -> None:
        self._among, self._snapshot = among, snapshot
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(50, 99)
        self.slider.setValue(round(100 * CONFIDENT))
        self.slider.setProperty("tone", "classify")
        self.slider.setAccessibleName("The least confidence to accept")
        self._least, self.taken, self.wrong = (
            Label(look="strong"),
            Label(" ", "heading"),
            Label(" "),
        )
        self.basis = Label(" ", "small", wrap=True)
        self.basis.setMinimumHeight(3 * self.basis.fontMetrics().height())
        self.check_button = button("Spot check first", self.reject, tone="classify")
        self.check_button.clicked.connect(lambda: on_check())
        super().__init__(
            parent,
            "Accept the confident answers",
            "Accept",
            Label(
                "They keep their labels whatever you teach later, and leave the undecided list. "
                "Handful learns nothing from them.",
                "muted",
                wrap=True,
            ),
            row(Label("At least"), self._least, (self.slider, 1)),
            Card(self.taken, self.wrong, self.basis, row(self.check_button, STRETCH), spacing=4),
            tone="classify",
            width=500,
        )
        self.slider.valueChanged.connect(self._show_effect)
        self.accepted.connect(lambda: on_accept(self.slider.value() / 100))
        self._show_effect()

    def _show_effect(self) -> None:
        outlook = outlook_of(self._among, self.slider.value() / 100, self._snapshot)
        undecided = counted(outlook.undecided, "undecided answer")
        self._least.setText(f"{self.slider.value()}% sure")
        self.taken.setText(f"Takes {outlook.taken:,} of {undecided}")
        self.wrong.setText(outlook.estimate if outlook.taken else "No answer is that confident.")
        self.basis.setText(outlook.basis if outlook.taken else "")
        self.check_button.setText("Check again" if outlook.checked else "Spot check first")
        self.action_button.setText(f"Accept {outlook.taken:,}")
        self.action_button.setEnabled(outlook.taken > 0)
        trusted = outlook.founded and (outlook.checked or not outlook.strangers)
        self._lead_to(self.action_button if trusted else self.check_button)

    def _lead_to(self, advised: QPushButton) -> None:
        for one in (self.action_button, self.check_button):
            one.setProperty("look", "primary" if one is advised else "")
            one.style().polish(one)
        advised.setDefault(True)
