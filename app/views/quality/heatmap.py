"""The heatmap: how alike the classes are, after each session and at each stage of the head."""

from PySide6.QtCore import QPointF, QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QSlider, QStackedWidget

from handful.app.controller import Controller
from handful.app.views.charts.empty_states import nothing_to_compare
from handful.app.views.charts.figures import DEFINITIONS, session_name, signed
from handful.app.views.charts.heatmap_chart import HeatmapChart, heatmap_table
from handful.app.views.charts.heatmap_feed import MOST_CLASSES, HeatmapFeed
from handful.app.views.quality.pairs import Pair, PairCard, PairList
from handful.app.views.quality.part import SIDE_WIDTH, QualityPart
from handful.app.widgets.charts import Table, chart_saver
from handful.app.widgets.controls import Segments, button, icon_button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.text import ElidedLabel, Label, counted, tooltip
from handful.core.common.snapshots import HEATMAP_CLASSES, Heatmap, SessionInfo, Snapshot, Stage

ABOUT = "Cosine similarity of each pair of classes: the nearer to 1, the more easily mixed up."
SIDE_SHARE = 0.27
STAGES = {
    Stage.BACKBONE: "Network",
    Stage.TRANSFORM: "After transform",
    Stage.PROJECTION: "After projection",
}


class HeatmapPart(QualityPart):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._feed = HeatmapFeed(controller, self._show)
        self._sessions: list[SessionInfo] = []
        self._chosen: tuple[str, ...] = ()
        self.chart = HeatmapChart()
        self.alone = nothing_to_compare()
        self.order = Segments(["As taught", "By likeness"])
        self.session = QSlider(Qt.Orientation.Horizontal)
        self.session.setPageStep(1)
        self.session.setMaximumWidth(160)
        self.session.setAccessibleName("Session")
        self.about = Label(ABOUT, "small", wrap=True)
        self.caption = ElidedLabel(look="strong")
        self.everything = QCheckBox("Show all")
        self.everything.setToolTip(
            tooltip("Otherwise the newest classes are shown, with those that are most like them.")
        )
        self.pairs, self.pair = PairList(), PairCard(controller)
        self.saver = chart_saver(controller, self.chart, "heatmap", self._table, self.chart.in_full)
        self.zoom = button("", self._toggle_zoom, icon="fit")
        self.details_button = button("Details", self._toggle_details, icon="info")
        self.details_button.setCheckable(True)
        self.stages = Segments(list(STAGES.values()), current=len(STAGES) - 1)
        self.collapse = Label(look="small", wrap=True)
        self.collapse.setToolTip(tooltip(DEFINITIONS["centred"]))
        self._lay_out()

        for changed in (
            self.order.chosen,
            self.stages.chosen,
            self.session.valueChanged,
            self.everything.toggled,
        ):
            changed.connect(self._request)
        self.pairs.selectionModel().selectionChanged.connect(self._go_to_pair)
        self.chart.plot.chosen.connect(self._choose_cell)
        self.chart.plot.moved.connect(self._offer_zoom)

    def _lay_out(self) -> None:
        earlier = icon_button("left", "Earlier session", lambda: self._step(-1))
        later = icon_button("right", "Later session", lambda: self._step(1))
        self._stepper = holding(row(earlier, self.session, later, spacing=2))
        tools = row(self.order, STRETCH, self.zoom, self.details_button, self.saver)
        self._details = holding(column(row(self.stages, STRETCH), self.collapse, spacing=4))
        self._details.hide()
        words = column(self.caption, self.about, spacing=0)
        foot = row((words, 1), self.everything, self._stepper, spacing=12)
        self._place = QStackedWidget()
        self._place.addWidget(self.chart)
        self._place.addWidget(self.alone)
        chart = Card(tools, self._details, (self._place, 1), foot, margins=(12, 12, 12, 8))
        title = row(Label("Most alike", "heading"), margins=(6, 0, 0, 0))
        pairs = Card(title, (self.pairs, 1), spacing=4, margins=(8, 12, 0, 8))
        side = self._side = holding(column(self.pair, (pairs, 1), spacing=10))
        side.setFixedWidth(SIDE_WIDTH)
        self._body = QStackedWidget()
        self._body.addWidget(Card(nothing_to_compare()))
        self._body.addWidget(holding(row((chart, 1), side, spacing=10)))
        self.setLayout(column(self._body))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        at_latest = self.session.value() == self.session.maximum() or not self._sessions
        self._sessions = [one for one in snapshot.sessions if one.classes_seen]
        self._body.setCurrentIndex(len(snapshot.classes) > 1)
        self._stepper.setVisible(len(self._sessions) > 1)
        self.everything.setVisible(len(snapshot.classes) > MOST_CLASSES)
        fits = len(snapshot.classes) <= HEATMAP_CLASSES
        self.everything.setText("Show all" if fits else f"Show {HEATMAP_CLASSES:,}")
        self.saver.setEnabled(False)
        self.chart.plot.show_classes(snapshot.classes)
        with QSignalBlocker(self.session):
            self.session.setMaximum(max(0, len(self._sessions) - 1))
            if at_latest:
                self.session.setValue(self.session.maximum())
        self._request()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The cells are square, so the width that they can't use goes to the pairs' names."""
        self._side.setFixedWidth(max(SIDE_WIDTH, int(SIDE_SHARE * self.width())))

    def _step(self, by: int) -> None:
        self.session.setValue(self.session.value() + by)

    def _offer_zoom(self) -> None:
        plot = self.chart.plot
        self.zoom.setText("Show names" if plot.whole else "Whole map")
        self.zoom.setVisible(plot.scrolls or not plot.grid.left)

    def _toggle_zoom(self) -> None:
        self.chart.plot.show_whole(not self.chart.plot.whole)

    def _toggle_details(self) -> None:
        self._details.setVisible(self.details_button.isChecked())
        if not self.details_button.isChecked():  # nothing on screen would say which stage it is
            self.stages.buttons[-1].click()

    def _request(self) -> None:
        if self._sessions:
            self._feed.request(
                list(STAGES)[self.stages.current],
                self._sessions[self.session.value()].number,
                by_likeness=bool(self.order.current),
                everything=self.everything.isChecked(),
            )

    def _show(self, heatmap: Heatmap) -> None:
        names = heatmap.names
        self.chart.show_heatmap(heatmap)
        self.saver.setEnabled(len(names) > 1)
        seen = self._sessions[self.session.value()].classes_seen
        self._place.setCurrentWidget(self.chart if len(names) > 1 else self.alone)
        share = f"{len(names):,} of {seen:,} classes" if len(names) < seen else ""
        when = session_name(heatmap.session).capitalize()
        self.caption.setText(f"{when} · {share or counted(len(names), 'class')}")
        by_name = "\nClasses in italics have no pictures, and are compared by name."
        self.about.setText(ABOUT + by_name * bool(heatmap.by_name))
        self.pairs.set_items([Pair(names[a], names[b], near) for a, b, near in heatmap.confusable])
        self.collapse.setText(
            "Cosines between prototypes."
            if heatmap.centred_spread is None
            else f"Cosines between prototypes. Mean centred cosine "
            f"{signed(heatmap.centred_mean, 4)}, ideally −1/(K−1) = {signed(heatmap.ideal, 4)}. "
            f"Spread {heatmap.centred_spread:.3f}, ideally 0."
        )
        self.pair.setVisible(bool(heatmap.confusable))
        if self._chosen and set(self._chosen) <= set(names):
            self._choose_cell(*map(names.index, self._chosen))
        elif heatmap.confusable:
            self._show_cell(*heatmap.confusable[0][:2])

    def _go_to_pair(self) -> None:
        heatmap = self.chart.plot.heatmap
        if heatmap is not None and (selected := self.pairs.selected_items()):
            cell = heatmap.confusable[self.pairs.items.index(selected[0])][:2]
            self.chart.plot.centre_on(QPointF(cell[1] + 0.5, cell[0] + 0.5))
            self._choose_cell(*cell)

    def _choose_cell(self, line: int, place: int) -> None:
        assert self.chart.plot.heatmap is not None
        if line != place:
            self._chosen = tuple(self.chart.plot.heatmap.names[at] for at in (line, place))
            self._show_cell(line, place)

    def _show_cell(self, line: int, place: int) -> None:
        plot = self.chart.plot
        assert plot.heatmap is not None
        if classes := plot.classes_at(line, place):
            plot.mark(line, place)
            self.pair.show_pair(classes, float(plot.heatmap.cosines[line, place]))

    def _table(self) -> Table:
        assert self.chart.plot.heatmap is not None
        return heatmap_table(self.chart.plot.heatmap)
