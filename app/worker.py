"""A thread that takes jobs in order and reports back on the window's thread."""

import logging
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, Signal

from handful.core.common.places import log_dir
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job, Progress

log = logging.getLogger(__name__)

PROGRESS_INTERVAL = 0.05  # seconds; more often would only load the event loop
BRIEF_SECONDS = 0.3


@dataclass(eq=False)
class Task:
    """Work for the thread, and what the window does with it.

    If `work` returns a generator, other tasks run between items. All but None go to `on_item`.
    `on_end` comes last, whether the work finished, failed or was cancelled.
    """

    title: str  # shown with the progress bar; empty for work too quick to mention
    work: Callable[[Job], Any]
    on_done: Callable[[Any], object] | None = None
    on_item: Callable[[Any], object] | None = None
    on_progress: Callable[[Progress], object] | None = None
    on_error: Callable[[HandfulError], object] | None = None
    on_end: Callable[[], object] | None = None
    saves: bool = False  # a decision of the user's, which closing waits for
    downloads_aside: bool = False  # what it may have to download, no other task waits for
    progress: Progress | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    abandoned: bool = False

    def cancel(self) -> None:
        self.cancelled.set()

    def abandon(self) -> None:
        """Call nothing back, as whoever asked is going away. Only a save still runs."""
        self.abandoned = True
        if not self.saves:
            self.cancel()


class _Turn(NamedTuple):
    task: Task
    steps: Generator[None, None, None]
    had: float = 0  # seconds of the thread's time

    def rank(self) -> tuple[bool, float]:
        """Cancelled tasks let go first. Then brief ones finish before long ones take turns."""
        return not self.task.cancelled.is_set(), min(self.had, BRIEF_SECONDS)


class Worker(QObject):
    activity = Signal()  # `tasks`, or the progress of one of them, changed
    _posted = Signal(object)

    def __init__(self, name: str, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.tasks: list[Task] = []  # not yet ended, as the window's thread sees them
        self._queue: list[_Turn] = []
        self._wake = threading.Condition()
        self._stopping = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def submit(self, task: Task) -> Task:
        self.tasks.append(task)
        with self._wake:
            self._queue.append(_Turn(task, self._steps(task)))
            self._wake.notify()
        self.activity.emit()
        return task

    def post(self, call: Callable[[], object]) -> None:
        """From any thread: run `call` on the window's thread, in order with the callbacks."""
        self._posted.emit(call)

    def stop(self, last: Callable[[], object] | None = None) -> None:
        """Abandon every task, run `last` on the thread, and wait for the thread to end."""
        for task in self.tasks:
            task.abandon()
        if last is not None:
            self.submit(Task("", lambda _: last()))
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self._thread.join()

    def _call(self, call: Callable[[], object]) -> None:
        if not self._stopping:
            call()

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._queue or self._stopping)
                if not self._queue:
                    return
                turn = min(self._queue, key=_Turn.rank)
                self._queue.remove(turn)
            start = perf_counter()
            with suppress(StopIteration):
                next(turn.steps)
                with self._wake:
                    self._queue.append(turn._replace(had=turn.had + perf_counter() - start))

    def _steps(self, task: Task) -> Generator[None, None, None]:
        try:
            if task.cancelled.is_set():
                return
            result = task.work(Job(self._reporter(task), task.cancelled))
            if isinstance(result, Generator):
                yield from self._batches(task, result)
                result = None
            self._tell(task, task.on_done, result)
        except Cancelled:
            pass
        except HandfulError as error:
            log.info("%s: %s", task.title, error)
            self._tell(task, task.on_error, error)
        except Exception as error:
            log.exception("%s failed", task.title)
            self._tell(task, task.on_error, unexpected(error))
        finally:
            self.post(partial(self._end, task))

    def _batches(
        self, task: Task, items: Generator[Any, None, None]
    ) -> Generator[None, None, None]:
        try:
            for item in items:
                if item is not None:
                    self._tell(task, task.on_item, item)
                yield
                if task.cancelled.is_set():
                    raise Cancelled
        finally:
            items.close()

    def _reporter(self, task: Task) -> Callable[[Progress], None]:
        stage, reported = "", 0.0

        def report(progress: Progress) -> None:
            nonlocal stage, reported
            now = perf_counter()
            due = now - reported >= PROGRESS_INTERVAL or 0 < progress.total == progress.done
            if due or progress.stage != stage:
                stage, reported = progress.stage, now
                self._tell(task, partial(self._advance, task), progress)

        return report

    def _tell(self, task: Task, callback: Callable[[Any], object] | None, value: object) -> None:
        if callback is not None:
            self.post(lambda: task.abandoned or callback(value))

    def _advance(self, task: Task, progress: Progress) -> None:
        task.progress = progress
        if task.on_progress is not None:
            task.on_progress(progress)
        self.activity.emit()

    def _end(self, task: Task) -> None:
        self.tasks.remove(task)
        if task.on_end is not None and not task.abandoned:
            task.on_end()
        self.activity.emit()


def unexpected(error: BaseException) -> HandfulError:
    return HandfulError(
        f"Something went wrong ({type(error).__name__}: {error}). "
        f"Try again; if it repeats, report it with the log in {log_dir()}."
    )
