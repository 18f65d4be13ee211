"""The one question that decides how closely a project looks at its pictures."""

from collections.abc import Iterable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from handful.app.widgets.controls import CardButton, Glyph
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import Label

QUESTION = "How does the thing appear in a picture?"
ANSWERS = {
    "whole": ("It fills the picture", "A product, a pet, a leaf, a landscape."),
    "close": ("It is a small part", "A far-off animal, a scratch. This takes longer."),
    "objects": ("There are many", "Seeds, parts, a shelf. Each is found and counted."),
}
ONE_ANSWER = ("whole", "close")  # the looks for pictures that come without boxes


class LookChoice(QWidget):
    changed = Signal()

    def __init__(self, current: str = "whole", looks: Iterable[str] = ANSWERS) -> None:
        super().__init__()
        self.options = {look: self._card(look, *ANSWERS[look]) for look in looks}
        group = QButtonGroup(self)
        for card in self.options.values():
            group.addButton(card)
        self.options[current].setChecked(True)
        cards = row(*((card, 1) for card in self.options.values()), spacing=10)
        self.setLayout(column(Label(QUESTION, "strong", wrap=True), cards, spacing=6))

    def look(self) -> str:
        return next(look for look, card in self.options.items() if card.isChecked())

    def _card(self, look: str, title: str, examples: str) -> CardButton:
        words = Label(title, "strong"), Label(examples, "small", wrap=True)
        drawing = Glyph(f"look-{look}", side=52)
        content = row(
            drawing, (column(STRETCH, *words, STRETCH, spacing=0), 1), spacing=10, margins=10
        )
        card = CardButton(title, content, self.changed.emit)
        card.setCheckable(True)
        return card
