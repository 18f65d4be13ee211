"""Classes that lost accuracy: who took their pictures, which ones, and what can be done."""

from collections.abc import Sequence
from pathlib import PurePath

from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from handful.app.controller import Controller
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import column, row
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.text import Label, counted, percent
from handful.core.common.results import Loss
from handful.core.common.snapshots import ExampleInfo

SIDE = 104


def _fall(loss: Loss) -> str:
    return f"“{loss.name}” fell from {percent(loss.before)} to {percent(loss.after)}"


def what_was_lost(losses: Sequence[Loss]) -> str:
    worst, others = losses[0], len(losses) - 1
    more = f" {counted(others, 'other class')} lost accuracy too." if others else ""
    return f"{_fall(worst)}: “{worst.taker}” now takes some of its pictures.{more}"


def show_losses(parent: QWidget, controller: Controller, losses: Sequence[Loss]) -> "LossDialog":
    dialog = LossDialog(parent, controller, losses)
    dialog.open()
    return dialog


class LossDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, controller: Controller, losses: Sequence[Loss]) -> None:
        self.choice = QComboBox()
        self.choice.setAccessibleName("Class that lost accuracy")
        self.choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.choice.addItems([_fall(loss) for loss in losses])
        self.story = Label(wrap=True)
        self.pictures = ThumbnailGrid(_tile, side=SIDE, lines=1)
        self.pictures.setAccessibleName("Pictures that went to the other class")
        self.pictures.setFixedHeight(SIDE + 26)
        self.add_button = button("Add examples…", self._add_examples, icon="plus")
        self.merge_button = button("Merge the two…", self._merge)
        self.undo_button = button("Undo", self._undo, icon="undo")
        self._different = Label(wrap=True)
        remedies = (
            (self._different, self.add_button),
            (
                Label("If they are the same thing, make them one class.", wrap=True),
                self.merge_button,
            ),
            (Label("Or take the change back.", wrap=True), self.undo_button),
        )
        for _, remedy in remedies:
            remedy.setFixedWidth(max(one.sizeHint().width() for _, one in remedies))
        rows = column(*(row((text, 1), remedy, spacing=16) for text, remedy in remedies))
        body = self.choice, self.story, self.pictures, rows
        title = f"{counted(len(losses), 'class')} lost accuracy"
        super().__init__(parent, title, "Keep as it is", *body, width=700)
        self._controller, self._losses, self._parent = controller, losses, parent
        self.cancel_button.hide()
        self.choice.setVisible(len(losses) > 1)
        self.choice.currentIndexChanged.connect(self._show_loss)
        # After any further change, undo would take back that one instead.
        controller.snapshot_changed.connect(self._forbid_undo)
        self._show_loss()

    @property
    def loss(self) -> Loss:
        return self._losses[self.choice.currentIndex()]

    def _show_loss(self) -> None:
        loss = self.loss
        taken = (
            f"Now taken for “{loss.taker}”:"
            if loss.examples
            else f"Most of those that it lost are now taken for “{loss.taker}”. "
            "They came with the base model, so there are no pictures to show."
        )
        self.story.setText(f"{_fall(loss)}, on {counted(loss.images, 'picture')}. {taken}")
        self.pictures.set_items(loss.examples)
        self.pictures.setVisible(bool(loss.examples))
        self._different.setText(f"If the two differ, add pictures of “{loss.name}” that show how.")

    def _forbid_undo(self) -> None:
        self.undo_button.setEnabled(False)

    def _add_examples(self) -> None:
        if paths := dialogs.choose_images(self):
            self._controller.examples_offered.emit(self.loss.name, paths)
            self.accept()

    def _merge(self) -> None:
        # Merging tells its own losses through this module.
        from handful.app.views.classes.merging import offer_merge

        self.accept()
        offer_merge(self._parent, self._controller, [self.loss.name, self.loss.taker])

    def _undo(self) -> None:
        self._controller.undo()
        self.accept()


def _tile(example: ExampleInfo) -> Tile:
    return Tile(example.thumbnail, PurePath(example.source).name, tip=example.source)
