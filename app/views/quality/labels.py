"""Labels: the examples that are probably in the wrong class."""

from dataclasses import replace

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QStackedWidget

from handful.app.controller import Controller
from handful.app.views.classes import example_actions
from handful.app.views.classes.naming import class_called
from handful.app.views.classes.strips import ClassStrip, load_strips
from handful.app.views.classes.tiles import example_tile
from handful.app.views.quality.part import SIDE_WIDTH, QualityPart
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import Label, counted
from handful.app.worker import Task
from handful.core.common.examples import Suspect
from handful.core.common.snapshots import Snapshot


def _tile(suspect: Suspect) -> Tile:
    tile = example_tile(suspect.example, suspect.likelier)
    return replace(tile, title=suspect.name, detail=tile.title, badge="")


class LabelsPart(QualityPart):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._search: Task | None = None
        self._loading: Task | None = None
        self.grid = ThumbnailGrid(_tile, side=140)
        self.grid.setAccessibleName("Examples that are probably mislabelled")
        self.heading = Label(look="heading")
        self.strips = ClassStrip(), ClassStrip()
        self.accept_button = button("Move as proposed", self._accept, icon="check", look="primary")
        self.move_button = button("Move to…", self._move, icon="move")
        self.remove_button = button("Remove", self._remove, icon="trash")
        self.remove_button.setShortcut(QKeySequence.StandardKey.Delete)
        self._buttons = self.accept_button, self.move_button, self.remove_button
        self.empty = EmptyState("search", "Checking the labels…", "")
        hint = Label("If one is right where it is, leave it: it is a hard case.", "muted")
        top = column(self.heading, hint, spacing=0, margins=(6, 4, 6, 0))
        side = Card(
            Label("It is in", "muted"),
            self.strips[0],
            4,
            Label("It looks like", "muted"),
            self.strips[1],
            STRETCH,
            *self._buttons,
            spacing=6,
            margins=12,
        )
        side.setFixedWidth(SIDE_WIDTH)
        self._body = QStackedWidget()
        self._body.addWidget(Card(self.empty))
        found = Card(top, (self.grid, 1), margins=(8, 8, 0, 8))
        self._body.addWidget(holding(row((found, 1), side, spacing=10)))
        self.setLayout(column(self._body))
        self.grid.selectionModel().selectionChanged.connect(self._show_selection)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if self._search is not None:
            self._search.abandon()
        self._search = self.controller.submit(
            "", lambda project, job: project.suspects(job), on_done=self._show
        )

    def _show(self, suspects: tuple[Suspect, ...]) -> None:
        place = max(0, self.grid.currentIndex().row())
        self.empty.title.setText("No label looks wrong")
        self.empty.text.setText(
            "An example is listed here when the rest of the project would put it in another class."
        )
        self.heading.setText(f"{counted(len(suspects), 'example')} probably mislabelled")
        self._body.setCurrentIndex(bool(suspects))
        self.grid.set_items(suspects)
        self.grid.select_row(min(place, len(suspects) - 1))

    def _show_selection(self) -> None:
        selected = self.grid.selected_items()
        for each in self._buttons:
            each.setEnabled(bool(selected))
        names = (selected[0].name, selected[0].likelier) if selected else ()
        classes = [info for name in names if (info := class_called(self.controller.snapshot, name))]
        if len(classes) == 2:
            if self._loading is not None:
                self._loading.abandon()
            self._loading = load_strips(self.controller, self.strips, classes)

    def _ids(self) -> list[int]:
        return [suspect.example.id for suspect in self.grid.selected_items()]

    def _accept(self) -> None:
        groups: dict[str, list[int]] = {}
        for suspect in self.grid.selected_items():
            groups.setdefault(suspect.likelier, []).append(suspect.example.id)
        example_actions.move(self, self.controller, groups)

    def _move(self) -> None:
        example_actions.ask_where_to_move(self, self.controller, self._ids())

    def _remove(self) -> None:
        example_actions.remove(self, self.controller, self._ids())
