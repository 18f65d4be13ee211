"""Accepting the confident answers at once, with a threshold that shows what it takes."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import Card, row
from handful.app.widgets.text import Label, counted
from handful.core.review.checking import spot_check_of
from handful.core.review.filters import CONFIDENT
from handful.core.review.results import Results


class AcceptDialog(Dialog):
    def __init__(
        self, parent: QWidget, among: Results, on_accept: Callable[[float], object]
    ) -> None:
        self._among = among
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
        check = spot_check_of(among)
        proof = (
            str(check)
            if check is not None and check.accuracy is not None
            else "That goes by Handful's own confidence, which can be too high on pictures unlike "
            "its examples. A spot check gives the true figure."
        )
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
            Card(self.taken, self.wrong, Label(proof, "small", wrap=True), spacing=4),
            tone="classify",
            width=500,
        )
        self.slider.valueChanged.connect(self._show_effect)
        self.accepted.connect(lambda: on_accept(self.slider.value() / 100))
        self._show_effect()

    def _show_effect(self) -> None:
        rows, undecided = self._among.confident(self.slider.value() / 100), self._among.confident(0)
        wrong = self._among.likely_wrong(rows)
        self._least.setText(f"{self.slider.value()}% sure")
        self.taken.setText(f"Takes {len(rows):,} of {counted(len(undecided), 'undecided answer')}")
        self.wrong.setText(
            f"About {wrong:,.0f} of them are likely to be wrong."
            if wrong >= 1.5
            else "About 1 of them is likely to be wrong."
            if wrong >= 0.5
            else "Probably none of them is wrong."
            if len(rows)
            else "No answer is that confident."
        )
        self.action_button.setText(f"Accept {len(rows):,}")
        self.action_button.setEnabled(len(rows) > 0)
