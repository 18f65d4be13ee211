"""Heatmap: how alike the classes are, at each stage of the head and after each session."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSlider, QStackedWidget

from handful.app.controller import Controller
from handful.app.theme import font
from handful.app.views.charts.figures import DEFINITIONS
from handful.app.views.charts.heatmap_feed import HeatmapFeed
from handful.app.views.charts.heatmap_plot import HeatmapChart, heatmap_table
from handful.app.views.page import Page
from handful.app.widgets.charts import Table, chart_saver
from handful.app.widgets.controls import Segments, icon_button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.lists import ItemView
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.painting import paint_highlight
from handful.app.widgets.text import Label, counted, paint_text, tooltip
from handful.core.common.snapshots import Heatmap, Snapshot, Stage

STAGES = {
    Stage.BACKBONE: "Backbone",
    Stage.TRANSFORM: "After transform",
    Stage.PROJECTION: "After projection",
}
Pair = tuple[str, str, float]


def _signed(number: float | None) -> str:
    return "–" if number is None else f"{number:.4f}".replace("-", "−")


def nothing_to_compare() -> EmptyState:
    return EmptyState(
        "heatmap", "Nothing to compare yet", "The heatmap appears with a second class."
    )


class PairList(ItemView[Pair]):
    def __init__(self) -> None:
        super().__init__(QSize(200, 46), one_column=True)

    def describe(self, item: Pair) -> str:
        return f"{item[0]}\n{item[1]}\nCosine {item[2]:.2f}"

    def paint_item(
        self, painter: QPainter, area: QRectF, item: Pair, *, selected: bool, hovered: bool
    ) -> None:
        paint_highlight(painter, area, selected=selected, hovered=hovered)
        line = QRectF(area.left() + 6, area.top() + 5, area.width() - 52, 18)
        paint_text(painter, line, item[0], font("small"))
        paint_text(painter, line.translated(0, 17), item[1], font("small"))
        right = Qt.AlignmentFlag.AlignRight
        paint_text(
            painter, area.adjusted(0, 0, -6, 0), f"{item[2]:.2f}", font(bold=True), "text", right
        )


class HeatmapPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._feed = HeatmapFeed(controller, self._show)
        self._numbers: list[int] = []
        self.chart = HeatmapChart(name_room=(170, 110))
        self.stages = Segments(list(STAGES.values()), current=len(STAGES) - 1)
        self.session = QSlider(Qt.Orientation.Horizontal)
        self.session.setPageStep(1)
        self.session.setAccessibleName("Session")
        self.session.setMaximumWidth(220)
        self.caption = Label(look="strong")
        self.pairs = PairList()
        self.centred, self.ideal = Label(look="title"), Label(look="small", wrap=True)
        self.saver = chart_saver(controller, self.chart, "heatmap", self._table)

        earlier = icon_button("left", "Earlier session", lambda: self._step(-1))
        later = icon_button("right", "Later session", lambda: self._step(1))
        fit = icon_button("fit", "Show every class", self.chart.plot.fit)
        hint = Label("Scroll to zoom, drag to move", "small")
        bar = row(earlier, (self.session, 100), later, self.caption, STRETCH, hint, fit)
        spread = Card(Label("Mean centred cosine", "muted"), self.centred, self.ideal, spacing=0)
        spread.setToolTip(tooltip(DEFINITIONS["centred"]))
        title = row(Label("Most confusable", "heading"), margins=(6, 0, 0, 0))
        pairs = Card(title, (self.pairs, 1), spacing=4, margins=(8, 12, 0, 8))
        side = holding(column(spread, (pairs, 1), spacing=10))
        side.setFixedWidth(280)
        self._body = QStackedWidget()
        self._body.addWidget(Card(nothing_to_compare()))
        self._body.addWidget(holding(row((Card(bar, (self.chart, 1)), 1), side, spacing=10)))
        subtitle = "How alike the classes are: the cosine between each pair of prototypes."
        self.arrange("Heatmap", subtitle, (self._body, 1), tools=(self.stages, self.saver))

        self.stages.chosen.connect(self._request)
        self.session.valueChanged.connect(self._request)
        self.pairs.selectionModel().selectionChanged.connect(self._zoom_to_pair)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        at_latest = self.session.value() == self.session.maximum() or not self._numbers
        self._numbers = [one.number for one in snapshot.sessions if one.classes_seen]
        self._body.setCurrentIndex(len(snapshot.classes) > 1)
        self.stages.setEnabled(len(snapshot.classes) > 1)
        self.saver.setEnabled(False)
        self.session.setMaximum(max(0, len(self._numbers) - 1))
        self.session.setEnabled(len(self._numbers) > 1)
        if at_latest:
            self.session.setValue(self.session.maximum())
        self._request()

    def _step(self, by: int) -> None:
        self.session.setValue(self.session.value() + by)

    def _request(self) -> None:
        if self._numbers:
            self._feed.request(
                list(STAGES)[self.stages.current], self._numbers[self.session.value()]
            )

    def _show(self, heatmap: Heatmap) -> None:
        names = heatmap.names
        self.chart.plot.show_heatmap(heatmap)
        self.saver.setEnabled(self.stages.isEnabled())
        self.caption.setText(f"Session {heatmap.session} · {counted(len(names), 'class')}")
        self.pairs.set_items([(names[a], names[b], cosine) for a, b, cosine in heatmap.confusable])
        self.centred.setText(_signed(heatmap.centred_mean))
        self.ideal.setText(
            "It takes two classes."
            if heatmap.centred_spread is None
            else f"Ideal, −1/(K−1): {_signed(heatmap.ideal)}\n"
            f"Spread {heatmap.centred_spread:.3f}, ideally 0"
        )

    def _zoom_to_pair(self) -> None:
        heatmap = self.chart.plot.heatmap
        if heatmap is not None and self.pairs.selectionModel().hasSelection():
            position = self.pairs.items.index(self.pairs.selected_items()[0])
            self.chart.plot.zoom_to(*heatmap.confusable[position][:2])

    def _table(self) -> Table:
        assert self.chart.plot.heatmap is not None
        return heatmap_table(self.chart.plot.heatmap)
