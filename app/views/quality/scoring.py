"""Scoring labelled pictures that are dropped on Quality, and again when the project changes."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget

from handful.app.controller import Controller
from handful.app.views.quality.part import QualityPart
from handful.app.views.teach.layout_choice import ask_layout
from handful.app.views.teach.outcome import quoted
from handful.app.widgets import dialogs
from handful.app.widgets.notices import Banner
from handful.app.widgets.text import Label, counted, percent
from handful.app.worker import Task
from handful.core.common.layouts import AmbiguousLayout
from handful.core.common.results import Evaluation
from handful.core.common.snapshots import Accuracy, Snapshot
from handful.core.errors import HandfulError

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike


class ScoringPart(QualityPart):
    """A subclass puts its invitation into `_body`, and then its results."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.evaluation: Evaluation | None = None
        self._folders: list[ImageLike] = []
        self._read_as: str | None = None
        self._revision: int | None = None
        self._task: Task | None = None
        self.headline, self.detail = Label(look="display"), Label(look="muted", wrap=True)
        self.banner, self._body = Banner(), QStackedWidget()

    def show_scores(self, evaluation: Evaluation, accuracy: Accuracy) -> None:
        raise NotImplementedError

    def receive(self, images: "list[ImageLike]") -> None:
        self._evaluate(images)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        changed, self._revision = snapshot.revision != self._revision, snapshot.revision
        if changed and self._folders and snapshot.classes:
            self._evaluate(self._folders, self._read_as)

    def _evaluate(self, folders: "list[ImageLike]", layout: str | None = None) -> None:
        def show(evaluation: Evaluation) -> None:
            self._folders, self._read_as = folders, layout
            self._show(evaluation)

        def fail(error: HandfulError) -> None:
            if isinstance(error, AmbiguousLayout):
                ask_layout(self, error, lambda chosen: self._evaluate(folders, chosen))
            else:
                self.controller.notify(str(error), "danger")

        if self._task is not None:
            self._task.abandon()
        self._task = self.controller.submit(
            "Evaluating",
            lambda project, job: project.evaluate(folders, job=job, layout=layout),
            on_done=show,
            on_error=fail,
        )

    def _show(self, evaluation: Evaluation) -> None:
        self.evaluation, accuracy = evaluation, evaluation.accuracy
        self._body.setCurrentIndex(0 if accuracy is None else 1)
        omissions, details = _omissions(evaluation), ("Details", self._list_omissions)
        if accuracy is None:
            self._folders = []
            self.controller.notify(f"Nothing could be scored. {omissions}", "warning", details)
            return
        self.headline.setText(percent(accuracy.value, 1))
        self.banner.hide()
        if omissions:
            self.banner.say(omissions, "warning", details)
        self.show_scores(evaluation, accuracy)

    def _list_omissions(self) -> None:
        assert self.evaluation is not None
        lines = [f"{name}: no class has this name." for name in self.evaluation.foreign]
        lines += [f"{one.path}: {one.reason}" for one in self.evaluation.skipped]
        dialogs.show_lines(self, "Not scored", lines)

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self):
            self.receive([folder])


def _omissions(evaluation: Evaluation) -> str:
    parts = []
    if evaluation.foreign:
        parts.append(f"{quoted(evaluation.foreign)}, which this project has not learned")
    if evaluation.skipped:
        parts.append(
            f"{counted(len(evaluation.skipped), 'picture')} unreadable, repeated or taught"
        )
    return f"Not scored: {', and '.join(parts)}." if parts else ""
