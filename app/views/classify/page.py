"""Classify: drop one picture or a hundred thousand, and correct any answer where it stands."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidgetAction

from handful.app.controller import Controller
from handful.app.views.classify.errands import Errands
from handful.app.views.classify.lens import Lens, Search
from handful.app.views.classify.notices import Notices
from handful.app.views.classify.strictness import StrictnessSlider
from handful.app.views.classify.summary import summary
from handful.app.views.classify.totals import Totals
from handful.app.views.page import Page
from handful.app.views.review.exporting import ExportMenu
from handful.app.views.review.feed import FEW, Feed
from handful.app.views.review.filters import Filters, Order
from handful.app.views.review.panes import Panes
from handful.app.views.review.watching import WatchButton
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button, menu_button
from handful.app.widgets.drop_zone import DropZone
from handful.app.widgets.layout import STRETCH, column, holding, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, Label
from handful.core.common.arrays import Ints
from handful.core.common.snapshots import Snapshot
from handful.core.review.checking import spot_check_of
from handful.core.review.results import Filter, Results, Status

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike

ACTIVE = Qt.ApplicationState.ApplicationActive
AHEAD = 1000  # pictures; the list of those wanted first is made anew as answers come


class ClassifyPage(Page):
    drop_hint = "Drop to classify"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._revision: int | None = None
        self._lens: Lens | None = None
        self._dropped: list[str] = []  # the latest few, which come first even if listed before
        self._waiting: Ints = np.zeros(0, np.int64)  # the first such rows that fit the filter
        self._from_top = self._leads_to_discover = self._leads_to_check = False
        self.feed = Feed(self, controller)
        self.filters, self.strictness = Filters(), StrictnessSlider()
        self.exports = ExportMenu(self, controller, lambda: self.filters.filter)
        self.watch = WatchButton(controller)
        self.summary = ElidedLabel(look="small")
        self.resume_button = button("Resume", self.feed.resume, icon="play")
        self.words_button = button("Find it in the pictures", icon="search")
        self._show_all = button("Show all", self.filters.clear)
        self._nothing = EmptyState("search", "Nothing here", "", self.words_button, self._show_all)
        self.panes = Panes(controller, self._nothing)
        self.grid, self.corrections = self.panes.grid, self.panes.corrections
        self.errands = Errands(self, controller, self.feed, self.filters, self.corrections.teach)
        self.banner, self.totals = Notices(self.errands), Totals()
        self.totals.chosen.connect(self.filters.choose)
        self._lay_out()
        self.errands.lens_chosen.connect(self._look_through)
        self.words_button.clicked.connect(self.errands.find_words)
        self.feed.changed.connect(self._show)
        self.grid.verticalScrollBar().valueChanged.connect(self._say_what_comes_first)
        self.watch.arrived.connect(self.feed.take_arrivals)
        self.feed.added.connect(self._expect)
        self.feed.finished.connect(self._lead_on)
        self.filters.changed.connect(self._filter_changed)
        self.filters.order.activated.connect(lambda: self._look_through(None))
        self.filters.search.returnPressed.connect(self.errands.find_words)
        self.panes.filter_wanted.connect(self.filters.box.showPopup)
        self.panes.likeness_wanted.connect(self.errands.find_alike)
        self.corrections.list_changed.connect(self.feed.refresh)
        self.feed.files_changed.connect(self.grid.thumbnails.forget)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._look_at_files)
        self.strictness.chosen.connect(self._set_strictness)

    def _lay_out(self) -> None:
        zone = DropZone(
            "classify",
            "Drop pictures to classify",
            "One picture, a pasted image, or a folder of thousands to sort. "
            "Your originals are never changed.",
            tone="classify",
        )
        zone.chosen.connect(self.receive)
        self._body = QStackedWidget()
        listing = row(self.totals, (self.panes, 1), spacing=10)
        for part in (holding(column()), zone, holding(listing)):
            self._body.addWidget(part)
        sources, review = QMenu(self), QMenu(self)
        sources.addAction("Pictures…", lambda: self._choose(*dialogs.choose_images(self)))
        sources.addAction("A folder…", lambda: self._choose(dialogs.choose_folder(self)))
        sources.addAction(self.watch.start_action)
        self.boxes_action = sources.addAction("MegaDetector's boxes…", self.errands.take_boxes)
        sources.addSeparator()
        self.clear_action = sources.addAction("Clear the list", self.errands.ask_to_clear)
        self.discover_action = review.addAction("Discover new classes…", self.errands.discover)
        self.accept_action = review.addAction("Accept confident answers…", self.errands.accept)
        self.check_action = review.addAction("", self.errands.spot_check)
        review.addSeparator()
        slider = QWidgetAction(review)
        slider.setDefaultWidget(self.strictness)
        review.addAction(slider)
        self.review_button = menu_button("Review", "accept", review)
        self._tools = holding(
            row(self.review_button, menu_button("Export", "export", self.exports))
        )
        for part in (self._tools, self.filters, self.resume_button):
            part.hide()
        title, add = Label("Classify", "title"), menu_button("Add", "plus", sources)
        heading = row(title, 8, (self.filters, 100), STRETCH, self.watch, add, self._tools)
        footer = row((self.summary, 1), self.resume_button, margins=(4, 0, 0, 0))
        parts = heading, self.banner, (self._body, 1), footer
        self.setLayout(column(*parts, spacing=6, margins=(14, 10, 14, 4)))

    @property
    def results(self) -> Results | None:
        return self.feed.results

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self.strictness.show_snapshot(snapshot)
        self.strictness.setEnabled(bool(snapshot.classes))
        if snapshot.revision != self._revision:
            self._revision = snapshot.revision
            self.feed.refresh()

    def receive(self, images: "list[ImageLike]") -> None:
        self.feed.add(images)

    def receive_text(self, text: str) -> bool:
        self.errands.name_classes(text)
        return True

    def show_part(self, part: str) -> None:
        """ "check" is a spot check of the whole list, once its answers are in."""
        self._leads_to_check = part == "check"
        self.filters.clear()
        self.feed.refresh()

    def focus_search(self) -> bool:
        if found := self.filters.isVisible():
            self.filters.search.setFocus()
            self.filters.search.selectAll()
        return found

    def showEvent(self, event: QShowEvent) -> None:
        self._look_at_files()

    def _look_at_files(self, state: Qt.ApplicationState = ACTIVE) -> None:
        """Files change while the user is elsewhere, so they are looked at on the way back."""
        if state == ACTIVE and self.isVisible() and self.controller.snapshot is not None:
            self.feed.look_at_files()

    def _choose(self, *paths: Path | None) -> None:
        if chosen := [*filter(None, paths)]:
            self.receive([*chosen])

    def _set_strictness(self, value: float) -> None:
        self.controller.submit("", lambda project, job: project.set_strictness(value), saves=True)

    def _expect(self, paths: list[str]) -> None:
        few = len(paths) <= FEW
        self._dropped = [*dict.fromkeys([*paths, *self._dropped])][: 4 * FEW] if few else []
        self._lens, self._from_top, self._leads_to_discover = None, True, not few
        self.filters.reset(few=few)
        self.feed.first = self._dropped

    def _lead_on(self) -> None:
        discovers, checks = self._leads_to_discover, self._leads_to_check
        self._leads_to_discover = self._leads_to_check = False
        if self.isVisible() and self.results is not None and not self.results.finds_objects:
            if checks:
                self.errands.spot_check()
            elif discovers and not (self.results.classes or self.results.files.trapped.any()):
                self.errands.discover()

    def _say_what_comes_first(self) -> None:
        """What is in view, then what waits beneath it, then what else the filter lets through."""
        grid, first = self.grid, self._dropped
        if (results := grid.results) is not None:
            rows = grid.rows[(sight := grid.in_sight()).start :][:AHEAD]
            beneath = rows[sight.stop - sight.start :]
            waiting = beneath[results.status[beneath] == Status.WAITING]
            rows = np.concatenate([grid.rows[sight], waiting, self._waiting])
            first = [*first, *(results.paths[row] for row in rows[:AHEAD].tolist())]
        self.feed.first = first

    def _filter_changed(self) -> None:
        self._look_through(self._lens if isinstance(self._lens, Search) else None)

    def _look_through(self, lens: Lens | None) -> None:
        self._lens, self._from_top = lens, True
        self._show()

    def _show(self) -> None:
        results, feed = self.results, self.feed
        listed = results is not None and len(results) + len(results.missing()) > 0
        if listed and self.grid.results is None and not self._from_top:
            assert results is not None
            self.filters.reset(few=np.sum(results.batch == results.batch.max()) <= FEW)
        # Even a list that can't be read must be possible to clear.
        self.clear_action.setEnabled(listed or feed.failed)
        snapshot = self.controller.snapshot
        self.boxes_action.setVisible(listed and snapshot is not None and snapshot.look == "close")
        self._tools.setVisible(listed)
        first_sight = listed and self._body.currentIndex() != 2
        self._body.setCurrentIndex(2 if listed else 1)
        if results is None:
            return
        if self.filters.filter.name not in (None, *results.names):
            self.filters.choose(())  # the class was renamed, merged or deleted
            return
        shown = results.where(self.filters.filter)
        self._fill(results, shown)
        self._waiting = shown.rows(Status.WAITING)[:AHEAD]
        self._say_what_comes_first()
        self._show_tools(results, shown)
        self.banner.follow(results, self._lens, self.filters.filter.statuses == (Status.EMPTY,))
        if first_sight:
            self.grid.setFocus()

    def _fill(self, results: Results, shown: Results) -> None:
        grid, filters, waiting = self.grid, self.filters, shown.count(Status.WAITING) > 0
        # What the user has passed or selected stays put, and so does what streams in before them.
        steady = 0 if self._from_top else grid.selection_end()
        if self.feed.running and waiting and not (self._from_top or filters.as_cards):
            steady = max(steady, grid.in_sight().stop)
        self.panes.fill(
            results,
            self._rows(shown),
            steady=steady,
            as_cards=filters.as_cards,
            stacked=filters.stacked and self._lens is None,
            more=waiting,
        )
        if self._from_top:
            self._from_top = False
            grid.scrollToTop()
            if grid.items and not (waiting or filters.as_cards):
                grid.select_only(self._lens.start(results) if self._lens else 0)
            if not (filters.search.hasFocus() or filters.panel.isVisible()):
                grid.setFocus()

    def _rows(self, shown: Results) -> Ints:
        if self._lens is not None:
            return self._lens.rows(shown)
        # A card is its answer, while a tile is worth a look and a decision without one.
        answered = set(Status) - {Status.WAITING}
        rows = shown.rows(*answered) if self.filters.as_cards else shown.rows()
        rows = self.filters.ordered(shown, rows)
        if not self._dropped or self.filters.order.value != Order.NEWEST:
            return rows
        dropped = shown.among(rows).only(self._dropped).rows().tolist()
        dropped.sort(key=lambda row: self._dropped.index(shown.paths[row]))
        return np.concatenate([np.array(dropped, np.int64), rows[~np.isin(rows, dropped)]])

    def _show_tools(self, results: Results, shown: Results) -> None:
        filtered = self.filters.filter != Filter()
        plain = len(results.paths) <= FEW and len(shown) == len(results.paths) and not filtered
        self.filters.setVisible(
            self._tools.isVisibleTo(self) and not (plain and self.filters.as_cards)
        )
        self.filters.show_counts(results)
        self.summary.setText(summary(results, shown if filtered else None) if len(results) else "")
        stale = not self.feed.running and (not results.settled or bool(results.outdated.any()))
        self.resume_button.setVisible(
            self.feed.paused and (results.count(Status.WAITING) > 0 or stale)
        )
        self.words_button.setVisible(self.errands.can_find_words())
        self._show_all.setVisible(filtered)
        self._nothing.text.setText(
            "No picture fits this filter." if filtered else "The pictures are missing or ignored."
        )
        self.totals.follow(shown, self.controller.snapshot, self.filters.filter.name)
        undecided, check = shown.count(Status.PREDICTED), spot_check_of(results)
        left = len(check.left) if check else 0
        for each in (self.discover_action, self.check_action, self.accept_action):
            each.setVisible(not results.finds_objects)
        self.check_action.setText(
            f"Go on with the spot check ({left} left)" if left else "Spot check the answers"
        )
        self.check_action.setEnabled(left + undecided + shown.count(Status.ACCEPTED) > 0)
        self.accept_action.setEnabled(undecided > 0 and results.settled)
