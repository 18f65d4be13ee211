"""Between the pages and the engine: submits work, and publishes snapshots and messages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from PySide6.QtCore import QObject, QTimer, Signal

from handful.app.downloads import Downloads
from handful.app.settings import remember_project
from handful.app.widgets.notices import Offer
from handful.app.worker import Task, Worker
from handful.core.backbones.downloads.hub import in_words
from handful.core.backbones.downloads.weights import Downloadable, NeedsDownload
from handful.core.backbones.spec import WordsSpec
from handful.core.common.snapshots import Snapshot
from handful.core.errors import HandfulError
from handful.core.jobs import Job, Progress

if TYPE_CHECKING:
    from handful.core.backbones.backbone import Backbone
    from handful.core.images.sources import ImageLike
    from handful.core.project import Project

POLL_MILLISECONDS = 1500  # how soon a change by another program shows


class Callbacks(TypedDict, total=False):
    """Called on the window's thread, as `Task` describes. Errors go to the banner by default."""

    on_done: Callable[[Any], object]
    on_item: Callable[[Any], object]
    on_progress: Callable[[Progress], object]
    on_error: Callable[[HandfulError], object]
    on_end: Callable[[], object]
    saves: bool
    downloads_aside: bool


class Controller(QObject):
    project_closed = Signal()
    project_changed = Signal()  # another project, or none, is open
    snapshot_changed = Signal(object)
    backbone_loaded = Signal(object)  # None while it is being loaded
    notice = Signal(str, str, object)  # text, tone, offer
    recovered = Signal()  # something that was asked for since the last notice has succeeded
    page_requested = Signal(str, object)  # key, images or None
    files_skipped = Signal(object)  # while building a base
    examples_offered = Signal(str, object)  # a class's name, images for it

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.snapshot: Snapshot | None = None
        self.opening: Task | None = None  # the latest task to open or create a project
        # Given what would close the project. The window asks first if pictures would be lost.
        self.before_leaving: Callable[[Callable[[], object]], object] = lambda leave: leave()
        self.worker = Worker("project", self)
        self.side_worker = Worker("side", self)  # hours of training must not hold up teaching
        self.downloads = Downloads(self.side_worker, self)
        self.downloads.arrived.connect(self._use_download)
        self._project: Project | None = None  # only ever called on the worker's thread
        self._looking: Task | None = None
        self._notices = 0
        self._poll = QTimer(self, interval=POLL_MILLISECONDS)
        self._poll.timeout.connect(self._look_for_changes)

    @property
    def open_snapshot(self) -> Snapshot:
        """For what is only offered while a project is open."""
        assert self.snapshot is not None
        return self.snapshot

    @property
    def finds_objects(self) -> bool:
        return self.snapshot is not None and self.snapshot.look == "objects"

    def submit(
        self, title: str, work: "Callable[[Project, Job], Any]", **callbacks: Unpack[Callbacks]
    ) -> Task:
        """Run `work` on the open project. The snapshot is up to date by `on_done`.

        With none open, as for a timer that falls due while closing, nothing happens.
        """
        if (project := self._project) is None:
            return Task(title, lambda _: None, abandoned=True)

        def work_and_publish(job: Job) -> Any:
            result = work(project, job)
            snapshot = project.snapshot()
            if snapshot != self.snapshot:
                self.worker.post(lambda: self._publish(project, snapshot))
            return result

        return self._start(self.worker, Task(title, work_and_publish, **callbacks))

    def run(self, title: str, work: Callable[[Job], Any], **callbacks: Unpack[Callbacks]) -> Task:
        """Run long work that needs no project, on a thread of its own."""
        return self._start(self.side_worker, Task(title, work, **callbacks))

    def run_briefly(
        self, title: str, work: Callable[[Job], Any], **callbacks: Unpack[Callbacks]
    ) -> Task:
        """Run brief work that needs no project, without waiting behind a training run."""
        return self._start(self.worker, Task(title, work, **callbacks))

    def notify(self, text: str, tone: str = "good", offer: Offer | None = None) -> None:
        self._notices += 1
        self.notice.emit(text, tone, offer)

    def notify_undoable(self, text: str) -> None:
        self.notify(text, offer=("Undo", self.undo))

    def undo(self) -> None:
        news = f"Undone: {self.snapshot and self.snapshot.undo}."
        self.submit(
            "Undoing",
            lambda project, job: project.undo(job),
            saves=True,
            on_done=lambda _: self.notify(news),
        )

    def redo(self) -> None:
        news = f"Redone: {self.snapshot and self.snapshot.redo}."
        self.submit(
            "Redoing",
            lambda project, job: project.redo(job),
            saves=True,
            on_done=lambda _: self.notify(news),
        )

    def go_to(self, page: str, images: "list[ImageLike] | None" = None) -> None:
        """Show a page, and hand it images as if they had been dropped on it."""
        self.page_requested.emit(page, images)

    def open_project(self, path: Path) -> None:
        def opened(job: Job) -> "Project":
            from handful.core.project import Project

            return Project.open(path, may_download=False)

        self.switch_project(f"Opening {path.name}", opened)

    def create_project(
        self,
        path: Path,
        then: Callable[[], object] | None = None,
        on_error: Callable[[HandfulError], object] | None = None,
        **arguments: Any,
    ) -> None:
        """Takes the keyword arguments of `Project.create`."""

        def created(job: Job) -> "Project":
            from handful.core.project import Project

            return Project.create(path, may_download=False, job=job, **arguments)

        self.switch_project(f"Creating {path.name}", created, then, on_error)

    def switch_project(
        self,
        title: str,
        obtain: "Callable[[Job], Project]",
        then: Callable[[], object] | None = None,
        on_error: Callable[[HandfulError], object] | None = None,
    ) -> None:
        """The open project stays open unless `obtain` succeeds."""

        def work(job: Job) -> "tuple[Project, Snapshot]":
            project = obtain(job)
            return project, project.snapshot()

        def adopt(obtained: "tuple[Project, Snapshot]") -> None:
            self._replace_project(*obtained)
            if skipped := obtained[0].skipped:
                self.files_skipped.emit(skipped)
            if then is not None:
                then()

        def start() -> None:
            self.opening = self._start(
                self.worker, Task(title, work, on_done=adopt, on_error=on_error)
            )

        self.before_leaving(start)

    def close_project(self) -> None:
        self.before_leaving(lambda: self._replace_project(None, None))

    def load_backbone(self, *, ask: bool = False) -> None:
        """Ahead of need, so that the first drop is quick. A download waits for the user's word."""
        self.backbone_loaded.emit(None)

        def work(project: "Project", job: Job) -> "Backbone | NeedsDownload":
            try:
                return project.load_backbone(job)
            except NeedsDownload as need:
                if ask:
                    raise
                return need

        def loaded(result: "Backbone | NeedsDownload") -> None:
            if not isinstance(result, NeedsDownload):
                self.backbone_loaded.emit(result)
            else:
                self.notify(
                    f"This project's network, {result.spec.title}, is not on this computer yet. "
                    "Teaching and classifying need it.",
                    "accent",
                    (
                        f"Download {in_words(result.size)}…" if result.size else "Download…",
                        lambda: self.load_backbone(ask=True),
                    ),
                )

        self.submit("Loading the network", work, on_done=loaded)

    def stop_long_work(self) -> None:
        """The user's decisions that wait behind it are still saved."""
        for task in self.worker.tasks:
            if not task.saves:
                task.cancel()

    def shut_down(self) -> None:
        self._poll.stop()
        project, self._project = self._project, None
        for task in self.side_worker.tasks:
            task.abandon()
        self.worker.stop(project.close if project is not None else None)
        self.side_worker.stop()

    def _replace_project(self, project: "Project | None", snapshot: Snapshot | None) -> None:
        for task in self.worker.tasks:
            task.abandon()
        self.downloads.abandon_waiting()
        if (old := self._project) is not None:
            self.worker.submit(Task("", lambda _: old.close()))
            self.project_closed.emit()
        self._project, self.snapshot = project, snapshot
        if snapshot is None:
            self._poll.stop()
        else:
            remember_project(snapshot.path)
            self._poll.start()
        self.project_changed.emit()
        if snapshot is not None:
            self.snapshot_changed.emit(snapshot)
            self.load_backbone()

    def _publish(self, project: "Project", snapshot: Snapshot) -> None:
        # Tasks that end close together may each post the same one.
        if project is self._project and self.snapshot is not None and snapshot != self.snapshot:
            other_backbone = snapshot.backbone != self.snapshot.backbone
            self.snapshot = snapshot
            self.snapshot_changed.emit(snapshot)
            if other_backbone:
                self.load_backbone()

    def _look_for_changes(self) -> None:
        if self._looking not in self.worker.tasks:
            self._looking = self.submit("", lambda project, job: None, on_error=self._lost_project)

    def _lost_project(self, error: HandfulError) -> None:
        self._poll.stop()
        self.notify(str(error), "danger", ("Try again", self._poll.start))

    def _start(self, worker: Worker, task: Task) -> Task:
        task.on_error = task.on_error or (lambda error: self.notify(str(error), "danger"))
        if task.title or task.saves:  # not the window's own errands
            task.on_done = partial(self._succeeded, self._notices, task.on_done)
        return self.downloads.submit(worker, task)

    def _succeeded(
        self, notices: int, on_done: Callable[[Any], object] | None, result: object
    ) -> None:
        if notices == self._notices:
            self.recovered.emit()
            if self._project is not None and not self._poll.isActive():
                self._poll.start()  # the notice that offered this has just gone
        if on_done is not None:
            on_done(result)

    def _use_download(self, spec: Downloadable) -> None:
        if self.snapshot is not None and not isinstance(spec, WordsSpec):
            self.load_backbone()
