"""One method less another, paired draw by draw."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from handful.app.theme import theme
from handful.app.views.research.curve_plot import CurvePlot, Line
from handful.app.views.research.fields import choice
from handful.app.widgets.charts import Table
from handful.app.widgets.layout import STRETCH, column, empty_out, row
from handful.app.widgets.text import Label
from handful.core.research.benchmark.report import Comparison, Curve, Figure, Report, as_earlier

METHOD = "In points, with the 95% interval over the draws, which share the base and test images."
SUBJECTS = {
    "all": "In the last session",
    "base": "On the base classes",
    "new": "On the new classes",
    "harmonic": "By the harmonic mean",
}


def verdict(comparison: Comparison, measure: str) -> str:
    first, second, differences = comparison
    gap, subject = differences.get("last" if measure == "all" else measure), SUBJECTS[measure]
    if gap is None:
        return "This needs both base classes and new ones."
    if gap.low is None or gap.high is None:
        return f"{subject}, the difference is {gap} points. An interval needs draws that differ."
    if gap.low <= 0 <= gap.high:
        return f"{subject}, these draws do not tell the two apart."
    return f"{subject}, {first if gap.mean > 0 else second} is ahead by {abs(gap.mean):.2f} points."


class DifferenceView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._report: Report | None = None
        self._curves: list[Curve] = []
        self._measure = "all"
        self.first, self.second = choice([]), choice([])
        for box, name in ((self.first, "First method"), (self.second, "Second method")):
            box.setAccessibleName(name)
            box.activated.connect(self._redraw)
        self.verdict = Label(look="strong", wrap=True)
        self.plot = CurvePlot("Difference, points")
        self._figures = QGridLayout()
        self._figures.setVerticalSpacing(0)
        self._method = Label(METHOD, "small", wrap=True)
        pickers = row((self.first, 1), Label("less", "muted"), (self.second, 1))
        self.setLayout(
            column(pickers, self.verdict, (self.plot, 1000), self._figures, self._method, STRETCH)
        )
        theme.changed.connect(self._redraw)

    def show_report(self, report: Report, earlier: Report | None = None) -> None:
        """An `earlier` run's methods are on offer only if they had the same draws."""
        self._report, self._curves = report, list(report.curves)
        second = min(1, len(report.curves) - 1)
        if earlier and not report.unlike(earlier):
            self._curves += map(as_earlier, earlier.curves)
            second = len(report.curves) + earlier.curves.index(earlier.match(report.curves[0]))
        for box, chosen in ((self.first, 0), (self.second, second)):
            box.clear()
            box.addItems([curve.method for curve in self._curves])
            box.setCurrentIndex(chosen)
        self._redraw()

    def show_measure(self, measure: str) -> None:
        self._measure = measure
        self._redraw()

    def table(self) -> Table:
        assert self._report is not None
        *names, differences = self._report.compare(*self._chosen())
        rows = [[*names, measure, it.mean, it.low, it.high] for measure, it in differences.items()]
        return ["first", "second", "measure", "difference", "low", "high"], rows

    def _chosen(self) -> tuple[Curve, Curve]:
        return self._curves[self.first.currentIndex()], self._curves[self.second.currentIndex()]

    def _redraw(self) -> None:
        if (report := self._report) is None:
            return
        first, second = self._chosen()
        empty_out(self._figures)
        self._method.setVisible(first is not second)
        self.plot.setVisible(first is not second)
        if first is second:
            self.verdict.setText("Choose two methods, or an earlier run with the same draws.")
            return
        comparison = report.compare(first, second)
        self.verdict.setText(verdict(comparison, self._measure))
        for place, (measure, difference) in enumerate(comparison.differences.items()):
            self._figures.addWidget(Label(measure.title(), "small"), 0, place)
            self._figures.addWidget(Label(f"{difference.mean:+z.2f}", "heading"), 1, place)
            interval = Label(difference.interval(), "small", wrap=True)
            interval.setAlignment(Qt.AlignmentFlag.AlignTop)
            self._figures.addWidget(interval, 2, place)
        points = {}
        for ours, theirs in zip(first.sessions, second.sessions, strict=True):
            if (one := vars(ours)[self._measure]) and (other := vars(theirs)[self._measure]):
                gap = report.paired(one, other)
                reach = None if gap.high is None else gap.high - gap.mean
                points[ours.number] = Figure(gap.mean, reach, ())
        label = f"{first.method} less {second.method}"
        self.plot.show_lines([Line(label, points, theme.colour("accent"))], zero=True)
