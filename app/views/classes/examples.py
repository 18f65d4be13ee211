"""A class's examples, to look through, add to, mark, move and remove."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from handful.app.controller import Controller
from handful.app.views.charts.figures import class_accuracy
from handful.app.views.classes import example_actions
from handful.app.views.classes.editing import EditDialog
from handful.app.views.classes.marking import edit_boxes, offer_marks
from handful.app.views.classes.splitting import offer_split
from handful.app.views.classes.tiles import example_tile
from handful.app.widgets import dialogs
from handful.app.widgets.boxes import NO_CLASS, Outline, class_colours
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, column, row
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.notices import Banner, EmptyState
from handful.app.widgets.text import ElidedLabel, Label, counted
from handful.app.worker import Task
from handful.core.common.snapshots import ClassInfo, ExampleInfo, Snapshot

if TYPE_CHECKING:
    from handful.core.common.examples import Suspect


class ExamplesDialog(QDialog):
    def __init__(self, parent: QWidget, controller: Controller, info: ClassInfo) -> None:
        super().__init__(parent.window())
        self._window, self._controller, self._info = parent.window(), controller, info
        self._tasks: list[Task] = []
        self._likelier: dict[int, str] = {}
        self.setWindowTitle("Examples")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.grid = ThumbnailGrid(self._tile, lines=1)
        self.grid.setAccessibleName("Examples")
        self.title, self.words = Label(look="title", wrap=True), ElidedLabel()
        self.facts, self.doubts = Label(look="muted", wrap=True), Label(tone="warning")
        self.banner = Banner()  # the window's own notices lie behind this dialog
        self.empty = EmptyState("base", "No pictures", "")
        self.edit_button = button("Edit…", self._edit, icon="rename")
        self.split_button = button("Split…", self._split, icon="split")
        self.mark_button = button(
            "Edit boxes…" if controller.finds_objects else "Mark…", self._mark, icon="fit"
        )
        self.move_button = button("Move to…", self._move, icon="move")
        self.remove_button = button("Remove", self._remove, icon="trash")
        self.remove_button.setShortcut(QKeySequence.StandardKey.Delete)
        self._lay_out()
        self.split_button.setVisible(not controller.finds_objects)
        self.grid.selectionModel().selectionChanged.connect(self._enable_buttons)
        self.grid.activated.connect(self._mark)
        controller.snapshot_changed.connect(self._follow)
        controller.notice.connect(self.banner.say)
        self._load()

    def _lay_out(self) -> None:
        self._body = QStackedWidget()
        self._body.addWidget(self.grid)
        self._body.addWidget(self.empty)
        add = button("Add examples…", self._add, icon="plus")
        done = button("Done", self.accept, look="primary")
        self.setLayout(
            column(
                row((self.title, 1), self.edit_button, self.split_button),
                column(self.words, self.facts, self.doubts, spacing=2),
                (Card(self._body, margins=(8, 8, 0, 8)), 1),
                self.banner,
                row(add, 8, self.mark_button, self.move_button, self.remove_button, STRETCH, done),
                spacing=10,
                margins=20,
            )
        )
        self.resize(760, 560)

    def done(self, result: int) -> None:
        self._controller.snapshot_changed.disconnect(self._follow)
        self._stop_loading()
        super().done(result)

    def _tile(self, example: ExampleInfo) -> Tile:
        tile = example_tile(example, self._likelier.get(example.id, ""))
        if not self._controller.finds_objects:
            return tile
        colour = class_colours(self._controller.snapshot).get(self._info.name, NO_CLASS)
        return replace(tile, boxes=(), outlines=[Outline(colour, example.boxes)])

    def _follow(self, snapshot: Snapshot) -> None:
        info = next((info for info in snapshot.classes if info.id == self._info.id), None)
        if info is None:
            self.accept()
        else:
            self._info = info
            self.banner.hide()  # its Undo would now take back something else
            self._load()

    def _stop_loading(self) -> None:
        while self._tasks:
            self._tasks.pop().abandon()

    def _load(self) -> None:
        info, submit = self._info, self._controller.submit
        self.title.setText(info.name)
        self.words.setText(" · ".join(filter(None, [info.code, info.description])))
        self.words.setVisible(bool(self.words.text()))
        tests = f" and {counted(info.test_images, 'test image')}" if info.test_images else ""
        amount = f"{counted(info.examples, 'example')}{tests}. " if info.examples else ""
        objects = self._controller.finds_objects
        if objects and info.marks:
            amount = f"{counted(info.marks, 'box')} in {counted(info.examples, 'picture')}. "
        self.facts.setText(amount + class_accuracy(info, objects=objects))
        self.empty.text.setText(
            "A base model carries what it learned, but not the pictures. "
            "Examples that you add will be shown."
            if info.examples
            else "This class is known from its name alone. Its first examples will improve it."
        )
        self._show_doubts(())
        self._enable_buttons()
        self._stop_loading()
        self._tasks.append(
            submit("", lambda project, job: project.examples(info.name), on_done=self._show)
        )

    def _show(self, examples: tuple[ExampleInfo, ...]) -> None:
        current = [one.id for one in self.grid.selected_items()]
        self.grid.set_items(examples)
        self._body.setCurrentIndex(0 if examples else 1)
        for place, example in enumerate(examples):
            if [example.id] == current:
                self.grid.select_row(place)
        self._enable_buttons()
        if examples and not self._controller.finds_objects:
            self._tasks.append(
                self._controller.submit(
                    "", lambda project, job: project.suspects(job), on_done=self._show_doubts
                )
            )

    def _show_doubts(self, suspects: "tuple[Suspect, ...]") -> None:
        own = [one for one in suspects if one.example.class_id == self._info.id]
        self._likelier = {one.example.id: one.likelier for one in own}
        self.doubts.setText(f"{counted(len(own), 'example')} probably mislabelled.")
        self.doubts.setVisible(bool(own))
        self.grid.viewport().update()

    def _enable_buttons(self) -> None:
        selected = len(self.grid.selected_items())
        self.mark_button.setEnabled(selected == 1)
        self.move_button.setEnabled(selected > 0)
        self.remove_button.setEnabled(selected > 0)
        self.split_button.setEnabled(sum(not one.held_out for one in self.grid.items) > 1)

    def _selected_ids(self) -> list[int]:
        return [example.id for example in self.grid.selected_items()]

    def _add(self) -> None:
        controller, name = self._controller, self._info.name
        if paths := dialogs.choose_images(self):
            self.accept()
            controller.examples_offered.emit(name, list(paths))

    def _edit(self) -> None:
        EditDialog(self, self._controller, self._info).open()

    def _split(self) -> None:
        self.accept()
        offer_split(self._window, self._controller, self._info)

    def _mark(self) -> None:
        if len(selected := self.grid.selected_items()) != 1:
            return
        if self._controller.finds_objects:
            edit_boxes(self, self._controller, selected[0])
        else:
            self._stop_loading()
            self._tasks.append(offer_marks(self, self._controller, self._info.name, selected[0]))

    def _move(self) -> None:
        example_actions.ask_where_to_move(self, self._controller, self._selected_ids())

    def _remove(self) -> None:
        self._stop_loading()
        example_actions.remove(self, self._controller, self._selected_ids())
