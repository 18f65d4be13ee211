"""The button that watches a folder, and adds its new files to the review and to a log."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.review.watch_dialog import WatchDialog
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import row
from handful.app.widgets.text import no_mnemonic, tooltip
from handful.app.worker import Task
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.outputs.watching import CAUGHT_UP, RETRY_SECONDS, WILL_RETRY, Watcher

if TYPE_CHECKING:
    from handful.core.images.sources import Source
    from handful.core.outputs.logs import Log
    from handful.core.project import Project

_WIDEST_NAME = 90
_LOGGED_AT_ONCE = 16  # pictures, between two turns for other work


class WatchButton(QWidget):
    """In sight only while a folder is watched."""

    arrived = Signal()  # files were added to the review, and may wait to be classified

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._watcher: Watcher | None = None
        self._log: Log | None = None
        self._trouble = ""  # why the latest write failed
        self._task: Task | None = None
        self._next_look = QTimer(self, singleShot=True)
        self._next_look.timeout.connect(self._look)
        self.start_action = QAction("Watch a folder…", self)
        self.start_action.triggered.connect(self.choose)
        self.stop_button = button("", self.stop, icon="stop", look="primary", tone="classify")
        self.setLayout(row(self.stop_button))
        controller.project_closed.connect(self.stop)
        self.stop()

    def choose(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder to watch"):
            assert self._controller.snapshot is not None
            project = self._controller.snapshot.path
            WatchDialog(self, folder, project, partial(self.watch, folder)).open()

    def watch(self, folder: Path, log: Path | None = None) -> None:
        self.stop()
        try:
            self._watcher = Watcher([folder])
        except HandfulError as error:
            self._controller.notify(str(error), "danger")
            return
        name = self.fontMetrics().elidedText(folder.name, Qt.TextElideMode.ElideRight, _WIDEST_NAME)
        self.stop_button.setText(no_mnemonic(f"Watching {name}"))
        self.stop_button.setToolTip(tooltip(f"Stop watching {folder}"))
        self.show()
        self._controller.notify(f"New files in “{folder.name}” are classified as they arrive.")
        if log is None:
            self._look()
        else:
            self._task = self._controller.submit(
                "",
                lambda project, job: project.outputs.open_log(log, kind="csv"),
                on_done=partial(setattr, self, "_log"),
                on_error=self._fail,
                on_end=lambda: self._look() if self._log else self.stop(),
            )

    def stop(self) -> None:
        if self._task is not None:
            self._task.abandon()
        if self._trouble and (log := self._log) is not None:
            self._controller.run_briefly("", lambda job: log.flush(), saves=True)
        self._watcher = self._task = self._log = None
        self._trouble = ""
        self._next_look.stop()
        self.hide()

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
        watcher, log = self._watcher, self._log
        assert watcher is not None
        if not sources and not self._trouble:
            self._next_look.start(round(1000 * watcher.pause))
            return
        lot = sources[: _LOGGED_AT_ONCE if log else None]

        def work(project: "Project", job: Job) -> str:
            if log is None:
                project.outputs.admit(watcher, lot, job)
                return ""
            results = project.outputs.answer(watcher, lot, job)
            try:
                log.add(results)
            except HandfulError as error:  # it keeps the rows, so the pictures may go on coming
                return str(error)
            return ""

        def admitted(trouble: str) -> None:
            del sources[: len(lot)]
            self._report(trouble)
            if lot:
                self.arrived.emit()

        def refused(error: HandfulError) -> None:
            watcher.put_back(sources)
            sources.clear()
            self._report(str(error))

        def go_on() -> None:
            if sources:  # the rest, or the same again if it was cancelled with other work
                self._admit(sources)
            else:
                pause = RETRY_SECONDS if self._trouble else watcher.pause
                self._next_look.start(round(1000 * pause))

        self._task = self._controller.submit(
            "", work, on_done=admitted, on_error=refused, on_end=go_on
        )

    def _report(self, trouble: str) -> None:
        if trouble and trouble != self._trouble:
            self._controller.notify(f"{trouble} {WILL_RETRY}", "danger")
        elif self._trouble and not trouble:
            self._controller.notify(CAUGHT_UP)
        self._trouble = trouble

    def _fail(self, error: HandfulError) -> None:
        self.stop()
        self._controller.notify(f"Stopped watching. {error}", "danger")
