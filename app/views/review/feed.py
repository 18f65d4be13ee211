"""Keeps a page supplied with the review's results, as pictures are read and the project changes."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Unpack

from PySide6.QtCore import QObject, QTimer, Signal

from handful.app.controller import Callbacks, Controller
from handful.app.worker import Task
from handful.core.jobs import Job
from handful.core.review.results import Results, Status

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike
    from handful.core.project import Project
    from handful.core.review.running import Updates

FEW = 12  # pictures; so many are shown as cards, with no tools for sorting
LONG = 5000  # images; past this, catching up is worth a progress bar
MOMENT_MILLISECONDS = 100


class Feed(QObject):
    changed = Signal()  # `results`, or whether it is running
    added = Signal(list)  # the paths of what was dropped
    files_changed = Signal()  # on disk
    finished = Signal()  # nothing waits to be read

    def __init__(self, parent: QObject, controller: Controller) -> None:
        super().__init__(parent)
        self.results: Results | None = None
        self.paused = False
        self.failed = False  # not even a list could be read
        self.first: Sequence[str] = ()  # the paths that the user is looking at, or is about to
        self._controller = controller
        self._adding: list[Task] = []
        self._run: Task | None = None
        self._updating: Task | None = None
        self._looking: Task | None = None
        self._linking: Task | None = None
        self._soon = QTimer(self, singleShot=True, interval=MOMENT_MILLISECONDS)
        self._soon.timeout.connect(self.changed)
        self.changed.connect(self._soon.stop)

    @property
    def running(self) -> bool:
        return self._run is not None or bool(self._adding)

    def add(self, images: "list[ImageLike]") -> None:
        lots: list[int] = []
        whole: list[None] = []

        def listed(paths: list[str]) -> None:
            lots.append(len(paths))
            if len(lots) > 1:
                self.refresh()
                return
            self.added.emit(paths)
            if len(paths) <= FEW and (self._reading or self.paused):
                self._submit("", paths, on_end=self.changed.emit)  # ahead of the long run
            else:
                self.resume("Classifying")

        def ended() -> None:
            self._adding.remove(task)
            if lots and not whole:
                self.paused = True
                self._start()  # what it had listed has gone again
            elif lots and self._run is None:
                self._finish()

        task = self._controller.submit(
            "Adding pictures",
            lambda project, job: project.review.adding(images, job),
            on_item=listed,
            on_done=whole.append,
            on_end=ended,
        )
        self._adding.append(task)

    def refresh(self) -> None:
        """After a change. A run that is reading pictures goes on, and takes it in by itself."""
        if not self._reading:
            self._start()
            return
        if self._updating is not None:
            self._updating.abandon()
        self._updating = self._submit("", ())

    def resume(self, title: str = "") -> None:
        self.paused = False
        self._start(title)

    def look_at_files(self) -> None:
        def news(_: Results) -> None:
            self.files_changed.emit()
            self.refresh()

        if self._looking not in self._controller.worker.tasks:
            self._looking = self._controller.submit(
                "",
                lambda project, job: project.review.look_at_files(job),
                on_item=news,
                on_error=lambda _: None,  # the run tells of a list that can't be read
            )

    def take_arrivals(self) -> None:
        """Of a watched folder. A run that is under way comes to them when it ends."""
        self.paused = False
        self.refresh()

    def stop_adding(self) -> None:
        for task in self._adding:
            task.cancel()

    def stop(self) -> None:
        for task in (self._run, self._updating, self._linking):
            if task is not None:
                task.abandon()
        self._run = self._updating = self._linking = None

    @property
    def _waiting(self) -> bool:
        return self.results is not None and self.results.count(Status.WAITING) > 0

    @property
    def _reading(self) -> bool:
        return self._run is not None and self._waiting and not self.paused

    def _start(self, title: str = "") -> None:
        """Replace the run. Embeddings in flight are in the cache, so little is done twice."""
        self.stop()
        long = self._waiting or (self.results is not None and len(self.results) > LONG)
        finished: list[None] = []
        self._run = self._submit(
            "Classifying" if long else title,
            () if self.paused else None,
            on_done=finished.append,
            on_end=partial(self._ended, finished),
        )

    def _submit(
        self, title: str, paths: Sequence[str] | None, **callbacks: Unpack[Callbacks]
    ) -> Task:
        def run(project: "Project", job: Job) -> "Updates":
            return project.review.run(job, paths, first=lambda: self.first, look=False)

        callbacks["on_item"] = self.take
        return self._controller.submit(title, run, **callbacks)

    def take(self, results: Results) -> None:
        known, was_waiting = results is self.results, self._waiting
        self.results, self.failed = results, False
        # A title shows the run's progress, and lets it be stopped.
        if self._run is not None and self._reading:
            self._run.title = "Classifying"
        elif self._run is not None and results.outdated.any():
            self._run.title = "Looking at the pictures again"
        if self._reading and not was_waiting:
            self._soon.start()  # drawing would hold up an answer that is a moment away
        elif not known:
            self.changed.emit()

    def _ended(self, finished: list[None]) -> None:
        self._run = None
        if not finished and not self.paused:
            self.paused = True
            self._start()  # read no more images, but show where they stand
            return
        if self._waiting and not self.paused:
            self._start()  # more came meanwhile
            return
        self.failed = not finished
        self._finish()

    def _finish(self) -> None:
        self.changed.emit()
        if not (self.paused or self._adding):
            self.finished.emit()
            self._linking = self._controller.submit(
                "", lambda project, job: project.review.link_bursts(job), on_item=self.take
            )
