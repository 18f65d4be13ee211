"""The grid with what goes around it: the decisions beneath, and a large view."""

from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from handful.app.controller import Controller
from handful.app.views.review.commands import DecisionBar, bind, deciding_keys, menu_for
from handful.app.views.review.corrections import Corrections
from handful.app.views.review.grid import ReviewGrid
from handful.app.views.review.marking import mark_current
from handful.app.views.review.preview import LargeView, Preview
from handful.app.widgets.boxes import class_colours, marked_classes
from handful.app.widgets.layout import Card
from handful.app.widgets.lists import Tile
from handful.core.common.arrays import Ints
from handful.core.review.results import Results


class Panes(Card):
    likeness_wanted = Signal(str)  # pictures like the one at this path
    filter_wanted = Signal()

    def __init__(self, controller: Controller, nothing: QWidget) -> None:
        self.grid = ReviewGrid()
        self.corrections = Corrections(controller, self.grid)
        self.bar = DecisionBar(self.corrections, self.enlarge)
        self._shown = QStackedWidget()
        self._shown.addWidget(self.grid)
        self._shown.addWidget(nothing)
        super().__init__((self._shown, 1), self.bar, margins=(8, 8, 2, 4), spacing=2)
        self._controller = controller
        self._filling = False
        self._large: tuple[LargeView, DecisionBar] | None = None

        grid = self.grid
        grid.selectionModel().selectionChanged.connect(self._follow_selection)
        grid.selectionModel().currentChanged.connect(self._follow_selection)
        grid.doubleClicked.connect(self._open)
        grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        grid.customContextMenuRequested.connect(self._open_menu)
        grid.thumbnails.loaded.connect(self._show_frames)
        keys = {"Space": self.enlarge, "E": self._ask_why, "L": self._find_alike, "B": self.mark}
        bind(grid, {**deciding_keys(self.corrections), **keys, "F": self.filter_wanted.emit})

    def fill(
        self,
        results: Results,
        rows: Ints,
        *,
        steady: int,
        as_cards: bool,
        stacked: bool,
        more: bool,
    ) -> None:
        """`more` says that others are on their way."""
        before, self._filling = self.grid.results, True
        self.grid.marked = marked_classes(self._controller.snapshot)
        if results.finds_objects:
            self.grid.colours = class_colours(self._controller.snapshot)
        self.grid.show_as_cards(as_cards)
        self.grid.show_rows(results, rows, steady=steady, stacked=stacked)
        self._filling = False
        self.corrections.settle()
        self._shown.setCurrentIndex(0 if len(rows) or more else 1)
        self._follow_selection()
        if self._large and before is not None and before.revision != results.revision:
            self._large[0].preview.refresh()

    def enlarge(self) -> None:
        if self.grid.current_row() is None or self._large is not None:
            return
        bar = DecisionBar(self.corrections)
        large = LargeView(self, Preview(self._controller, deciding=True), bar)
        self._large = large, bar
        large.stepped.connect(lambda by: self.grid.select_only(self.grid.currentIndex().row() + by))
        large.preview.matches.chosen.connect(self.corrections.take_match)
        large.preview.burst.clicked.connect(lambda at: self._show_frame(at.row()))
        steps = {"Up": partial(self._step_frame, -1), "Down": partial(self._step_frame, 1)}
        bind(large, {**deciding_keys(self.corrections), "B": self.mark, **steps})
        large.preview.mark_button.clicked.connect(self.mark)
        large.finished.connect(self._shrink)
        self.grid.select_only(self.grid.currentIndex().row())
        self._follow_selection()
        large.open()

    def mark(self) -> None:
        if self._controller.finds_objects:
            self.corrections.correct_boxes()
        else:
            mark_current(self._controller, self.grid, self.corrections)

    def _open(self) -> None:
        (self.mark if self._controller.finds_objects else self.enlarge)()

    def _shrink(self) -> None:
        self._large = self.grid.frame = None
        self._follow_selection()

    def _step_frame(self, by: int) -> None:
        if (current := self.grid.current_row()) is not None:
            self._show_frame(self.grid.current_frames().index(current) + by)

    def _show_frame(self, place: int) -> None:
        frames = self.grid.current_frames()
        self.grid.frame = frames[place % len(frames)]
        self._follow_selection()

    def _ask_why(self) -> None:
        self.enlarge()
        if self._large is not None:
            self._large[0].preview.why.click()

    def _find_alike(self) -> None:
        if (current := self.grid.current_row()) is not None and not self._controller.finds_objects:
            self.likeness_wanted.emit(self.grid.result(current).path)

    def _open_menu(self, at: QPoint) -> None:
        if (current := self.grid.current_row()) is None:
            return
        result = self.grid.result(current)
        marking = "Name this region…" if result.box and not result.label else "Mark the thing…"
        looks = {
            f"{marking}\tB": self.mark,
            "Enlarge\tSpace": self.enlarge,
            "Find pictures like this\tL": self._find_alike,
        }
        if self._controller.finds_objects:
            looks = {"Correct the boxes…\tB": self.mark, "Enlarge\tSpace": self.enlarge}
        if (results := self.grid.results) is not None:
            rows = self.corrections.teachable()
            looks["Open in Teach"] = partial(self._open_in_teach, results, rows)
        menu_for(self, self.corrections, looks).popup(self.grid.viewport().mapToGlobal(at))

    def _open_in_teach(self, results: Results, rows: Ints) -> None:
        self._controller.go_to("teach", [*map(results.source, rows.tolist())])

    def _follow_selection(self) -> None:
        if self._filling or (results := self.grid.results) is None:
            return
        grid, current = self.grid, self.grid.current_row()
        self.bar.follow()
        if self._large is None:
            return
        large, bar = self._large
        if current is None:
            large.reject()
            return
        bar.follow()
        large.show_place(grid.currentIndex().row(), len(grid.items))
        version = results.entries[current].digest
        example = results.examples.get(version)
        marks = example.boxes if example else ()
        large.preview.show_result(grid.result(current), grid.image(current), version, marks)
        self._show_frames()

    def _show_frames(self) -> None:
        grid = self.grid
        if self._large is not None and (current := grid.current_row()) is not None:
            frames = grid.current_frames()
            tiles = [Tile(grid.thumbnail(row), tip=grid.result(row).path) for row in frames]
            self._large[0].preview.show_burst(tiles, frames.index(current))
