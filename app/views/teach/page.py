"""Teach: drop pictures, look them over, confirm, and watch the charts."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QStackedWidget

from handful.app.controller import Controller
from handful.app.views.charts.overview import ChartOverview
from handful.app.views.page import Page
from handful.app.views.teach import outcome
from handful.app.views.teach.draft import Draft, hand_out, lesson_of, read_in_chunks
from handful.app.views.teach.editor import LessonEditor
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.drop_zone import DropZone
from handful.app.widgets.layout import column, holding, row
from handful.app.widgets.notices import Banner
from handful.app.widgets.text import ElidedLabel, counted
from handful.app.worker import Task
from handful.core.common.names import name_key
from handful.core.common.results import Advice, Lesson, Skipped, TeachReport
from handful.core.common.snapshots import Snapshot
from handful.core.images.sources import ImageLike

ADVICE_DELAY = 200  # milliseconds after the last edit
INVITATION = "Drop pictures to teach"


class TeachPage(Page):
    drop_hint = "Drop to teach"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._reading: list[Task] = []
        self._advising: Task | None = None
        self._teaching = False
        self._held_back: list[tuple[list[ImageLike], str | None]] = []
        self._skipped: list[Skipped] = []
        self.editor = LessonEditor()
        self.charts = ChartOverview(controller)
        self.learned, self.lost, self.skipped = Banner(), Banner(), Banner()
        self.teach_button = button("Teach", self._teach, icon="teach", look="primary")
        self.discard_button = button("Discard", self._discard)
        self._summary = ElidedLabel(look="muted")

        first = DropZone(
            "teach",
            INVITATION,
            "About five pictures of one kind of thing make a class. Drop files, a folder, or "
            "several folders at once, or paste an image.",
        )
        more = DropZone("teach", INVITATION, "Files, folders or a pasted image.", compact=True)
        self._welcome = first
        self._overview = holding(
            column(more, self.learned, self.lost, (self.charts, 1), spacing=10)
        )
        footer = row((self._summary, 1), self.discard_button, self.teach_button)
        self._drafting = holding(column((self.editor, 1), footer, spacing=10))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(keys, self._drafting).activated.connect(self.teach_button.click)
        self._body = QStackedWidget()
        for state in (self._welcome, self._overview, self._drafting):
            self._body.addWidget(state)
        subtitle = "Add a class from a few pictures, or more pictures to a class."
        self.arrange("Teach", subtitle, self.skipped, (self._body, 1))

        self._advise_soon = QTimer(self, singleShot=True, interval=ADVICE_DELAY)
        self._advise_soon.timeout.connect(self._advise)
        self.editor.edited.connect(self._follow_edit)
        self.editor.name.returnPressed.connect(self._accept_name)
        for zone in (first, more):
            zone.chosen.connect(self.receive)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self.learned.hide()  # they describe the state before this change
        self.lost.hide()
        self.editor.show_snapshot(snapshot)
        self.charts.show_snapshot(snapshot)
        self._follow_edit()

    def untaught_pictures(self) -> int:
        return 0 if self._teaching else sum(len(draft.shots) for draft in self.editor.drafts)

    def receive(self, images: list[ImageLike], name: str | None = None) -> None:
        if self._teaching:
            self._held_back.append((images, name))
            return
        if not self.editor.drafts and not self._reading:
            self._skipped.clear()
            self.skipped.hide()
        drafts: dict[str, Draft] = {}  # by the name they arrived with, which the user may change

        def ended() -> None:
            self._reading.remove(task)
            self._follow_edit()

        task = self.controller.submit(
            "Reading pictures",
            lambda project, job: read_in_chunks(project, images, name, job),
            on_item=partial(self._take, drafts),
            on_end=ended,
        )
        self._reading.append(task)
        self._show_state()

    def _take(self, drafts: dict[str, Draft], chunk: Lesson) -> None:
        (group,) = chunk.groups
        self.report_skipped(chunk.skipped)
        if not group.shots and not group.tests:
            return
        is_first = not drafts
        if group.name not in drafts:
            drafts[group.name] = self.editor.draft_for(group.name, chunk.backbone)
        elif drafts[group.name] not in self.editor.drafts:
            return  # left out while it was still being read
        self.editor.add(drafts[group.name], group)
        if is_first:
            self.editor.select(drafts[group.name])
            self.editor.name.setFocus()
            self.editor.name.selectAll()

    def report_skipped(self, skipped: tuple[Skipped, ...]) -> None:
        if skipped:
            self._skipped += skipped
            offer = ("Show why", self._list_skipped) if len(self._skipped) > 1 else None
            self.skipped.say(outcome.what_was_skipped(self._skipped), "warning", offer)

    def _list_skipped(self) -> None:
        lines = (f"{one.path}\n    {one.reason}" for one in self._skipped)
        dialogs.show_lines(self, "Files that were left out", lines)

    def _follow_edit(self) -> None:
        if self._advising is not None:
            self._advising.abandon()
        self._advise_soon.start()
        self._show_state()

    def _show_state(self) -> None:
        drafts, snapshot = self.editor.drafts, self.controller.snapshot
        idle = self._overview if snapshot and snapshot.classes else self._welcome
        self._body.setCurrentWidget(self._drafting if drafts else idle)
        keys = {name_key(draft.name) for draft in drafts}
        if keys <= self.editor.known.keys():
            self.teach_button.setText("Add to class" if len(keys) == 1 else "Add to classes")
        else:
            self.teach_button.setText("Teach" if len(keys) == 1 else f"Teach {len(keys):,} classes")
        self.teach_button.setEnabled(not (self._reading or self._teaching or "" in keys))
        self.discard_button.setEnabled(not self._teaching)
        self.editor.setEnabled(not self._teaching)
        examples = counted(sum(len(draft.shots) for draft in drafts), "example")
        if self._reading or self._teaching:
            self._summary.setText("Learning…" if self._teaching else f"Reading… {examples} so far")
        elif "" in keys:
            self._summary.setText("Every class needs a name.")
        else:
            self._summary.setText(f"{examples}. Drop more to teach them in the same session.")

    def _advise(self) -> None:
        drafts = list(self.editor.drafts)
        if not drafts or self._reading or self._teaching:
            return
        lesson = lesson_of(drafts)

        def show(advice: tuple[Advice, ...]) -> None:
            hand_out(advice, lesson, drafts)
            self.editor.show_advice()

        self._advising = self.controller.submit(
            "", lambda project, job: project.advise(lesson, job), on_done=show
        )

    def _accept_name(self) -> None:
        drafts = self.editor.drafts
        if len(drafts) == 1:
            self.teach_button.click()
        else:
            self.editor.select(drafts[(drafts.index(self.editor.current) + 1) % len(drafts)])
            self.editor.name.selectAll()

    def _discard(self) -> None:
        for task in self._reading:
            task.abandon()
        self._reading.clear()
        self.skipped.hide()
        self.editor.clear()

    def _teach(self) -> None:
        lesson = lesson_of(self.editor.drafts)
        self._teaching = True
        self._follow_edit()
        self.controller.submit(
            "Teaching",
            lambda project, job: project.teach(lesson, job=job),
            saves=True,
            on_done=self._show_outcome,
            on_end=self._stop_teaching,
        )

    def _stop_teaching(self) -> None:
        self._teaching = False
        self._show_state()
        while self._held_back:
            self.receive(*self._held_back.pop(0))

    def _show_outcome(self, report: TeachReport) -> None:
        self.editor.clear()
        self.report_skipped(report.skipped)
        classify = partial(self.controller.go_to, "classify")
        self.learned.say(outcome.what_was_learned(report), "good", ("Classify", classify))
        if report.losses:
            lines = [
                f"{outcome.loss_in_words(loss)}, on {counted(loss.images, 'image')}"
                for loss in report.losses
            ]
            listing = partial(dialogs.show_lines, self, "Classes that lost accuracy", lines)
            self.lost.say(outcome.what_was_lost(report.losses), "warning", ("Details", listing))
