"""The start page's buttons."""

from collections.abc import Callable

from handful.app.views.start.choice import Answer
from handful.app.widgets.controls import CardButton, Glyph
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import ElidedLabel, Label, tooltip


class WayIn(CardButton):
    def __init__(self, answer: Answer, act: Callable[[], object]) -> None:
        self.aside = ElidedLabel(look="small")
        top = row(Glyph(answer.icon, side=56), STRETCH, column(self.aside, STRETCH))
        words = Label(answer.title, "heading"), Label(answer.examples, "muted", wrap=True)
        super().__init__(answer.title, column(top, 8, *words, STRETCH, spacing=2, margins=14), act)


class Line(CardButton):
    def __init__(self, icon: str, title: str, text: str, act: Callable[[], object]) -> None:
        self.aside = Label(look="small")
        top = row((ElidedLabel(title, "strong"), 1), self.aside)
        words = column(top, ElidedLabel(text, "small"), spacing=0)
        content = row(Glyph(icon, "muted", 32, badge=True), (words, 1), spacing=10, margins=9)
        super().__init__(title, content, act)
        self.setToolTip(tooltip(text))
