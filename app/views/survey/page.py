"""Totals: what Classify's list adds up to, by class, site, day and hour."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QModelIndex, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QSpinBox, QStackedWidget, QWidget

from handful.app.controller import Controller
from handful.app.views.classify.summary import missing_words
from handful.app.views.page import Page
from handful.app.views.survey.charts import BarList, TimeBars
from handful.app.views.survey.events import EventDialog, where_and_when
from handful.app.views.survey.exporting import SurveyExports
from handful.app.views.survey.sites import SiteDialog
from handful.app.views.survey.table import TableCard
from handful.app.widgets.controls import Segments, button, menu_button
from handful.app.widgets.layout import Card, column, holding, row
from handful.app.widgets.lazy_pictures import Crops
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.notices import Banner, EmptyState
from handful.app.widgets.text import ElidedLabel, Label, counted
from handful.app.worker import Task
from handful.core.common.snapshots import Snapshot
from handful.core.jobs import Job
from handful.core.review import tallies
from handful.core.review.filters import LONGEST_GAP
from handful.core.review.results import Filter, Results, Status
from handful.core.review.tallies import EMPTY, UNKNOWN, Observation, Site, Table

if TYPE_CHECKING:
    from handful.core.outputs.survey import Survey
    from handful.core.project import Project

FOLLOW_MILLISECONDS = 4000  # while pictures are still being read
NOTHING = "Sort a folder or a camera card on Classify, and its totals show here."


class Figures(NamedTuple):
    results: Results
    by_events: bool
    seen: list[Observation]
    charts: dict[str, Table]
    table: Table


def _figures(
    survey: "Survey", results: Results, wanted: Filter, by: list[str], by_events: bool | None
) -> Figures:
    """A list of classes or sites is not narrowed by the choice in itself."""
    by_events = bool(results.files.trapped.any()) if by_events is None else by_events
    seen = survey.observations(results.where(Filter())) if by_events else []

    def among(some: Filter) -> list[Observation]:
        of_site = (one for one in seen if some.site in (None, one.site))
        return [one for one in of_site if some.name in (None, one.label)]

    def table(keys: list[str], some: Filter) -> Table:
        if by_events:
            return tallies.by_events(among(some), keys)
        return tallies.by_pictures(results.where(some), keys)

    filters = {"class": replace(wanted, name=None), "site": replace(wanted, site=None)}
    charts = {key: table([key], filters.get(key, wanted)) for key in (*filters, "day", "hour")}
    return Figures(results, by_events, among(wanted), charts, table(by, wanted))


class SurveyPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.figures: Figures | None = None
        self._wanted = Filter()
        self._by_events: bool | None = None  # until the user chooses
        self._counting: Task | None = None
        self.view, self.unit = (
            Segments(("Charts", "Table", "Events")),
            Segments(("Pictures", "Events")),
        )
        self.gap = QSpinBox(maximum=LONGEST_GAP, suffix=" min")
        self.gap.setKeyboardTracking(False)
        self.gap.setAccessibleName("The gap between events")
        self.headline, self.banner = ElidedLabel(look="strong"), Banner()
        self.lists = {"class": BarList("By class"), "site": BarList("By site")}
        self.plots = {
            "day": TimeBars("By day", hours=False),
            "hour": TimeBars("By hour", hours=True),
        }
        self.table, self.grid = TableCard(), ThumbnailGrid(self._tile, side=164)
        self.grid.setAccessibleName("Events")
        self._crops = Crops(self.grid)
        self.exports = SurveyExports(
            self, controller, lambda: self._wanted, lambda: self.table.model.table
        )
        self._follow = QTimer(self, singleShot=True, interval=FOLLOW_MILLISECONDS)
        self._lay_out()
        self._follow.timeout.connect(self._count)
        self._crops.loaded.connect(self.grid.viewport().update)
        self.view.chosen.connect(self._views.setCurrentIndex)
        self.unit.chosen.connect(self._choose_unit)
        self.table.regrouped.connect(self._count)
        self.grid.activated.connect(self._open_event)
        self.gap.valueChanged.connect(lambda now: self._change(lambda it: it.set_gap(now)))
        for key, bars in self.lists.items():
            bars.clicked.connect(partial(self._narrow, key))

    def _lay_out(self) -> None:
        charts = QGridLayout()
        charts.setContentsMargins(0, 0, 0, 0)
        charts.setSpacing(12)
        every: list[QWidget] = [*self.lists.values(), *self.plots.values()]
        for place, chart in enumerate(every):
            title = Label(chart.accessibleName(), "heading")
            charts.addWidget(Card(title, (chart, 1), spacing=4, margins=12), place % 2, place // 2)
            charts.setRowStretch(place % 2, 1)
            charts.setColumnStretch(place // 2, 2 + place // 2)
        hint = Label("Double-click an event to correct its count, or to add a species.", "muted")
        self._views, self._body = QStackedWidget(), QStackedWidget()
        for view in (holding(charts), self.table, Card((self.grid, 1), hint, margins=10)):
            self._views.addWidget(view)
        self._gap = holding(row(Label("A new event after", "muted"), self.gap))
        bar = row(
            self.view, 8, (self.headline, 1), self._gap, 8, Label("Count", "muted"), self.unit
        )
        start = button("Go to Classify", partial(self.controller.go_to, "classify"), look="primary")
        self._body.addWidget(Card(EmptyState("totals", "Nothing to count yet", NOTHING, start)))
        self._body.addWidget(holding(column(bar, (self._views, 1), spacing=10)))
        self.sites_button = button("Sites and clocks…", self._open_sites)
        self._tools = holding(row(self.sites_button, menu_button("Export", "export", self.exports)))
        subtitle = "What the pictures on Classify add up to."
        self.arrange("Totals", subtitle, self.banner, (self._body, 1), tools=(self._tools,))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if self._wanted.name not in (None, *(one.name for one in snapshot.classes)):
            self._wanted = replace(self._wanted, name=None)
        self._count(look=True)

    def showEvent(self, event: QShowEvent) -> None:
        self._count(look=True)

    def _count(self, *, look: bool = False) -> None:
        asked = self._wanted, self.table.by, self._by_events

        def work(project: "Project", job: Job) -> Figures:
            results = (project.review.results if look else project.review.find_bursts)(job)
            return _figures(project.survey, results, *asked)

        if self._counting is not None:
            self._counting.abandon()
        self._counting = self.controller.submit("", work, on_done=self._show)

    def _show(self, figures: Figures) -> None:
        self.figures, results = figures, figures.results
        self._body.setCurrentIndex(int(len(results) > 0))
        self._tools.setVisible(len(results) > 0)
        self.unit.buttons[0].setText("Objects" if results.finds_objects else "Pictures")
        self.unit.buttons[figures.by_events].setChecked(True)
        for part in (self._gap, self.view.buttons[2]):
            part.setVisible(figures.by_events)
        if self.view.current == 2 and not figures.by_events:
            self.view.buttons[0].click()
        self.gap.blockSignals(True)
        self.gap.setValue(round(results.events.minutes))
        self.gap.blockSignals(False)
        self.lists["class"].chosen, self.lists["site"].chosen = self._wanted.name, self._wanted.site
        noun = figures.charts["class"].header[1].removesuffix("s")
        for key, table in figures.charts.items():
            chart = self.lists[key] if key in self.lists else self.plots[key]
            chart.show_totals([row[:2] for row in table.rows if row[1]], noun)
        total = sum(row[1] for row in figures.charts["hour"].rows)
        narrowed = filter(None, (self._wanted.name, self._wanted.site))
        self.headline.setText(" · ".join((counted(total, noun), *narrowed)))
        self.table.show_table(figures.table)
        self.grid.set_items(figures.seen)
        self._say_what_is_left_out(figures)

    def _say_what_is_left_out(self, figures: Figures) -> None:
        undated = sum(row[1] for row in figures.charts["day"].rows if row[0] is None)
        if waiting := figures.results.count(Status.WAITING):
            offer = "Go to Classify", partial(self.controller.go_to, "classify")
            self.banner.say(f"Not counted yet: {counted(waiting, 'picture')}.", "accent", offer)
            if self.isVisible():
                self._follow.start()
        elif missing := missing_words(figures.results):
            self.banner.say(missing, "warning")
        elif undated and figures.by_events:
            self.banner.say(
                f"The camera gave no time for {counted(undated, 'event')}. Each is one burst, and "
                "is left out of the charts by day and hour."
            )
        else:
            self.banner.hide()

    def _tile(self, one: Observation) -> Tile:
        assert self.figures is not None
        picture = self._crops.of(self.figures.results.source(one.cover))
        title, badge = f"{one.animals:,} × {one.label or 'unknown'}", "check" * one.counted_by_user
        return Tile(picture, title, where_and_when(one), tone="good", badge=badge)

    def _choose_unit(self, place: int) -> None:
        self._by_events = bool(place)
        self._count()

    def _narrow(self, key: str, index: QModelIndex) -> None:
        bars = self.lists[key]
        name = bars.items[index.row()][0]
        chosen = None if name in (bars.chosen, UNKNOWN, EMPTY) else name
        self._wanted = replace(self._wanted, **{"name" if key == "class" else key: chosen})  # type: ignore[arg-type]
        self._count()

    def _open_event(self, index: QModelIndex) -> None:
        one = self.grid.items[index.row()]

        def work(project: "Project", job: Job) -> list[Observation]:
            rows = (results.events.firsts == results.events.firsts[one.cover]).nonzero()[0]
            seen = project.survey.observations(results.among(rows))
            return sorted(seen, key=lambda it: it.label != one.label)

        def save(animals: dict[str, int]) -> None:
            self._change(lambda survey: survey.count(one.event, animals))

        assert self.figures is not None
        results = self.figures.results
        self.controller.submit(
            "", work, on_done=lambda seen: EventDialog(self, results, seen, save).open()
        )

    def _open_sites(self) -> None:
        def save(site: Site, name: str | None, starts: datetime | None) -> None:
            self._wanted = replace(self._wanted, site=None)
            self._change(lambda it: it.place(Filter(site=site.name), site=name, starts=starts))

        if self.figures is not None:
            SiteDialog(self, tallies.sites(self.figures.results), self._wanted.site, save).open()

    def _change(self, change: Callable[["Survey"], object]) -> None:
        self.controller.submit(
            "", lambda project, _: change(project.survey), saves=True, on_end=self._count
        )
