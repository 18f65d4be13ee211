"""The Review page: sort a large folder, and correct the answers that are least certain."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QSplitter, QStackedWidget

from handful.app.controller import Controller
from handful.app.views.page import Page
from handful.app.views.review.corrections import Corrections
from handful.app.views.review.discover import DiscoverDialog
from handful.app.views.review.exporting import ExportMenu
from handful.app.views.review.filters import Filters
from handful.app.views.review.grid import ReviewGrid
from handful.app.views.review.preview import ExplainDialog, Preview
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button, icon_button
from handful.app.widgets.drop_zone import DropZone
from handful.app.widgets.layout import Card, column, holding, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, counted, tooltip
from handful.app.worker import Task
from handful.core.common.snapshots import Snapshot
from handful.core.review.discovery import Discovery
from handful.core.review.results import Results, Status

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike


class ReviewPage(Page):
    drop_hint = "Drop to sort and review"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.results: Results | None = None
        self._run: Task | None = None
        self._paused = False
        self._revision: int | None = None
        self._filling = False
        self.grid, self.filters, self.preview = ReviewGrid(), Filters(), Preview(controller)
        self.corrections = Corrections(controller, self.grid)
        self.exports = ExportMenu(self, controller)
        self.summary = ElidedLabel(look="muted")
        self.summary.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.resume_button = button("Resume", self._resume, icon="play")
        self._lay_out()
        self.filters.changed.connect(self._show_from_top)
        self.grid.selectionModel().selectionChanged.connect(self._follow_selection)
        self.grid.selectionModel().currentChanged.connect(self._follow_selection)
        self.grid.doubleClicked.connect(self.enlarge)
        keys = {"Space": self.enlarge, "E": self.preview.why.click, "F": self.filters.box.showPopup}
        for key, action in (keys | self.corrections.keys).items():
            shortcut = QShortcut(key, self.grid, context=Qt.ShortcutContext.WidgetShortcut)
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(action)

    def _lay_out(self) -> None:
        zone = DropZone(
            "review",
            "Drop a folder of photos to sort",
            "Thousands are fine. Check the least certain ones, and the model learns from each "
            "correction. Your originals are never changed.",
            tone="classify",
        )
        zone.chosen.connect(self.receive)
        self._shown = QStackedWidget()
        self._shown.addWidget(self.grid)
        self._shown.addWidget(EmptyState("search", "Nothing here", "No image fits this filter."))
        panes = QSplitter(childrenCollapsible=False, handleWidth=12)
        panes.addWidget(Card(self.corrections, (self._shown, 1), margins=8, spacing=4))
        panes.addWidget(self.preview)
        panes.setStretchFactor(0, 1)
        panes.setSizes([800, 340])
        bar = row(self.filters, (self.summary, 1), self.resume_button)
        self._body = QStackedWidget()
        for part in (holding(column()), zone, holding(column(bar, (panes, 1), spacing=10))):
            self._body.addWidget(part)
        discover = button("Discover", self.discover, icon="sparkle")
        discover.setToolTip(
            tooltip("Group unknown and unfamiliar images by likeness, to find new classes")
        )
        export = button("Export", icon="export")
        export.setMenu(self.exports)
        add = button("Add folder…", self._choose_folder, icon="folder")
        clear = icon_button("trash", "Clear the review", self._ask_to_clear)
        self._tools = holding(row(add, discover, export, clear))
        self._tools.hide()
        subtitle = "Sort a large folder. The model learns from what you confirm and correct."
        self.arrange("Review", subtitle, (self._body, 1), tools=(self._tools,))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.revision != self._revision:
            self._revision = snapshot.revision
            self._start()

    def receive(self, images: "list[ImageLike]") -> None:
        self.grid.thumbnails.forget()
        self.controller.submit(
            "Finding images",
            lambda project, job: project.review.add(images, job),
            on_done=lambda _: self._resume(),
        )

    def discover(self) -> None:
        self.controller.submit(
            "Grouping the unfamiliar images",
            lambda project, job: project.review.discover(job),
            on_done=self._offer,
        )

    def enlarge(self) -> None:
        if self.results is not None and self.grid.current_row() is not None:
            rows = self.grid.items
            paths = [self.results.paths[each] for each in rows]
            dialog = ExplainDialog(self, self.controller, paths, self.grid.currentIndex().row())
            dialog.finished.connect(lambda: self.grid.go_to(rows[dialog.place]))
            dialog.open()

    def _offer(self, groups: tuple[Discovery, ...]) -> None:
        assert self.controller.snapshot is not None
        if groups:
            names = [one.name for one in self.controller.snapshot.classes]
            DiscoverDialog(self, groups, names, self.corrections.teach).open()
        else:
            self.controller.notify(
                "No group was found: that takes four alike images that the model barely knows. "
                "To make a class yourself, select its images and choose New class.",
                "accent",
            )

    def _resume(self) -> None:
        self._paused = False
        self._start()

    def _start(self) -> None:
        """Replace the run. Embeddings in flight are in the cache, so little is done twice."""
        if self._run is not None:
            self._run.abandon()
        paths = () if self._paused else None
        many = (
            self.results is None or len(self.results) > 5000 or self.results.count(Status.WAITING)
        )
        finished: list[None] = []
        self._run = self.controller.submit(
            "Reviewing" if many else "",
            lambda project, job: project.review.run(job, paths),
            on_item=self._show,
            on_done=finished.append,
            on_end=partial(self._ended, finished),
        )
        self._show_summary()

    def _ended(self, finished: list[None]) -> None:
        self._run = None
        if not finished and not self._paused:
            self._paused = True
            self._start()  # read no more images, but show where they stand
        elif self.results is None:
            # Even a review that can't be read must be possible to clear.
            self._tools.show()
            self._body.setCurrentIndex(1)
        self._show(self.results)

    def _show(self, results: Results | None) -> None:
        if results is None:
            return
        before, self.results = self.results, results
        first_sight = len(results) > 0 and self._body.currentIndex() != 2
        self._body.setCurrentIndex(2 if len(results) else 1)
        self._tools.setVisible(len(results) > 0)
        self.corrections.settle(results)
        # What the user has passed or selected stays put, and so does what streams in before them.
        steady = self.grid.selection_end()
        if self._run is not None and results.count(Status.WAITING):
            steady = max(steady, self.grid.sight_end())
        self._fill(results, steady)
        if before is not None and before.revision != results.revision:
            self.preview.refresh()
        if first_sight:
            self.grid.setFocus()

    def _show_from_top(self) -> None:
        if self.results is not None:
            self._fill(self.results, 0)
            self.grid.scrollToTop()
            self.grid.setFocus()
            if self.grid.items:
                self.grid.select_row(0)

    def _fill(self, results: Results, steady: int) -> None:
        self._filling = True
        self.grid.show_rows(results, self.filters.rows(results), steady=steady)
        self._filling = False
        self._shown.setCurrentIndex(0 if self.grid.items or results.count(Status.WAITING) else 1)
        self.filters.show_counts(results)
        self._show_summary()
        self._follow_selection()

    def _show_summary(self) -> None:
        if (results := self.results) is None:
            return
        counts = {
            "labelled": results.count(Status.PREDICTED),
            "decided": results.count(Status.DECIDED),
            "unknown": results.count(Status.UNKNOWN),
            "unreadable": results.count(Status.UNREADABLE),
            "to go": results.count(Status.WAITING),
        }
        self.summary.setText("  ·  ".join(f"{n:,} {kind}" for kind, n in counts.items() if n))
        stale = self._run is None and results.revision != self._revision
        self.resume_button.setVisible(self._paused and (counts["to go"] > 0 or stale))

    def _follow_selection(self) -> None:
        if self._filling or self.results is None:
            return
        self.corrections.show_selection()
        current = self.grid.current_row()
        if current is None:
            self.preview.show_image(None)
        else:
            self.preview.show_result(self.results.at(current), self.results.at(current).matches)

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self):
            self.receive([folder])

    def _ask_to_clear(self) -> None:
        images = counted(len(self.results), "image") if self.results else "the images"
        text = (
            f"This takes {images} off the list. Your files stay, and so does all that you taught."
        )
        dialogs.confirm(self, "Clear the review?", text, "Clear", self.clear, "danger")

    def clear(self) -> None:
        if self._run is not None:
            self._run.abandon()
        self.controller.submit(
            "Clearing the review", lambda project, _: project.review.clear(), on_end=self._resume
        )
