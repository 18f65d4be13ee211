"""Both charts in small, to be watched while teaching."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeVar

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from handful.app.controller import Controller
from handful.app.views.charts.accuracy_plot import AccuracyChart
from handful.app.views.charts.empty_states import (
    no_accuracy_yet,
    nothing_to_compare,
    why_no_accuracy,
)
from handful.app.views.charts.figures import accuracy_in_short, definition, measure, unmeasured
from handful.app.views.charts.heatmap_chart import BriefHeatmap
from handful.app.views.charts.heatmap_feed import HeatmapFeed
from handful.app.widgets.controls import icon_button
from handful.app.widgets.layout import STRETCH, Card, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, Label, tooltip
from handful.app.widgets.turns import in_own_turn
from handful.core.common.snapshots import Heatmap, Snapshot, Stage

Chart = TypeVar("Chart", bound=QWidget)


class ChartOverview(QWidget):
    """Each chart is built, and first drawn, in turns of its own: at once they would stall."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._snapshot: Snapshot | None = None
        self._feed = HeatmapFeed(controller, self._take_heatmap)
        self._cosines: Heatmap | None = None
        self.caveat = Label(look="small", wrap=True)
        self.which = ElidedLabel(look="small")
        self._latest = Label(look="heading", tone="accent")
        self._measure = Label("Accuracy", "heading")
        self._accuracy_place, self._heatmap_place = QStackedWidget(), QStackedWidget()
        cards = (
            self._card("accuracy", self._accuracy_place, self._measure, self._latest),
            self._card(
                "heatmap", self._heatmap_place, Label("How alike the classes are", "heading")
            ),
        )
        for card, note in zip(cards, (self.caveat, self.which), strict=True):
            card.layout().addWidget(note)  # type: ignore[union-attr]
        self.setLayout(row((cards[0], 4), (cards[1], 5), spacing=10))
        in_own_turn(self, lambda: self.accuracy, lambda: self.heatmap)

    @cached_property
    def accuracy(self) -> AccuracyChart:
        return _kept_by(self._accuracy_place, AccuracyChart())

    @cached_property
    def heatmap(self) -> BriefHeatmap:
        chart = BriefHeatmap()
        chart.fitted.connect(self._say_which_classes)
        return _kept_by(self._heatmap_place, chart)

    @cached_property
    def unmeasured(self) -> EmptyState:
        return no_accuracy_yet()

    @cached_property
    def alone(self) -> EmptyState:
        return nothing_to_compare()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._feed.request(Stage.PROJECTION)
        self._draw(self._accuracy_place, self._draw_accuracy)

    def _take_heatmap(self, heatmap: Heatmap) -> None:
        self._cosines = heatmap
        self._draw(self._heatmap_place, self._draw_heatmap)

    def _draw(self, place: QStackedWidget, draw: Callable[[], None]) -> None:
        if place.count():
            draw()
        else:
            in_own_turn(self, draw)

    def _card(self, page: str, chart: QWidget, *heading: Label) -> Card:
        enlarge = icon_button(
            "fit", "Show in full", partial(self._controller.go_to, f"quality/{page}")
        )
        card = Card(row(*heading, STRETCH, enlarge), (chart, 1), spacing=4, margins=(14, 10, 10, 8))
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        return card

    def _draw_accuracy(self) -> None:
        snapshot = self._snapshot
        assert snapshot is not None
        latest = snapshot.sessions[-1].all if snapshot.sessions else None
        objects = snapshot.look == "objects"
        self._measure.setText(measure(objects=objects))
        for label in (self._measure, self._latest):
            label.setToolTip(tooltip(definition("all", objects=objects)))
        self._latest.setText(accuracy_in_short(latest) if latest else "")
        self.caveat.setText(unmeasured(snapshot.classes) if latest else "")
        self.caveat.setVisible(bool(self.caveat.text()))
        if latest:
            self.accuracy.show_snapshot(snapshot)
        else:
            self.unmeasured.text.setText(why_no_accuracy(snapshot))
        _put(self._accuracy_place, self.accuracy if latest else self.unmeasured)

    def _draw_heatmap(self) -> None:
        assert self._cosines is not None and self._snapshot is not None
        self.heatmap.plot.show_classes(self._snapshot.classes)
        self.heatmap.show_heatmap(self._cosines)
        _put(self._heatmap_place, self.heatmap if len(self._cosines.names) > 1 else self.alone)

    def _say_which_classes(self) -> None:
        assert self._snapshot is not None
        shown, every = self.heatmap.plot.count, len(self._snapshot.classes)
        some = f"{shown} of {every:,} classes: the newest, and those most like them"
        self.which.setText(some if shown < every else "The nearer to 1, the more easily mixed up")


def _kept_by(place: QStackedWidget, chart: Chart) -> Chart:
    """Out of sight until it is put there."""
    chart.setParent(place)
    chart.hide()
    chart.ensurePolished()
    return chart


def _put(place: QStackedWidget, widget: QWidget) -> None:
    if place.indexOf(widget) < 0:
        place.addWidget(widget)
    place.setCurrentWidget(widget)
