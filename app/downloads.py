"""When a task lacks a backbone's weights: ask the user, download them, and run the task again."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from handful.app.worker import Task, Worker
from handful.core.backbones.downloads.weights import NeedsDownload
from handful.core.backbones.spec import BackboneSpec
from handful.core.errors import HandfulError
from handful.core.jobs import Job


def _fetch(spec: BackboneSpec, job: Job) -> None:
    from handful.core.backbones.loading import load_backbone

    load_backbone(spec, job, may_download=True)


class Downloads(QObject):
    wanted = Signal(object, object)  # the spec, and a function to call with yes or no
    arrived = Signal(object)
    failed = Signal(object)

    def submit(self, worker: Worker, task: Task) -> Task:
        """The task's `on_end` is still called once: after the second run, or on giving up."""
        on_error, on_end = task.on_error, task.on_end or (lambda: None)
        needs: list[BackboneSpec] = []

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
        spec: BackboneSpec,
        give_up: Callable[[], object],
        yes: bool,
    ) -> None:
        def resume(_: object) -> None:
            fetch.on_end = None
            worker.submit(task)
            self.arrived.emit(spec)

        fetch = Task(f"Getting {spec.title}", partial(_fetch, spec), on_done=resume)
        fetch.on_error, fetch.on_end = self.failed.emit, give_up
        if yes:
            worker.submit(fetch)
        else:
            give_up()
