"""Fetching heatmaps from the worker."""

from collections.abc import Callable

from handful.app.controller import Controller
from handful.app.worker import Task
from handful.core.common.snapshots import Heatmap, Stage
from handful.core.jobs import Job
from handful.core.project import Project

MOST_CLASSES = 200  # past this a class is too thin a line to see


class HeatmapFeed:
    """Delivers only the answer to the latest request."""

    def __init__(self, controller: Controller, deliver: Callable[[Heatmap], object]) -> None:
        self._controller, self._deliver = controller, deliver
        self._task: Task | None = None

    def request(
        self,
        stage: Stage,
        session: int | None = None,
        *,
        by_likeness: bool = False,
        everything: bool = False,
    ) -> None:
        most = None if everything else MOST_CLASSES

        def work(project: Project, job: Job) -> Heatmap | None:
            # An undo that is ahead in the queue may take the session, or every class, away.
            sessions = [one.number for one in project.snapshot().sessions if one.classes_seen]
            if not sessions:
                return None
            then = session if session in sessions else None
            return project.heatmap(stage, then, job, by_likeness=by_likeness, most=most)

        if self._task is not None:
            self._task.abandon()
        self._task = self._controller.submit(
            "", work, on_done=lambda heatmap: heatmap and self._deliver(heatmap)
        )
