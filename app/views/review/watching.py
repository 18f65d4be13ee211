"""The button that watches a folder, and adds its new files to the review."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import row
from handful.app.widgets.text import no_mnemonic, tooltip
from handful.app.worker import Task
from handful.core.errors import HandfulError
from handful.core.outputs.watching import Watcher

if TYPE_CHECKING:
    from handful.core.images.sources import Source

_WIDEST_NAME = 90


class WatchButton(QWidget):
    arrived = Signal()  # files were added to the review, and wait to be classified

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._watcher: Watcher | None = None
        self._task: Task | None = None
        self._next_look = QTimer(self, singleShot=True)
        self._next_look.timeout.connect(self._look)
        self.start_button = button("Watch…", self.choose, icon="eye")
        self.start_button.setToolTip(tooltip("Watch a folder, and classify each new file in it"))
        self.stop_button = button("", self.stop, icon="stop", look="primary", tone="classify")
        self.setLayout(row(self.start_button, self.stop_button))
        controller.project_closed.connect(self.stop)
        self.stop()

    def choose(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder to watch"):
            self.watch(folder)

    def watch(self, folder: Path) -> None:
        self.stop()
        try:
            self._watcher = Watcher([folder])
        except HandfulError as error:
            self._controller.notify(str(error), "danger")
            return
        name = self.fontMetrics().elidedText(folder.name, Qt.TextElideMode.ElideRight, _WIDEST_NAME)
        self.stop_button.setText(no_mnemonic(f"Watching {name}"))
        self.stop_button.setToolTip(tooltip(f"Stop watching {folder}"))
        self.start_button.hide()
        self.stop_button.show()
        self._controller.notify(f"New files in “{folder.name}” are classified as they arrive.")
        self._look()

    def stop(self) -> None:
        if self._task is not None:
            self._task.abandon()
        self._watcher = self._task = None
        self._next_look.stop()
        self.stop_button.hide()
        self.start_button.show()

    def _look(self) -> None:
        controller = self._controller
        assert self._watcher is not None
        # Off the project's thread, unless a training run has the other.
        run = controller.run_briefly if controller.side_worker.tasks else controller.run
        found: list[Source] = []
        self._task = run(
            "",
            self._watcher.look,
            on_done=found.extend,
            on_error=self._fail,
            on_end=lambda: self._admit(found),
        )

    def _admit(self, sources: "list[Source]") -> None:
        watcher = self._watcher
        assert watcher is not None
        if not sources:
            self._next_look.start(round(1000 * watcher.pause))
            return

        def admitted(_: object) -> None:
            sources.clear()
            self.arrived.emit()

        self._task = self._controller.submit(
            "",
            lambda project, job: project.outputs.admit(watcher, sources, job),
            on_done=admitted,
            on_error=self._fail,
            on_end=lambda: self._admit(sources),  # again, if it was cancelled with other work
        )

    def _fail(self, error: HandfulError) -> None:
        self.stop()
        self._controller.notify(f"Stopped watching. {error}", "danger")
