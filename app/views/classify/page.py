"""Classify: drop images, and see each with its top matches."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QStackedWidget

from handful.app.controller import Controller
from handful.app.drops import NO_PICTURES
from handful.app.views.classify.answers import Answer, AnswerGrid
from handful.app.views.classify.strictness import StrictnessSlider
from handful.app.views.page import Page
from handful.app.views.review.preview import ExplainDialog
from handful.app.widgets.controls import button
from handful.app.widgets.drop_zone import DropZone
from handful.app.widgets.layout import Card, column, holding, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, counted
from handful.app.worker import Task
from handful.core.common.answers import Prediction
from handful.core.common.snapshots import Snapshot
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.images.sources import ImageLike
from handful.core.jobs import Job
from handful.core.project import Project

MOST_KEPT = 25_000  # each answer holds a thumbnail and an embedding; Review keeps them on disk
REJUDGED_AT_ONCE = 500
INVITATION = "Drop pictures to classify"


@dataclass(eq=False)
class _Drop:
    answered: int = 0
    task: Task | None = None


def _kind(prediction: Prediction) -> str:
    return "unreadable" if prediction.error else "recognised" if prediction.label else "unknown"


def _answers(project: Project, images: list[ImageLike], job: Job) -> Iterator[list[Answer] | None]:
    """Batches of answers; or only None, if there are too many for this page."""
    sources = find_images(images, job)
    if not sources:
        raise HandfulError(NO_PICTURES)
    if len(sources) > MOST_KEPT:
        yield None
        return
    waiting = iter(sources)
    for batch in project.stream(sources, job=job, thumbnails=True):
        yield list(map(Answer, islice(waiting, len(batch)), batch))


def _rejudged(project: Project, answers: list[Answer]) -> Iterator[list[tuple[Answer, Prediction]]]:
    for start in range(0, len(answers), REJUDGED_AT_ONCE):
        chunk = answers[start : start + REJUDGED_AT_ONCE]
        fresh = project.rejudge([answer.prediction for answer in chunk])
        yield list(zip(chunk, fresh, strict=True))


class ClassifyPage(Page):
    drop_hint = "Drop to classify"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._drops: list[_Drop] = []  # newest first, as in the grid
        self._kinds: Counter[str] = Counter()
        self._snapshot: Snapshot | None = None
        self._rejudging: Task | None = None
        self.grid = AnswerGrid()
        self.strictness = StrictnessSlider()
        self.summary = ElidedLabel(look="muted")
        self.teach_button = button(
            "Teach selected…", self._teach_selected, icon="teach", look="flat"
        )
        self.clear_button = button("Clear", self.clear, icon="close", look="flat")

        teach = button("Go to Teach", partial(controller.go_to, "teach"), look="primary")
        self._untaught = Card(
            EmptyState(
                "classify",
                "Teach a class first",
                "Then drop pictures here to see what they are.",
                teach,
                tone="classify",
            )
        )
        self._welcome = DropZone(
            "classify",
            INVITATION,
            "Files, folders or a pasted image. Each is shown with its best matches, "
            "and nothing is learned from them.",
            tone="classify",
        )
        more = DropZone(
            "classify",
            INVITATION,
            "The newest come first. Double-click one to see why.",
            tone="classify",
            compact=True,
        )
        bar = row((self.summary, 1), self.teach_button, self.clear_button, spacing=2)
        self._results = holding(column(more, bar, (self.grid, 1), spacing=6))
        self._body = QStackedWidget()
        for state in (self._untaught, self._welcome, self._results):
            self._body.addWidget(state)
        self.arrange(
            "Classify",
            "See what a picture is, and how sure Handful is.",
            (self._body, 1),
            self.strictness,
        )

        for zone in (self._welcome, more):
            zone.chosen.connect(self.receive)
        self.strictness.chosen.connect(self._set_strictness)
        self.grid.activated.connect(self._explain)
        self.grid.selectionModel().selectionChanged.connect(self._show_state)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        before, self._snapshot = self._snapshot, snapshot
        self.strictness.show_snapshot(snapshot)
        if self.grid.items and before and before.revision != snapshot.revision:
            self._rejudge()
        self._show_state()

    def receive(self, images: list[ImageLike]) -> None:
        if not (self._snapshot and self._snapshot.classes):
            teach = partial(self.controller.go_to, "teach", images)
            text = "This project has no classes to choose from yet."
            self.controller.notify(text, "warning", ("Teach these instead", teach))
            return
        drop = _Drop()
        self._drops.insert(0, drop)
        drop.task = self.controller.submit(
            "Classifying",
            lambda project, job: _answers(project, images, job),
            on_item=partial(self._take, drop, images),
        )

    def clear(self) -> None:
        for task in [self._rejudging, *(drop.task for drop in self._drops)]:
            if task is not None:
                task.abandon()
        self._drops.clear()
        self._kinds.clear()
        self.grid.set_items([])
        self._show_state()

    def _take(self, drop: _Drop, images: list[ImageLike], answers: list[Answer] | None) -> None:
        if answers is None:
            self.controller.go_to("review", images)
            self.controller.notify(f"More than {MOST_KEPT:,} pictures are classified in Review.")
            return
        position = sum(each.answered for each in self._drops[: self._drops.index(drop) + 1])
        self.grid.insert_items(position, answers)
        if not drop.answered:
            self.grid.scrollToTop()
        drop.answered += len(answers)
        self._kinds.update(_kind(answer.prediction) for answer in answers)
        self._show_state()

    def _rejudge(self) -> None:
        if self._rejudging is not None:
            self._rejudging.abandon()
        answers = list(self.grid.items)
        self._rejudging = self.controller.submit(
            "Updating the answers",
            lambda project, job: _rejudged(project, answers),
            on_item=self._update,
        )

    def _update(self, changes: list[tuple[Answer, Prediction]]) -> None:
        if any(not (prediction.best or prediction.error) for _, prediction in changes):
            self.clear()  # the classes, or the backbone that these were embedded with, are gone
            return
        for answer, prediction in changes:
            self._kinds[_kind(answer.prediction)] -= 1
            self._kinds[_kind(prediction)] += 1
            answer.prediction = prediction
        self.grid.viewport().update()
        self._show_state()

    def _set_strictness(self, value: float) -> None:
        self.controller.submit("", lambda project, job: project.set_strictness(value), saves=True)

    def _explain(self, index: QModelIndex) -> None:
        chosen = self.grid.items[index.row()].source
        if chosen.content is not None:
            self.controller.notify("To see why, save the pasted image and drop the file.", "accent")
            return
        paths = [one.source.path for one in self.grid.items if one.source.content is None]
        ExplainDialog(self, self.controller, paths, paths.index(chosen.path)).open()

    def _teach_selected(self) -> None:
        self.controller.go_to("teach", [answer.source for answer in self.grid.selected_items()])

    def _show_state(self) -> None:
        taught = bool(self._snapshot and self._snapshot.classes)
        ready = self._results if self.grid.items else self._welcome
        self._body.setCurrentWidget(ready if taught else self._untaught)
        self.strictness.setVisible(taught)
        self.teach_button.setVisible(self.grid.selectionModel().hasSelection())
        kinds = ("recognised", "unknown", "unreadable")
        counts = ", ".join(f"{self._kinds[kind]:,} {kind}" for kind in kinds if self._kinds[kind])
        self.summary.setText(f"{counted(len(self.grid.items), 'picture')}: {counts}")
