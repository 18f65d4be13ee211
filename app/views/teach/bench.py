"""The pictures that wait on Teach to be boxed, one of them in the editor."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePath
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QShortcut
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.objects.boxing import Boxing
from handful.app.views.objects.editor import ObjectEditor, picture_and_boxes
from handful.app.views.teach.skipped import SkippedFiles
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import column, row
from handful.app.widgets.lazy_pictures import thumbnails
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.text import ElidedLabel, counted, tooltip
from handful.app.worker import Task
from handful.core.common.detections import Annotation
from handful.core.common.results import Skipped, TeachReport
from handful.core.errors import HandfulError
from handful.core.images.sources import Source

SIDE = 88


class Bench(QWidget):
    changed = Signal()  # pictures came or went
    taught = Signal(object)  # a report

    def __init__(self, controller: Controller, skipped: SkippedFiles) -> None:
        super().__init__()
        self._controller, self._skipped = controller, skipped
        self._loading: Task | None = None
        self._teaching = False
        self.editor = ObjectEditor(controller)
        self.strip = ThumbnailGrid(self._tile, SIDE, 1, removable=True)
        self.strip.setAccessibleName("Pictures to box")
        self.strip.setSelectionMode(ThumbnailGrid.SelectionMode.SingleSelection)
        self.strip.setFixedWidth(SIDE + 16)
        self._thumbnails = thumbnails(self)
        self.summary = ElidedLabel(look="muted")
        self.discard_button = button("Discard", lambda: self._discard(self.pictures))
        self.teach_button = button("Teach", self._teach, icon="teach", look="primary")
        footer = row((self.summary, 1), self.discard_button, self.teach_button)
        self.setLayout(column((row(self.strip, (self.editor, 1), spacing=0), 1), footer))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(keys, self).activated.connect(self.teach_button.click)
        for key, by in ((Qt.Key.Key_PageUp, -1), (Qt.Key.Key_PageDown, 1)):
            self.editor.canvas.keys[key] = partial(self._step, by)
        self._thumbnails.loaded.connect(self.strip.viewport().update)
        self.strip.cross_clicked.connect(lambda one: self._discard([one]))
        self.strip.selectionModel().selectionChanged.connect(self._open)
        self.editor.changed.connect(self._refresh)

    @property
    def pictures(self) -> list[Boxing]:
        return self.strip.items

    def untaught_pictures(self) -> int:
        """Those with work in them, or with no file to come back to."""
        return sum(one.edited or _source(one).content is not None for one in self.pictures)

    def add(self, sources: Sequence[Source], name: str | None) -> None:
        boxings = {one.subject: one for one in self.pictures}
        boxings |= {source: Boxing(source) for source in sources if source not in boxings}
        self.editor.canvas.brush = name or self.editor.canvas.brush
        self._show([*boxings.values()], [*boxings].index(sources[0]))

    def follow_project(self) -> None:
        """What was taught of the picture in view may have changed."""
        if self.pictures and not self._teaching:
            self.editor.refresh()
            if not self.editor.boxing.past:
                self._open()

    def _show(self, pictures: list[Boxing], place: int) -> None:
        self.strip.set_items(pictures)
        self.strip.setVisible(len(pictures) > 1)
        self.changed.emit()
        if pictures:
            self.strip.select_row(min(place, len(pictures) - 1))
        else:
            self.editor.new_names, self.editor.canvas.brush = [], None
            self._blank()

    def _step(self, by: int) -> None:
        self.strip.select_row((self.strip.currentIndex().row() + by) % len(self.pictures))

    def _blank(self) -> None:
        if self._loading is not None:
            self._loading.abandon()
        self.editor.show_boxing(Boxing(0), QImage())

    def _open(self) -> None:
        if not (chosen := self.strip.selected_items()):
            return
        (boxing,) = chosen

        def show(loaded: tuple[QImage, Annotation | None]) -> None:
            if not boxing.past:
                boxing.begin(loaded[1])
            self.editor.show_boxing(boxing, loaded[0])
            if not boxing.past:
                self.editor.propose()

        def fail(error: HandfulError) -> None:
            self._skipped.add([Skipped(_source(boxing).path, str(error))])
            if not boxing.edited:
                self._remove([boxing])

        self._blank()
        load = partial(picture_and_boxes, boxing.subject)
        self._loading = self._controller.submit("", load, on_done=show, on_error=fail)

    def _tile(self, boxing: Boxing) -> Tile:
        source, boxes = _source(boxing), len(boxing.kept)
        return Tile(
            self._thumbnails.get(source),
            counted(boxes, "box") if boxing.says_something else PurePath(source.path).name,
            tone="good",
            badge="check" * boxing.state.complete,
            tip=source.path,
            outlines=boxing.outlines(self.editor.canvas.colours),
        )

    def _ready(self) -> list[Boxing]:
        return [one for one in self.pictures if one.past and one.says_something]

    def _refresh(self) -> None:
        ready = self._ready()
        boxes = counted(sum(len(one.kept) for one in ready), "box")
        proposed = sum(len(one.proposed) for one in ready)
        words = [f"{boxes} in {counted(len(ready), 'picture')}."]
        words += [f"{counted(proposed, 'proposal')} not accepted, and not taught."] * bool(proposed)
        words += ["Drop more photos to teach them together."] * (not proposed)
        if not ready:
            words = ["Box two or three things of each kind, or accept the proposals."]
        self.summary.setText("Learning…" if self._teaching else " ".join(words))
        self.summary.setToolTip(tooltip(self.summary.text()))
        self.teach_button.setEnabled(bool(ready))
        self.setEnabled(not self._teaching)
        self.strip.viewport().update()

    def _remove(self, gone: Sequence[Boxing]) -> None:
        place, unwanted = self.strip.currentIndex().row(), set(gone)
        place -= sum(one in unwanted for one in self.pictures[:place])
        self._show([one for one in self.pictures if one not in unwanted], max(place, 0))

    def _discard(self, pictures: Sequence[Boxing]) -> None:
        remove = partial(self._remove, [*pictures])
        if edited := sum(one.edited for one in pictures):
            title = f"Discard the boxes of {counted(edited, 'picture')}?"
            dialogs.confirm(self, title, "They are not taught yet.", "Discard", remove, "danger")
        else:
            remove()

    def _teach(self) -> None:
        """Pictures without a box stay, and get proposals from what was just learned."""
        ready = self._ready()
        lesson = [(one.subject, one.annotation()) for one in ready]

        def taught(report: TeachReport) -> None:
            unread = {one.path for one in report.skipped}
            self.editor.new_names, self.editor.canvas.brush = [], None
            self._remove([one for one in ready if _source(one).path not in unread])
            self.taught.emit(report)

        def ended() -> None:
            self._teaching = False
            self.editor.refresh()
            self.editor.canvas.setFocus()

        self._teaching = True
        self.editor.stop()
        self._refresh()
        self._controller.submit(
            "Teaching",
            lambda project, job: project.annotate(lesson, job),
            saves=True,
            on_done=taught,
            on_end=ended,
        )


def _source(boxing: Boxing) -> Source:
    return cast(Source, boxing.subject)
