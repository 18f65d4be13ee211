"""A question whose answers are cards with drawings."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QWidget

from handful.app.widgets.controls import CardButton, Glyph
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import Label


class Answer(NamedTuple):
    title: str
    examples: str
    icon: str


class Choice(QWidget):
    changed = Signal()

    def __init__(self, question: str, answers: Mapping[str, Answer], current: str) -> None:
        super().__init__()
        self.options = {key: self._card(answer) for key, answer in answers.items()}
        group, cards = QButtonGroup(self), QGridLayout()
        across = 3 if len(answers) == 3 else 2
        for place, card in enumerate(self.options.values()):
            group.addButton(card)
            cards.addWidget(card, *divmod(place, across))
        self.options[current].setChecked(True)
        self.setLayout(column(Label(question, "strong", wrap=True), cards, spacing=6))

    def chosen(self) -> str:
        return next(key for key, card in self.options.items() if card.isChecked())

    def _card(self, answer: Answer) -> CardButton:
        words = Label(answer.title, "strong"), Label(answer.examples, "small", wrap=True)
        content = row(
            Glyph(answer.icon, side=52),
            (column(STRETCH, *words, STRETCH, spacing=0), 1),
            spacing=10,
            margins=10,
        )
        card = CardButton(answer.title, content, self.changed.emit)
        card.setCheckable(True)
        return card
