"""Keeps a page supplied with the review's results, as pictures are read and the project changes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Unpack

from PySide6.QtCore import QObject, Signal

from handful.app.controller import Callbacks, Controller
from handful.app.worker import Task
from handful.core.review.results import Results, Status

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike

FEW = 12  # pictures; so many are shown as cards, with no tools for sorting
LONG = 5000  # images; past this, catching up is worth a progress bar


class Feed(QObject):
    changed = Signal()  # `results`, or whether it is running
    added = Signal(list)  # the paths of what was dropped
    files_changed = Signal()  # on disk
    finished = Signal()  # nothing waits to be read

    def __init__(
        self, parent: QObject, controller: Controller, first: Callable[[], Sequence[str]]
    ) -> None:
        """`first` gives the paths that the user is looking at."""
        super().__init__(parent)
        self.results: Results | None = None
        self.paused = False
        self.failed = False  # not even a list could be read
        self._controller, self._first = controller, first
        self._run: Task | None = None
        self._updating: Task | None = None
        self._looking: Task | None = None
        self._linking: Task | None = None

    @property
    def running(self) -> bool:
        return self._run is not None

    def add(self, images: "list[ImageLike]") -> None:
        def added(paths: list[str]) -> None:
            self.added.emit(paths)
            if len(paths) <= FEW and (self._reading or self.paused):
                self._submit("", paths, on_end=self.changed.emit)  # ahead of the long run
            else:
                self.resume("Classifying")

        self._controller.submit(
            "Finding pictures", lambda project, job: project.review.add(images, job), on_done=added
        )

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
        def news(results: Results | None) -> None:
            if results is not None:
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
        return self.running and self._waiting and not self.paused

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
        first = self._first()
        callbacks["on_item"] = self.take
        return self._controller.submit(
            title,
            lambda project, job: project.review.run(job, paths, first=first, look=False),
            **callbacks,
        )

    def take(self, results: Results | None) -> None:
        if results is not None:
            self.results, self.failed = results, False
            # A title shows the run's progress, and lets it be stopped.
            if self._run is not None and self._reading:
                self._run.title = "Classifying"
            elif self._run is not None and results.outdated.any():
                self._run.title = "Looking at the pictures again"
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
        self.changed.emit()
        if not self.paused:
            self.finished.emit()
            self._linking = self._controller.submit(
                "", lambda project, job: project.review.link_bursts(job), on_item=self.take
            )
