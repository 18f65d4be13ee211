"""When a task lacks a backbone's weights: ask the user, download them, and run the task again."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from handful.app.widgets import dialogs
from handful.app.worker import Task, Worker
from handful.core.backbones.downloads import weights
from handful.core.backbones.downloads.hub import in_words
from handful.core.backbones.downloads.weights import Downloadable, NeedsDownload
from handful.core.backbones.spec import WordsSpec
from handful.core.errors import HandfulError


def ask(parent: QWidget, spec: Downloadable, answer: Callable[[bool], object]) -> None:
    """Say what is to be downloaded and how large it is, and call `answer` with yes or no."""
    need = NeedsDownload(spec)
    if isinstance(spec, WordsSpec):
        purpose, private = "understand names; all else works without it", "names and pictures"
    else:
        purpose, private = "look at pictures", "pictures"
    size = f"It is {in_words(need.size)}, fetched" if need.size else "It is fetched"
    dialogs.confirm(
        parent,
        f"Download {spec.title}?",
        f"Handful needs this network to {purpose}. {size} once from the Hugging Face model hub "
        f"({need.repos}). If the download is broken off, it goes on where it stopped. "
        f"Your {private} never leave this computer.",
        "Download",
        lambda: answer(True),
    ).rejected.connect(lambda: answer(False))


class Downloads(QObject):
    wanted = Signal(object, object)  # the spec, and a function to call with yes or no
    arrived = Signal(object)
    failed = Signal(object)

    def __init__(self, side_worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._side_worker = side_worker
        self._aside: set[Task] = set()  # those that wait for a download on the side worker

    def abandon_waiting(self) -> None:
        """Their project is closing. The downloads themselves go on."""
        while self._aside:
            self._aside.pop().abandon()

    def submit(self, worker: Worker, task: Task) -> Task:
        """The task's `on_end` is still called once: after the second run, or on giving up."""
        on_error, on_end = task.on_error, task.on_end or (lambda: None)
        needs: list[Downloadable] = []

        def failed(error: HandfulError) -> None:
            if isinstance(error, NeedsDownload):
                needs.append(error.spec)
            elif on_error is not None:
                on_error(error)

        def ended() -> None:
            if needs:
                spec = needs.pop()
                self.wanted.emit(spec, partial(self._answered, worker, task, spec, on_end))
            else:
                task.work = lambda job: None  # it may hold a camera frame, and the task lingers
                on_end()

        task.on_error, task.on_end = failed, ended
        return worker.submit(task)

    def _answered(
        self,
        worker: Worker,
        task: Task,
        spec: Downloadable,
        give_up: Callable[[], object],
        yes: bool,
    ) -> None:
        def resume(_: object) -> None:
            fetch.on_end = None
            self._aside.discard(task)
            worker.submit(task)
            self.arrived.emit(spec)

        def stop() -> None:
            self._aside.discard(task)
            if not task.abandoned:
                give_up()

        fetch = Task(f"Getting {spec.title}", partial(weights.fetch, spec), on_done=resume)
        fetch.on_error, fetch.on_end = self.failed.emit, stop
        if not yes:
            give_up()
        elif task.downloads_aside:
            self._aside.add(task)
            self._side_worker.submit(fetch)
        else:
            worker.submit(fetch)
