"""Where the operator's screen gets its parts: a watched folder, or a camera."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from handful.app.controller import Controller
from handful.app.views.camera.frames import FRAME_SIDES, source_of
from handful.app.views.camera.loading import load_feed
from handful.app.views.line.duty import Duty, remember
from handful.app.views.line.trigger import Trigger, view_of
from handful.app.worker import Task
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.outputs.watching import RETRY_SECONDS, Watcher

if TYPE_CHECKING:
    from handful.app.views.camera.feed import Feed
    from handful.core.project import Project

LOOK_MILLISECONDS = 120
FROZEN_SECONDS = 3
FROZEN = "The camera sends no pictures."


class Intake(QObject):
    """It never gives up: whatever stops it is said, and tried again."""

    arrived = Signal(object)  # a list of sources
    troubled = Signal(str)  # empty while all is well
    stirred = Signal()  # the latest verdict may not be of what is there now
    seen = Signal(object)  # a live frame

    def stop(self) -> None:
        for timer in self.findChildren(QTimer):
            timer.stop()

    def _timer(self, due: Callable[[], object], seconds: float) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=round(1000 * seconds))
        timer.timeout.connect(due)
        return timer


class FolderIntake(Intake):
    def __init__(self, parent: QObject, controller: Controller, duty: Duty) -> None:
        super().__init__(parent)
        self._controller, self._folder = controller, Path(duty.folder)
        self._watcher: Watcher | None = None
        self._task: Task | None = None
        self._next = self._timer(self._look, 0)
        self._next.start()

    def stop(self) -> None:
        super().stop()
        if self._task is not None:
            self._task.abandon()

    def _look(self) -> None:
        def work(project: "Project", job: Job) -> tuple[list[Source], bool]:
            if not self._folder.is_dir():
                raise HandfulError(f"The folder {self._folder} can't be reached.")
            watcher, self._watcher = self._watcher or project.line.watcher([self._folder]), None
            found = project.line.unrecorded(watcher.look(job))
            self._watcher = watcher  # after a failure a new one starts over, from the record
            return found, watcher.is_waiting

        def done(found: tuple[list[Source], bool]) -> None:
            self.troubled.emit("")
            if found[0]:
                self.arrived.emit(found[0])
            elif found[1]:
                self.stirred.emit()

        def go_on() -> None:
            self._next.start(
                round(1000 * (self._watcher.pause if self._watcher else RETRY_SECONDS))
            )

        self._task = self._controller.submit(
            "", work, on_done=done, on_error=lambda it: self.troubled.emit(str(it)), on_end=go_on
        )


class CameraIntake(Intake):
    def __init__(self, parent: QObject, controller: Controller, duty: Duty) -> None:
        super().__init__(parent)
        self.feed: Feed | None = None
        self._controller, self._duty = controller, duty
        self._trigger = Trigger(bytes.fromhex(duty.empty))
        self._frame: QImage | None = None
        self._task: Task | None = None
        self._retry = self._timer(self._start, 0)
        self._frozen = self._timer(lambda: self._fail(FROZEN), FROZEN_SECONDS)
        self._next = self._timer(self._look, LOOK_MILLISECONDS / 1000)
        self._retry.start()

    def capture(self) -> None:
        if self._frame is not None:
            self.arrived.emit([source_of(self._frame, FRAME_SIDES["close"])])

    def stop(self) -> None:
        super().stop()
        self._frame = None
        if self._task is not None:
            self._task.abandon()
        if self.feed is not None:
            self.feed.stop()

    def _start(self) -> None:
        def loaded(kind: "type[Feed]") -> None:
            if self.feed is None:
                self.feed = kind(self)
                self.feed.advanced.connect(self._frame_arrived)
                self.feed.failed.connect(self._fail)
            self._frozen.start(3000 * FROZEN_SECONDS)  # a camera takes a while to wake
            self.feed.start_camera(self._duty.camera)

        self._task = load_feed(self._controller, loaded, self._fail)

    def _fail(self, message: str) -> None:
        self.stop()
        self.troubled.emit(message)
        self._retry.start(round(1000 * RETRY_SECONDS))

    def _frame_arrived(self) -> None:
        if not self._next.isActive():
            self._next.start()

    def _look(self) -> None:
        if self.feed is None or (frame := self.feed.frame()) is None:
            return
        self._frame = frame
        self._frozen.start(1000 * FROZEN_SECONDS)
        self.troubled.emit("")
        self.seen.emit(frame)
        if not self._duty.hands_free:
            return
        if self._trigger.fires(view_of(frame)):
            self.capture()
        elif self._trigger.moving:
            self.stirred.emit()
        elif not self._duty.empty:
            self._duty = replace(self._duty, empty=self._trigger.empty.hex())
            remember(self._duty)
