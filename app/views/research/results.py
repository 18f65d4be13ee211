"""What a benchmark found, as curves, a difference or heatmaps."""

from functools import cached_property

from PySide6.QtWidgets import QStackedWidget, QWidget

from handful.app.views.research.curves import MEASURES, Curves
from handful.app.views.research.difference_view import DifferenceView
from handful.app.views.research.fields import choice
from handful.app.views.research.stage_maps import StageMaps
from handful.app.widgets.charts import Table
from handful.app.widgets.controls import Segments
from handful.app.widgets.layout import column, holding, row
from handful.app.widgets.text import Label, set_tone
from handful.core.research.benchmark.report import Report, StageHeatmap, as_rows

ACCURACY, DIFFERENCE, HEATMAPS = range(3)


class Results(QWidget):
    """`views` is for the page to place."""

    def __init__(self, earlier_choice: QWidget) -> None:
        super().__init__()
        self.report: Report | None = None
        self._earlier: Report | None = None
        self._drawn: set[int] = set()  # the views that show this report
        self.views = Segments(["Accuracy", "Difference", "Heatmaps"])
        self.measures = Segments(list(MEASURES.values()))
        self.staged, self.stage = choice([]), choice([])
        self.staged.setAccessibleName("Method")
        self.stage.setAccessibleName("Stage")
        self.pairing = Label(look="small", wrap=True)
        self.charts = QStackedWidget()
        self._summary = Label(look="small", wrap=True)
        tools = row(self.measures, (earlier_choice, 1))
        self._curve_tools = holding(column(tools, self.pairing, spacing=4))
        self._map_tools = holding(row((self.staged, 1), (self.stage, 1)))
        self.setLayout(column(self._summary, self._curve_tools, self._map_tools, (self.charts, 1)))
        self.views.chosen.connect(self._show_view)
        self.measures.chosen.connect(self._show_view)
        self.staged.activated.connect(self._list_stages)
        self.stage.activated.connect(self._show_view)

    # Plots are slow to build, so each waits until it has something to draw.
    @cached_property
    def curves(self) -> Curves:
        self.charts.addWidget(curves := Curves())
        return curves

    @cached_property
    def difference(self) -> DifferenceView:
        self.charts.addWidget(view := DifferenceView())
        return view

    @cached_property
    def stage_maps(self) -> StageMaps:
        self.charts.addWidget(maps := StageMaps())
        return maps

    def show_report(self, report: Report, earlier: Report | None) -> None:
        self.report, self._earlier, self._drawn = report, earlier, set()
        self._summary.setText(report.summary)
        self.pairing.setVisible(earlier is not None)
        if earlier is not None:
            reason = report.unlike(earlier)
            self.pairing.setText(reason or "Both runs had the same draws, so they are paired.")
            set_tone(self.pairing, "warning" if reason else "")
        self.staged.clear()
        for place, curve in enumerate(report.curves):
            if curve.stages:
                self.staged.addItem(curve.method, place)
        self.views.buttons[HEATMAPS].setEnabled(self.staged.count() > 0)
        if self.views.current == HEATMAPS and not self.staged.count():
            self.views.buttons[ACCURACY].setChecked(True)
        self._list_stages()

    def table(self) -> Table:
        assert self.report is not None
        return self.difference.table() if self.views.current == DIFFERENCE else as_rows(self.report)

    def _stages(self) -> tuple[StageHeatmap, ...]:
        place = self.staged.currentData()
        return self.report.curves[place].stages if self.report and place is not None else ()

    def _list_stages(self) -> None:
        self.stage.clear()
        self.stage.addItems(["Every stage", *(stage.title for stage in self._stages())])
        self._show_view()

    def _show_view(self) -> None:
        assert self.report is not None
        current = self.views.current
        self._curve_tools.setVisible(current != HEATMAPS)
        self._map_tools.setVisible(current == HEATMAPS)
        if current == HEATMAPS:
            self.charts.setCurrentWidget(self.stage_maps)
            stages, chosen = self._stages(), self.stage.currentIndex()
            self.stage_maps.show_stages(stages[chosen - 1 : chosen] if chosen else stages)
            return
        view = self.curves if current == ACCURACY else self.difference
        self.charts.setCurrentWidget(view)
        if current not in self._drawn:  # so that the user's ticks and choices stay
            self._drawn.add(current)
            view.show_report(self.report, self._earlier)
        view.show_measure(list(MEASURES)[self.measures.current])
