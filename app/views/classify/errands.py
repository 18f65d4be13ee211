"""What the Classify page asks of the whole list, rather than of the selection."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.classify.lens import Search, SpotChecking
from handful.app.views.review.accepting import AcceptDialog
from handful.app.views.review.discover import DiscoverDialog
from handful.app.views.review.feed import FEW, Feed
from handful.app.views.review.filters import Filters
from handful.app.views.teach.names import NamesLesson
from handful.app.views.teach.outcome import what_was_learned
from handful.app.widgets import dialogs
from handful.app.widgets.text import counted
from handful.core.jobs import Job
from handful.core.review.checking import spot_check_of
from handful.core.review.discovery import Discovery
from handful.core.review.matching import file_name
from handful.core.review.results import Results, Status
from handful.core.review.searching import Found

if TYPE_CHECKING:
    from handful.core.project import Project

_FILE_NAME = re.compile(r"[_*]|\.\w|\d{3}")  # which Enter shouldn't take for a description


class Errands(QObject):
    lens_chosen = Signal(object)

    def __init__(
        self,
        page: QWidget,
        controller: Controller,
        feed: Feed,
        filters: Filters,
        teach: Callable[[dict[str, list[str]]], object],
    ) -> None:
        super().__init__(page)
        self._page, self._controller, self._teach = page, controller, teach
        self._feed, self._filters = feed, filters
        self._names = NamesLesson(
            page, controller, lambda report: controller.notify_undoable(what_was_learned(report))
        )

    def discover(self) -> None:
        self._controller.submit(
            "Grouping the unfamiliar pictures",
            lambda project, job: project.review.discover(job),
            on_done=self._offer,
        )

    def accept(self) -> None:
        among = self._filtered()

        def accepted(count: int) -> None:
            self._controller.notify_undoable(f"Accepted {counted(count, 'answer')}.")

        def accept(least: float) -> None:
            self._controller.submit(
                "Accepting",
                lambda project, job: project.review.accept(least, among),
                saves=True,
                on_done=accepted,
            )

        snapshot = self._controller.open_snapshot
        AcceptDialog(self._page, among, snapshot, accept, self.spot_check).open()

    def spot_check(self) -> None:
        """Goes on with one that is unfinished."""
        among = self._filtered()

        def begin(results: Results) -> None:
            self._feed.take(results)
            self.lens_chosen.emit(SpotChecking())

        def draw(project: "Project", job: Job) -> Results:
            project.review.start_spot_check(among, job)
            return project.review.results(job)

        if (check := spot_check_of(among)) is not None and check.left:
            self.lens_chosen.emit(SpotChecking())
        else:
            self._controller.submit("Picking answers at random", draw, on_done=begin)

    def find_alike(self, path: str) -> None:
        self._find(file_name(path), like=path)

    def can_find_words(self) -> bool:
        words, results = self._filters.search.text().strip(), self._feed.results
        worded = results is not None and results.worded and not results.finds_objects
        return worded and bool(words) and not _FILE_NAME.search(words)

    def find_words(self) -> None:
        if self.can_find_words():
            words = self._filters.search.text().strip()
            self._find(f"“{words}”", text=words)

    def name_classes(self, text: str = "") -> None:
        self._names.ask(text)

    def show_empty(self) -> None:
        self._filters.choose((Status.EMPTY,))

    def take_boxes(self) -> None:
        def taken(count: int) -> None:
            self._controller.notify(f"Going by its boxes for {counted(count, 'picture')}.")
            self._feed.resume()

        if file := dialogs.choose_file(self._page, "MegaDetector's results", "JSON (*.json)"):
            self._controller.submit(
                "Reading the boxes",
                lambda project, job: project.survey.take_boxes(file, job),
                on_done=taken,
            )

    def locate(self) -> None:
        def located(count: int) -> None:
            if count:
                self._controller.notify(f"Found {counted(count, 'picture')} again.")
            else:
                self._controller.notify("None of the missing pictures is there.", "warning")
            self._feed.refresh()

        if folder := dialogs.choose_folder(self._page, "Where are the pictures now?"):
            self._controller.submit(
                "Looking for the pictures",
                lambda project, job: project.review.locate(folder, job),
                on_done=located,
            )

    def ask_to_clear(self) -> None:
        results = self._feed.results
        if results is not None and len(results.paths) <= FEW and not results.pasted:
            self.clear()
            return
        text = "Your files stay, and so does all that you taught or decided."
        if results is not None and results.pasted:
            text += " Pasted pictures that you did not teach will be gone."
        dialogs.confirm(self._page, "Clear the list?", text, "Clear", self.clear, "danger")

    def clear(self) -> None:
        self._feed.stop_adding()
        self._feed.stop()
        self.lens_chosen.emit(None)
        self._controller.submit(
            "Clearing the list", lambda project, _: project.review.clear(), on_end=self._feed.resume
        )

    def _filtered(self) -> Results:
        assert self._feed.results is not None
        return self._feed.results.where(self._filters.filter)

    def _find(self, sought: str, **query: Any) -> None:
        def show(found: Found) -> None:
            self._filters.narrow(file_name="")
            self.lens_chosen.emit(Search(sought, found.results.ids[found.rows]))

        among = self._feed.results
        self._controller.submit(
            "Searching",
            lambda project, job: project.review.find(**query, among=among, job=job),
            on_done=show,
            downloads_aside=True,
        )

    def _offer(self, groups: tuple[Discovery, ...]) -> None:
        if groups and (results := self._feed.results) is not None:
            rows = {path: row for row, path in enumerate(results.paths)}
            DiscoverDialog(
                self._page, groups, results.names, self._teach, lambda it: results.source(rows[it])
            ).open()
        else:
            self._controller.notify(
                "No group was found: that takes four alike pictures that Handful barely knows. "
                "To make a class yourself, select its pictures and choose New class.",
                "accent",
            )
