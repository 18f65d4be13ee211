"""A class's examples, to look through, add to and remove from."""

from pathlib import PurePath

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from handful.app.controller import Controller
from handful.app.views.charts.figures import accuracy_in_full
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, column, row
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, Label, counted
from handful.core.common.snapshots import ClassInfo, ExampleInfo, Snapshot


def _tile(example: ExampleInfo) -> Tile:
    use = "\nHeld out: it measures accuracy, and is not learned from." if example.held_out else ""
    return Tile(
        example.thumbnail,
        PurePath(example.source).name,
        badge="evaluate" if example.held_out else "",
        tip=example.source + use,
    )


class ExamplesDialog(QDialog):
    add_requested = Signal()

    def __init__(self, parent: QWidget, controller: Controller, info: ClassInfo) -> None:
        super().__init__(parent.window())
        self._controller, self._info = controller, info
        self.setWindowTitle("Examples")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.grid = ThumbnailGrid(_tile, lines=1)
        self.facts = Label(look="muted", wrap=True)
        self.remove_button = button("Remove selected", self._remove, icon="trash")
        self.remove_button.setShortcut(QKeySequence.StandardKey.Delete)
        self._body = QStackedWidget()
        self._body.addWidget(self.grid)
        self._body.addWidget(
            EmptyState(
                "base",
                "No pictures here",
                "A base model carries what it learned, but not the pictures. "
                "Examples that you add will be shown.",
            )
        )
        add = button("Add examples…", self._add, icon="plus")
        done = button("Done", self.accept, look="primary")
        self.setLayout(
            column(
                ElidedLabel(info.name, "title"),
                self.facts,
                (Card(self._body, margins=(8, 8, 0, 8)), 1),
                row(add, self.remove_button, STRETCH, done),
                spacing=10,
                margins=20,
            )
        )
        self.resize(740, 520)
        self.grid.selectionModel().selectionChanged.connect(self._enable_removing)
        controller.snapshot_changed.connect(self._follow)
        self._load()

    def done(self, result: int) -> None:
        self._controller.snapshot_changed.disconnect(self._follow)
        self._loading.abandon()
        super().done(result)

    def _follow(self, snapshot: Snapshot) -> None:
        info = next((info for info in snapshot.classes if info.id == self._info.id), None)
        if info is None:
            self.accept()
        else:
            self._info = info
            self._loading.abandon()
            self._load()

    def _load(self) -> None:
        info = self._info
        held_out = f", {info.test_images:,} held out" if info.test_images else ""
        self.facts.setText(
            f"{counted(info.examples, 'example')}{held_out}. "
            f"Accuracy: {accuracy_in_full(info.accuracy)}."
        )
        self._enable_removing()
        self._loading = self._controller.submit(
            "", lambda project, job: project.examples(info.name), on_done=self._show
        )

    def _show(self, examples: tuple[ExampleInfo, ...]) -> None:
        self.grid.set_items(examples)
        self._body.setCurrentIndex(0 if examples else 1)

    def _enable_removing(self) -> None:
        self.remove_button.setEnabled(self.grid.selectionModel().hasSelection())

    def _add(self) -> None:
        self.accept()
        self.add_requested.emit()

    def _remove(self) -> None:
        ids = [example.id for example in self.grid.selected_items()]
        controller = self._controller
        controller.submit(
            "Removing examples",
            lambda project, job: project.remove_examples(ids, job),
            saves=True,
            on_done=lambda _: controller.notify_undoable(
                f"Removed {counted(len(ids), 'example')}."
            ),
        )
