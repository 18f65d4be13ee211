"""A thread that takes jobs in order and reports back on the window's thread."""

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from handful.core.common.places import log_dir
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job, Progress

log = logging.getLogger(__name__)

PROGRESS_INTERVAL = 0.05  # seconds; more often would only load the event loop


@dataclass(eq=False)
class Task:
    """Work for the thread, and what the window does with it.

    If `work` returns a generator, each item goes to `on_item`, and other tasks run between items.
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


class Worker(QObject):
    activity = Signal()  # `tasks`, or the progress of one of them, changed
    _posted = Signal(object)

    def __init__(self, name: str, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.tasks: list[Task] = []  # not yet ended, as the window's thread sees them
        self._queue: list[tuple[Task, Generator[None, None, None], bool]] = []  # bool: begun
        self._wake = threading.Condition()
        self._stopping = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def submit(self, task: Task) -> Task:
        self.tasks.append(task)
        with self._wake:
            self._queue.append((task, self._steps(task), False))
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
                # Cancelled tasks let go first, and a new task goes before a long one's next batch.
                turn = min(self._queue, key=lambda each: (not each[0].cancelled.is_set(), each[2]))
                self._queue.remove(turn)
            task, steps, _ = turn
            with suppress(StopIteration):
                next(steps)
                with self._wake:
                    self._queue.append((task, steps, True))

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
            now = time.monotonic()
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
