"""Takes the start page's place while a project is on its way."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar

from handful.app.controller import Controller
from handful.app.widgets.controls import button
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.progress import SETTLE_MILLISECONDS, show_progress, stage_in_words
from handful.app.worker import Task


class Waiting(EmptyState):
    needed = Signal(bool)

    def __init__(self, controller: Controller) -> None:
        bar, cancel = QProgressBar(), button("Cancel", self._cancel)
        bar.setFixedWidth(260)
        super().__init__("base", "", "", bar, cancel)
        self._controller, self._bar = controller, bar
        self._refresh_soon = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._refresh_soon.timeout.connect(self._refresh)
        controller.worker.activity.connect(self._schedule)

    def _task(self) -> Task | None:
        controller = self._controller
        if controller.snapshot is not None and controller.opening not in controller.worker.tasks:
            return None
        return next((task for task in controller.worker.tasks if task.title), None)

    def _schedule(self) -> None:
        if not self._refresh_soon.isActive():
            self._refresh_soon.start()

    def _refresh(self) -> None:
        task = self._task()
        self.needed.emit(task is not None)
        if task is not None:
            self.title.setText(task.title)
            self.text.setText(stage_in_words(task))
            show_progress(self._bar, task)

    def _cancel(self) -> None:
        if task := self._task():
            task.cancel()
            self._refresh()
