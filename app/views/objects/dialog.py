"""Correcting the boxes of one picture, from an answer or from a class."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from handful.app.controller import Controller
from handful.app.views.objects.boxing import Boxing
from handful.app.views.objects.editor import ObjectEditor, picture_and_boxes
from handful.app.widgets import dialogs
from handful.app.widgets.answer_parts import left_out
from handful.app.widgets.controls import button
from handful.app.widgets.layout import column, row
from handful.app.widgets.notices import Banner
from handful.app.widgets.text import ElidedLabel, counted
from handful.core.common.answers import Region
from handful.core.common.detections import Annotation
from handful.core.common.results import TeachReport
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.core.project import Project


class BoxingDialog(QDialog):
    """It stays open until the boxes are saved, so that a failure loses none."""

    def __init__(
        self,
        parent: QWidget,
        controller: Controller,
        title: str,
        subject: Source | int,
        save: "Callable[[Project, Annotation, Job], TeachReport]",
        found: Sequence[Region] = (),
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Handful")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._controller, self._title, self._save, self._saving = controller, title, save, False
        self.editor, self.banner = ObjectEditor(controller), Banner()
        self.summary = ElidedLabel(look="muted")
        self.save_button = button("Teach", self._teach, icon="teach", look="primary")
        name = ElidedLabel(title, "strong")
        footer = row(name, (self.summary, 1), button("Cancel", self.reject), self.save_button)
        self.setLayout(column((self.editor, 1), self.banner, footer, margins=14, spacing=10))
        self.resize(dialogs.main_window(parent).size() * 0.94)
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(keys, self).activated.connect(self.save_button.click)
        self.editor.changed.connect(self._refresh)
        self.editor.refresh()

        def show(loaded: tuple[QImage, Annotation | None]) -> None:
            boxing = Boxing(subject)
            boxing.begin(loaded[1], found)
            self.editor.show_boxing(boxing, loaded[0])

        load = partial(picture_and_boxes, subject)
        self._task = controller.submit("", load, on_done=show, on_error=self._fail)

    def reject(self) -> None:
        if self._saving or not self.editor.boxing.edited:
            self.done(0)
            return
        text = "What you changed in this picture is not taught yet."
        discard = partial(self.done, 0)
        dialogs.confirm(self, "Discard your changes?", text, "Discard", discard, "danger")

    def done(self, result: int) -> None:
        if not self._saving:
            self._task.abandon()
            self.editor.stop()
            super().done(result)

    def _refresh(self) -> None:
        boxing = self.editor.boxing
        boxes = counted(len(boxing.kept), "box")
        self.summary.setText("Learning…" if self._saving else f"{boxes} will be taught.")
        self.save_button.setEnabled(boxing.says_something and not self._saving)
        self.editor.setEnabled(not self._saving)

    def _teach(self) -> None:
        annotation, save = self.editor.boxing.annotation(), self._save
        reports: list[TeachReport] = []

        def ended() -> None:
            self._saving = False
            self._refresh()
            if reports and reports[0].skipped:
                self.banner.say(left_out(reports[0].skipped), "danger")
            elif reports:
                self._controller.notify_undoable(f"Taught the boxes of {self._title}.")
                self.accept()

        self.editor.stop()
        self._saving = True
        self._refresh()
        self._task = self._controller.submit(
            "Learning from the boxes",
            lambda project, job: save(project, annotation, job),
            saves=True,
            on_done=reports.append,
            on_error=self._fail,
            on_end=ended,
        )

    def _fail(self, error: HandfulError) -> None:
        self.banner.say(str(error), "danger")
