"""Teach: drop pictures, look them over, confirm, and watch the charts."""

from functools import cached_property, partial

from PySide6.QtCore import QEvent, QSize, QTimer
from PySide6.QtGui import QShortcut

from handful.app.controller import Controller
from handful.app.views.charts.overview import ChartOverview
from handful.app.views.page import Page
from handful.app.views.teach import losses, marking, outcome
from handful.app.views.teach.bench import Bench
from handful.app.views.teach.boxed_drops import BoxedDrops
from handful.app.views.teach.draft import hand_out, lesson_of
from handful.app.views.teach.editor import LessonEditor
from handful.app.views.teach.inbox import Inbox
from handful.app.views.teach.layout_choice import LayoutBar
from handful.app.views.teach.names import NamesLesson
from handful.app.views.teach.skipped import SkippedFiles
from handful.app.widgets.controls import button
from handful.app.widgets.drop_zone import DropZone
from handful.app.widgets.layout import column, holding, row
from handful.app.widgets.notices import Banner
from handful.app.widgets.text import ElidedLabel, counted
from handful.app.worker import Task
from handful.core.common.results import Advice, Shot, Skipped, TeachReport
from handful.core.common.snapshots import Snapshot
from handful.core.images.sources import ImageLike, Source

ADVICE_DELAY = 200  # milliseconds after the last edit
GAP = 8
LEAST_CHART_HEIGHT = 150
LEAST_EXCUSE_HEIGHT = 220  # of a card that says why it has no chart
INVITATION = "Drop pictures to teach"
BOX_A_FEW = (
    "Box two or three things in it, and Handful proposes the rest.\n"
    "Boxes from another tool work too: drop its table, or its COCO or YOLO export."
)


class _Charts(ChartOverview):
    """They take what room is left, and ask for none: whether they are shown depends on it."""

    def hasHeightForWidth(self) -> bool:
        return False

    def sizeHint(self) -> QSize:
        return QSize(0, 0)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)


class TeachPage(Page):
    drop_hint = "Drop to teach"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._advising: Task | None = None
        self._teaching = self._bench_in_front = False
        self._held_back: list[tuple[list[ImageLike], str | None]] = []
        self.editor = LessonEditor()
        self.layout_bar = LayoutBar()
        self.charts = _Charts(controller)
        self.learned, self.lost, self.skipped = Banner(), Banner(), SkippedFiles()
        self._inbox = Inbox(controller, self.editor, self.layout_bar, self.skipped)
        self.bench = Bench(controller, self.skipped)
        self.names = NamesLesson(self, controller, self._show_outcome)
        self.names_button = button("From names…", self.names.ask, icon="rename")
        self.teach_button = button("Teach", self._teach, icon="teach", look="primary")
        self.discard_button = button("Discard", self._inbox.discard)
        self._summary = ElidedLabel(look="muted")
        self._lay_out()

        self._advise_soon = QTimer(self, singleShot=True, interval=ADVICE_DELAY)
        self._advise_soon.timeout.connect(self._advise)
        self.editor.edited.connect(self._follow_edit)
        self._inbox.changed.connect(self._follow_edit)
        self._inbox.names_dropped.connect(self.names.ask)
        self.bench.changed.connect(self._show_state)
        self.bench.taught.connect(self._show_outcome)
        self.editor.mark_requested.connect(self._mark)
        self.editor.name.returnPressed.connect(self._accept_name)

    def _lay_out(self) -> None:
        self._welcome = DropZone(
            "teach",
            INVITATION,
            "About five pictures of one kind of thing make a class. Drop files, folders, a table "
            "or another tool's export, or paste an image.",
        )
        self._count = DropZone("count", "Drop a photo of things to count", BOX_A_FEW)
        self._more = DropZone("teach", INVITATION, "Or paste an image.", compact=True)
        self._news = holding(column(self.learned, self.lost, spacing=8))
        footer = row((self._summary, 1), self.discard_button, self.teach_button)
        self._drafting = holding(column(self.layout_bar, (self.editor, 1), footer, spacing=8))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(keys, self._drafting).activated.connect(self.teach_button.click)
        for zone in (self._welcome, self._count, self._more):
            zone.chosen.connect(self.receive)
        top = (self._welcome, 1), (self._count, 1), self._more, self._news
        work = (self._drafting, 3), (self.bench, 1)
        body = column(self.skipped, *top, *work, (self.charts, 2), spacing=GAP)
        subtitle = "Add a class, or more pictures to a class."
        self.arrange("Teach", subtitle, (body, 1), tools=(self.names_button,))
        self._show_state()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self.learned.hide()  # they describe the state before this change
        self.lost.hide()
        self.editor.show_snapshot(snapshot)
        self.charts.show_snapshot(snapshot)
        self.bench.follow_project()
        self._follow_edit()

    def wants_room(self) -> bool:
        return self._boxing  # the editor lists the classes itself

    def untaught_pictures(self) -> int:
        drafts = () if self._teaching else self.editor.drafts
        return sum(len(draft.shots) for draft in drafts) + self.bench.untaught_pictures()

    def receive(self, images: list[ImageLike], name: str | None = None) -> None:
        if self.controller.finds_objects:
            self._boxed_drops.receive(images, name)
        else:
            self._draft(images, name)

    @cached_property
    def _boxed_drops(self) -> BoxedDrops:
        drops = BoxedDrops(self, self.controller, self.skipped)
        drops.to_box.connect(self._box)
        drops.whole.connect(self._draft)
        drops.names.connect(self.names.ask)
        drops.taught.connect(self._show_outcome)
        return drops

    def _box(self, sources: list[Source], name: str | None) -> None:
        self._bench_in_front = True
        self.learned.hide()
        self.bench.add(sources, name)

    @property
    def _boxing(self) -> bool:
        return bool(self.bench.pictures) and (self._bench_in_front or not self.editor.drafts)

    def _draft(self, images: list[ImageLike], name: str | None) -> None:
        self._bench_in_front = False
        if self._teaching:
            self._held_back.append((images, name))
        else:
            self._inbox.receive(images, name)

    def report_skipped(self, skipped: tuple[Skipped, ...]) -> None:
        self.skipped.add(skipped)

    def _mark(self, shot: Shot) -> None:
        marking.mark(self.controller, self.editor, shot)

    def receive_text(self, text: str) -> bool:
        if not self.editor.drafts:
            self.names.ask(text)
        return not self.editor.drafts

    def _follow_edit(self) -> None:
        if self._advising is not None:
            self._advising.abandon()
        self._advise_soon.start()
        self._show_state()

    def _show_state(self) -> None:
        drafts, snapshot = self.editor.drafts, self.controller.snapshot
        has_classes = bool(snapshot and snapshot.classes)
        boxing, counts = self._boxing, self.controller.finds_objects
        idle = not (drafts or boxing)
        parts = {
            self._welcome: idle and not has_classes and not counts,
            self._count: idle and not has_classes and counts,
            self._more: idle and has_classes,
            self._news: not drafts,
            self._drafting: bool(drafts) and not boxing,
            self.bench: boxing,
        }
        for part in sorted(parts, key=parts.__getitem__):  # hide first, or the window would grow
            part.setVisible(parts[part])
        self.names_button.setEnabled(not drafts)
        self.room_wanted.emit()
        self._fit_charts()
        self._show_footer()

    def _fit_charts(self) -> None:
        """In a low window they give way to pictures and messages, rather than be crushed."""
        snapshot, layout = self.controller.snapshot, self.layout()
        assert layout is not None
        taken = layout.heightForWidth(self.width()) + (GAP if self.charts.isHidden() else 0)
        least = LEAST_EXCUSE_HEIGHT if snapshot and snapshot.no_figure else LEAST_CHART_HEIGHT
        has_room = not self.editor.drafts or self.height() - taken >= least
        self.charts.setVisible(
            bool(snapshot and snapshot.classes) and has_room and not self._boxing
        )

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit_charts()
        return handled

    def _show_footer(self) -> None:
        drafts, known = self.editor.drafts, self.editor.known
        keys = {known.key(draft.name) for draft in drafts}
        if all(key in known for key in keys):
            self.teach_button.setText("Add to class" if len(keys) == 1 else "Add to classes")
        else:
            self.teach_button.setText("Teach" if len(keys) == 1 else f"Teach {len(keys):,} classes")
        problem = next(filter(None, (draft.name_problem(known) for draft in drafts)), "")
        self.teach_button.setEnabled(not (self._inbox.reading or self._teaching or problem))
        for widget in (self.discard_button, self.editor, self.layout_bar):
            widget.setEnabled(not self._teaching)
        examples = counted(sum(len(draft.shots) for draft in drafts), "example")
        if self._inbox.reading or self._teaching:
            self._summary.setText("Learning…" if self._teaching else f"Reading… {examples} so far")
        else:
            self._summary.setText(problem or f"{examples}. Drop more to teach them together.")

    def _advise(self) -> None:
        drafts = list(self.editor.drafts)
        if not drafts or self._inbox.reading or self._teaching:
            return
        lesson = lesson_of(drafts, self.editor.known)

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

    def _teach(self) -> None:
        def taught(report: TeachReport) -> None:
            self._inbox.clear()
            self._show_outcome(report)

        lesson = lesson_of(self.editor.drafts, self.editor.known)
        self._teaching = True
        self._follow_edit()
        self.controller.submit(
            "Teaching",
            lambda project, job: project.teach(lesson, job=job),
            saves=True,
            on_done=taught,
            on_end=self._stop_teaching,
        )

    def _stop_teaching(self) -> None:
        self._teaching = False
        self._show_state()
        while self._held_back:
            self._draft(*self._held_back.pop(0))

    def _show_outcome(self, report: TeachReport) -> None:
        self.report_skipped(report.skipped)
        classify = partial(self.controller.go_to, "classify")
        self.learned.say(outcome.what_was_learned(report), "good", ("Classify", classify))
        if report.losses:
            show = partial(losses.show_losses, self, self.controller, report.losses)
            self.lost.say(losses.what_was_lost(report.losses), "warning", ("Show them…", show))
