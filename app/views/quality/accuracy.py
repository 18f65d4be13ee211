"""Accuracy: the latest figures, the chart of every session, and the weakest classes."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from handful.app.controller import Controller
from handful.app.views.charts import figures
from handful.app.views.charts.accuracy_plot import (
    MEASURED,
    SERIES,
    AccuracyChart,
    accuracy_table,
    is_estimated,
)
from handful.app.views.charts.empty_states import NO_FIGURE, no_accuracy_yet, why_no_accuracy
from handful.app.views.classes.class_list import ClassList
from handful.app.views.classes.examples import ExamplesDialog
from handful.app.views.quality.part import SIDE_WIDTH, QualityPart
from handful.app.widgets.charts import chart_saver
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.text import Label, counted, percent, tooltip
from handful.app.worker import Task
from handful.core.common.snapshots import Accuracy, ClassInfo, SessionInfo, Snapshot

if TYPE_CHECKING:
    from handful.core.review.checking import SpotCheck


class Figure(Card):
    def __init__(self, title: str, definition: str) -> None:
        heading = Label(title, "muted")
        value, note = Label(look="title"), Label(look="small", wrap=True)
        super().__init__(heading, value, note, STRETCH, spacing=0, margins=(14, 10, 8, 10))
        self.heading, self.value, self.note = heading, value, note
        self.setToolTip(tooltip(definition))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_figure(self, value: str, note: str) -> None:
        self.value.setText(value)
        self.note.setText(note)


class AccuracyPart(QualityPart):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        titles = {key: f"{SERIES[key]} classes" for key in MEASURED}
        titles |= {"harmonic": SERIES["harmonic"], "drop": "Drop", "check": "Spot check"}
        self.figures = {key: Figure(titles[key], figures.DEFINITIONS[key]) for key in titles}
        self.check_button = button(
            "Spot check", lambda: controller.go_to("classify/check"), icon="dice"
        )
        self.empty = no_accuracy_yet(self.check_button)
        self.chart, self.classes = AccuracyChart(), ClassList()
        self._asking: Task | None = None
        self.saver = chart_saver(
            controller, self.chart, "accuracy", lambda: accuracy_table(self.chart.plot.sessions)
        )
        self.note = Label(look="small", wrap=True)
        cards = row(*((card, 1) for card in self.figures.values()), spacing=10)
        chart = Card((self.chart, 1), row((self.note, 1), self.saver))
        title = row(Label("Weakest classes first", "heading"), margins=(6, 0, 0, 0))
        side = Card(title, (self.classes, 1), spacing=4, margins=(8, 12, 0, 8))
        side.setFixedWidth(SIDE_WIDTH)
        self._body = QStackedWidget()
        self._body.addWidget(Card(self.empty))
        self._body.addWidget(
            holding(column(cards, (row((chart, 1), side, spacing=10), 1), spacing=10))
        )
        self.setLayout(column(self._body))
        self.figures["check"].hide()
        self.classes.activated.connect(
            lambda at: ExamplesDialog(self, controller, self.classes.items[at.row()]).open()
        )

    def show_snapshot(self, snapshot: Snapshot) -> None:
        scored = [session for session in snapshot.sessions if session.all is not None]
        measured = bool(scored) and scored[-1] is snapshot.sessions[-1]
        self._body.setCurrentIndex(measured)
        objects = self.classes.finds_objects = snapshot.look == "objects"
        self.check_button.setVisible(len(snapshot.classes) > 1 and not objects)
        self.figures["all"].setToolTip(tooltip(figures.definition("all", objects=objects)))
        self.chart.explain(objects=objects)
        if objects:
            self.empty.text.setText(why_no_accuracy(snapshot))
        else:
            self._ask_for_check(snapshot)
        self.chart.show_sessions(snapshot.sessions)
        self.classes.set_items(sorted(snapshot.classes, key=_weakness))
        band = "The band is the 95% interval on all classes."
        hint = figures.unmeasured(snapshot.classes) or "Point at a session for its figures."
        self.note.setText(f"{figures.MAP} {band} {hint}" if objects else f"{band} {hint}")
        total = len(snapshot.classes)
        tested = sum(info.accuracy is not None for info in snapshot.classes)
        share = "All" if tested == total else f"{tested:,} of {total:,}"
        self.figures["all"].heading.setText(
            f"{figures.measure(objects=True)}, {share.lower()} classes"
            if objects
            else f"{share} classes"
        )
        if measured:
            self._show_figures(scored[0], scored[-1])

    def _ask_for_check(self, snapshot: Snapshot) -> None:
        def show(check: "SpotCheck | None") -> None:
            accuracy = check.accuracy if check else None
            self.figures["check"].setVisible(accuracy is not None)
            self.empty.title.setText(f"{percent(accuracy.value)} right" if accuracy else NO_FIGURE)
            if accuracy is not None:
                basis = f"Likely {figures.interval(accuracy)}\n{counted(accuracy.images, 'answer')}"
                self.figures["check"].show_figure(percent(accuracy.value), basis)
                self.empty.text.setText(str(check))

        way_out = "\nOr verify a few answers on your own pictures." * (len(snapshot.classes) > 1)
        self.empty.text.setText(why_no_accuracy(snapshot) + way_out)
        if self._asking is not None:
            self._asking.abandon()
        self._asking = self.controller.submit(
            "", lambda project, job: project.review.spot_check(job), on_done=show
        )

    def _show_figures(self, first: SessionInfo, last: SessionInfo) -> None:
        for key in MEASURED:
            accuracy: Accuracy | None = getattr(last, key)
            self.figures[key].show_figure(figures.accuracy_in_short(accuracy, 1), _basis(accuracy))
        mark = figures.ESTIMATE_MARK if last.harmonic and is_estimated(last, "harmonic") else ""
        self.figures["harmonic"].show_figure(mark + percent(last.harmonic, 1), "of base and new")
        drop = figures.signed(last.drop and 100 * last.drop, 1)
        since = f"session {first.number}" if first.number else "the base"
        self.figures["drop"].show_figure(drop, f"points since {since}")
        for key in ("base", "new", "harmonic"):  # with one kind of class they would repeat "all"
            self.figures[key].setVisible(last.harmonic is not None)
        self.figures["drop"].setVisible(first is not last)


def _weakness(info: ClassInfo) -> tuple[bool, float]:
    return info.accuracy is None, info.accuracy.value if info.accuracy else 0


def _basis(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "not measured"
    return f"Likely {figures.interval(accuracy)}\n{figures.evidence(accuracy)}"
