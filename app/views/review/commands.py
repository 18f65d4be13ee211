"""The buttons, keys and menu through which the selection is decided."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QMenu, QWidget

from handful.app.views.review import cards
from handful.app.views.review.corrections import Corrections
from handful.app.widgets.answer_parts import MATCHES, MatchBars
from handful.app.widgets.controls import button, icon_button
from handful.app.widgets.layout import holding, row
from handful.app.widgets.text import ElidedLabel, no_mnemonic, tooltip
from handful.core.review.results import Status

Keys = Mapping[str, Callable[[], object]]

SELECT = "Click a picture to correct it. Double-click it, or press Space, for a closer look."
SELECT_BOXES = "Double-click a picture to correct its boxes. Space gives a closer look."


def deciding_keys(corrections: Corrections) -> Keys:
    return {
        "Return": corrections.confirm,
        "Enter": corrections.confirm,
        "M": corrections.ask_for_class,
        "N": corrections.ask_for_name,
        "0": corrections.set_aside,
        "I": corrections.ignore,
        "Delete": corrections.ignore,
        **{str(place + 1): partial(corrections.take_match, place) for place in range(MATCHES)},
    }


def bind(widget: QWidget, keys: Keys) -> None:
    for key, action in keys.items():
        context = Qt.ShortcutContext.WidgetWithChildrenShortcut
        shortcut = QShortcut(key, widget, context=context)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(action)


class DecisionBar(QWidget):
    """With `enlarge` it stands under a grid, and also shows the chosen picture's matches."""

    def __init__(
        self, corrections: Corrections, enlarge: Callable[[], object] | None = None
    ) -> None:
        super().__init__()
        self._corrections = corrections
        self._under_grid = enlarge is not None
        self.matches = MatchBars(numbered=True, across=True)
        self.matches.chosen.connect(corrections.take_match)
        self.enlarge_button = icon_button("search", "Look closer (Space)", enlarge)
        self.hint = ElidedLabel(look="muted")
        self.ignore_button = icon_button(
            "ignore", "Ignore: leave out of the list and of exports (I)", corrections.ignore
        )
        self.empty_button = button("Empty", corrections.set_aside)
        self.not_empty_button = button("Not empty", corrections.reopen)
        self.new_button = button("New class…", corrections.ask_for_name, icon="plus")
        self.move_button = button("Move to…", corrections.ask_for_class)
        self.boxes_button = button("Correct boxes…", corrections.correct_boxes, icon="mark")
        self.confirm_button = button(
            "Confirm", corrections.confirm, icon="check", look="primary", tone="classify"
        )
        for each, tip in (
            (self.empty_button, "Set aside, as there is no animal in it (0)"),
            (self.not_empty_button, "There is an animal in it: have Handful name it"),
            (self.new_button, "Make a new class of the selected pictures (N)"),
            (self.move_button, "Teach them as another class (M, or 1 to 3 for a top match)"),
            (self.boxes_button, "Add, remove, move or rename the picture's boxes (B)"),
        ):
            each.setToolTip(tooltip(tip))
        buttons = (
            self.enlarge_button,
            self.ignore_button,
            self.empty_button,
            self.not_empty_button,
            self.new_button,
            self.move_button,
            self.boxes_button,
            self.confirm_button,
        )
        self._buttons = holding(row(*buttons))
        self.setLayout(row((self.hint, 1), (self.matches, 1), self._buttons, margins=(6, 0, 8, 0)))
        self.setFixedHeight(self.matches.sizeHint().height() + 4)
        self.enlarge_button.setVisible(self._under_grid)

    def follow(self) -> None:
        corrections = self._corrections
        count, teachable = len(corrections.chosen()), len(corrections.teachable()) > 0
        confirmable = len(corrections.confirmable()) > 0
        counts = corrections.finds_objects
        taught = (
            "with its boxes, as all that it holds" if counts else "as the class that it was given"
        )
        self.confirm_button.setToolTip(tooltip(f"Teach each {taught} (Enter)"))
        self._buttons.setVisible(count > 0)
        self._show_answer(count)
        self.confirm_button.setEnabled(confirmable)
        self.empty_button.setVisible(len(corrections.trapped()) > 0)
        self.not_empty_button.setVisible(len(corrections.chosen(Status.EMPTY)) > 0)
        self.ignore_button.setEnabled(len(corrections.ignorable()) > 0)
        for each in (self.move_button, self.new_button, self.boxes_button):
            each.setEnabled(teachable)
            each.setVisible(counts == (each is self.boxes_button))

    def _show_answer(self, count: int) -> None:
        result, words = self._corrections.current(), ""
        if result is None:
            words = SELECT_BOXES if self._corrections.finds_objects else SELECT
        elif self._corrections.selected() > 1:
            words = f"{count:,} selected"
        elif self._under_grid and cards.is_counted(result):
            words = ", ".join(f"{name}: {number:,}" for name, number in result.counts.items())
        elif self._under_grid and result.best is None:
            words = cards.excuse(result)
        matched = self._under_grid and not words and not self._corrections.finds_objects
        if matched and result is not None:
            self.matches.set_matches(result.matches, known=result.label == result.best)
        self.hint.setText(words)
        self.hint.setHidden(matched)
        self.matches.setVisible(matched)


def menu_for(parent: QWidget, corrections: Corrections, looks: Keys) -> QMenu:
    """`looks` are the page's own entries, by their text."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def add(entries: Keys, possible: object = True) -> None:
        for text, action in entries.items() if possible else ():
            menu.addAction(text, action)

    teachable = len(corrections.teachable())
    add({"Confirm\tEnter": corrections.confirm}, len(corrections.confirmable()))
    for place, match in enumerate(corrections.matches()):
        name = menu.fontMetrics().elidedText(match.name, Qt.TextElideMode.ElideMiddle, 280)
        choose = partial(corrections.take_match, place)
        add({f"It is {no_mnemonic(name)}\t{place + 1}": choose}, teachable)
    naming = {"Move to…\tM": corrections.ask_for_class, "New class…\tN": corrections.ask_for_name}
    add(naming, teachable and not corrections.finds_objects)
    menu.addSeparator()
    add(looks, teachable)
    menu.addSeparator()
    add({"Empty\t0": corrections.set_aside}, len(corrections.trapped()))
    add({"Not empty": corrections.reopen}, len(corrections.chosen(Status.EMPTY)))
    add({"Ignore\tI": corrections.ignore}, len(corrections.ignorable()))
    settled = corrections.chosen(Status.ACCEPTED, Status.IGNORED)
    add({"Let Handful answer again": corrections.reopen}, len(settled))
    add({"Take off the list": corrections.remove})
    return menu
