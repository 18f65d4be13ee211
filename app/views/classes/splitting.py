"""Making several classes of one, from groups that the project proposes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from PySide6.QtWidgets import QLineEdit, QWidget

from handful.app.controller import Controller
from handful.app.views.classes.changes import change
from handful.app.views.classes.naming import class_called, name_problem
from handful.app.views.classes.tiles import example_tile
from handful.app.widgets.controls import Segments, button
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import Card, empty_out, row
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.text import ElidedLabel, Label, counted, set_tone
from handful.core.common.names import name_key
from handful.core.common.snapshots import ClassInfo, ExampleInfo

Groups = Sequence[Sequence[ExampleInfo]]

SIDES = {2: 104, 3: 88, 4: 96, 5: 72}  # of a picture, so that whole ones fill a column
COUNTS = tuple(SIDES)
WIDTH = 940
HINT = "Name each group. To move pictures, select them and press Move here under another group."


def offer_split(parent: QWidget, controller: Controller, info: ClassInfo) -> None:
    window = parent.window()
    controller.submit(
        "Looking for groups",
        lambda project, job: project.propose_split(info.name),
        on_done=lambda groups: SplitDialog(window, controller, info, groups).open(),
    )


def _bare_tile(example: ExampleInfo) -> Tile:
    return replace(example_tile(example), title="")


class GroupCard(Card):
    def __init__(self, name: str, side: int, on_take: Callable[["GroupCard"], object]) -> None:
        self.name = QLineEdit(name)
        self.name.setAccessibleName("The group's class")
        self.grid = ThumbnailGrid(_bare_tile, side, lines=0)
        self.fate = ElidedLabel(look="small")
        self.take_button = button("Move here", lambda: on_take(self), icon="move")
        parts = self.name, self.fate, (self.grid, 1), self.take_button
        super().__init__(*parts, spacing=5, margins=5)


class SplitDialog(Dialog):
    def __init__(
        self, parent: QWidget, controller: Controller, info: ClassInfo, groups: Groups
    ) -> None:
        self.counts = Segments([f"{number} groups" for number in COUNTS], len(groups) - COUNTS[0])
        self.note = Label(look="muted", wrap=True)
        self._columns = row(spacing=6)
        top = row((self.note, 1), self.counts, spacing=16)
        title = f"Split “{info.name}”"
        super().__init__(parent, title, "Split", top, (self._columns, 1), width=WIDTH)
        self.resize(WIDTH, 540)
        self.cards: list[GroupCard] = []
        self._controller, self._info = controller, info
        learned = sum(not example.held_out for group in groups for example in group)
        for number, each in zip(COUNTS, self.counts.buttons, strict=True):
            each.setEnabled(number <= learned)
        self.counts.chosen.connect(self._regroup)
        self.accepted.connect(self._split)
        self._show(groups)

    def _regroup(self, place: int) -> None:
        name = self._info.name
        task = self._controller.submit(
            "", lambda project, job: project.propose_split(name, COUNTS[place]), on_done=self._show
        )
        self.finished.connect(task.abandon)

    def _show(self, groups: Groups) -> None:
        """A group takes the name that most of its pictures had, if no larger group has."""
        had = {one.id: card.name.text() for card in self.cards for one in card.grid.items}
        numbered = (f"{self._info.name} {number}" for number in count(2))
        free = (name for name in numbered if not class_called(self._controller.snapshot, name))
        empty_out(self._columns)
        self.cards = []
        for group in groups:
            earlier = [had.get(one.id, self._info.name) for one in group]
            name = max(dict.fromkeys(earlier), key=earlier.count)
            while name in (card.name.text() for card in self.cards):
                name = next(free)
            card = GroupCard(name, SIDES[len(groups)], self._take)
            card.grid.set_items(group)
            card.name.textChanged.connect(self._check)
            card.grid.selectionModel().selectionChanged.connect(self._check)
            self.cards.append(card)
            self._columns.addWidget(card, 1)
        self._check()

    def _take(self, taker: GroupCard) -> None:
        for card in self.cards:
            if card is not taker and (chosen := card.grid.selected_items()):
                card.grid.set_items([one for one in card.grid.items if one not in chosen])
                taker.grid.set_items(chosen + taker.grid.items)
        self._check()

    def _check(self) -> None:
        snapshot = self._controller.snapshot
        selecting = [card for card in self.cards if card.grid.selectionModel().hasSelection()]
        filled = [card for card in self.cards if card.grid.items]
        for card in self.cards:
            holder = class_called(snapshot, card.name.text())
            fate = "new class" if holder is None else "to that class"
            fate = "stay" if holder is not None and holder.id == self._info.id else fate
            card.fate.setText(f"{counted(len(card.grid.items), 'picture')} · {fate}")
            card.take_button.setEnabled(any(other is not card for other in selecting))
        problems = map(partial(name_problem, snapshot), (card.name.text() for card in filled))
        problem = next(filter(None, problems), "")
        if len({name_key(card.name.text()) for card in filled}) < 2:
            problem = "Splitting takes two groups with different names."
        elif any(all(one.held_out for one in card.grid.items) for card in filled):
            problem = "A group needs a picture to learn from, beside its test images."
        self.note.setText(problem or HINT)
        set_tone(self.note, "danger" if problem else "")
        self.action_button.setEnabled(not problem)

    def _split(self) -> None:
        name = self._info.name
        groups: dict[str, list[int]] = {}
        for card in self.cards:
            groups.setdefault(card.name.text(), []).extend(one.id for one in card.grid.items)
        change(
            self,
            self._controller,
            "Splitting",
            lambda project, job: project.split(name, groups, job),
            f"Split “{name}”.",
        )
