"""Both charts in small, to be watched while teaching."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from handful.app.controller import Controller
from handful.app.views.charts.accuracy_page import no_accuracy_yet
from handful.app.views.charts.accuracy_plot import AccuracyChart
from handful.app.views.charts.figures import DEFINITIONS, accuracy_in_short
from handful.app.views.charts.heatmap_feed import HeatmapFeed
from handful.app.views.charts.heatmap_plot import HeatmapChart
from handful.app.widgets.controls import icon_button
from handful.app.widgets.layout import STRETCH, Card, row
from handful.app.widgets.text import Label, tooltip
from handful.core.snapshots import Snapshot, Stage


class ChartOverview(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.accuracy = AccuracyChart()
        self.heatmap = HeatmapChart(name_room=(110, 1))
        self._feed = HeatmapFeed(controller, self.heatmap.plot.show_heatmap)
        self._latest = Label(look="heading", tone="accent")
        self._latest.setToolTip(tooltip(DEFINITIONS["all"]))
        self._measured = QStackedWidget()
        self._measured.addWidget(no_accuracy_yet())
        self._measured.addWidget(self.accuracy)

        def card(title: str, figure: Label, page: str, chart: QWidget) -> tuple[Card, int]:
            enlarge = icon_button("fit", "Show in full", partial(controller.go_to, page))
            heading = row(Label(title, "heading"), figure, STRETCH, enlarge)
            result = Card(heading, (chart, 1), spacing=4, margins=(14, 10, 10, 8))
            result.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            return result, 1

        self.setLayout(
            row(
                card("Accuracy", self._latest, "accuracy", self._measured),
                card("How alike the classes are", Label(), "heatmap", self.heatmap),
                spacing=10,
            )
        )

    def show_snapshot(self, snapshot: Snapshot) -> None:
        scored = [session.all for session in snapshot.sessions if session.all is not None]
        self._measured.setCurrentIndex(bool(scored))
        self._latest.setText(accuracy_in_short(scored[-1], 1) if scored else "")
        self.accuracy.show_sessions(snapshot.sessions)
        self._feed.request(Stage.PROJECTION)
