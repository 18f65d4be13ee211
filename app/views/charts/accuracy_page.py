"""Accuracy: the latest figures, over the chart of every session."""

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
from handful.app.views.page import Page
from handful.app.widgets.charts import chart_saver
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import Label, counted, percent, tooltip
from handful.core.common.snapshots import Accuracy, Snapshot


class Figure(Card):
    def __init__(self, title: str, definition: str) -> None:
        value, note = Label(look="title"), Label(look="small", wrap=True)
        super().__init__(
            Label(title, "muted"), value, note, STRETCH, spacing=0, margins=(14, 10, 8, 10)
        )
        self.value, self.note = value, note
        self.setToolTip(tooltip(definition))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_figure(self, value: str, note: str) -> None:
        self.value.setText(value)
        self.note.setText(note)


def no_accuracy_yet() -> EmptyState:
    return EmptyState(
        "accuracy",
        "Nothing to measure yet",
        "Accuracy appears once there are two classes, with two or more examples in one of them.",
    )


class AccuracyPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        titles = {key: f"{SERIES[key]} classes" for key in MEASURED}
        titles |= {"harmonic": SERIES["harmonic"], "drop": "Drop"}
        self.figures = {key: Figure(titles[key], figures.DEFINITIONS[key]) for key in titles}
        self.chart = AccuracyChart()
        self.saver = chart_saver(
            controller, self.chart, "accuracy", lambda: accuracy_table(self.chart.plot.sessions)
        )
        note = Label(
            "The band is the 95% interval on all classes. Point at a session for its figures.",
            "small",
            wrap=True,
        )
        cards = row(*((card, 1) for card in self.figures.values()), spacing=10)
        self._body = QStackedWidget()
        self._body.addWidget(Card(no_accuracy_yet()))
        self._body.addWidget(holding(column(cards, (Card((self.chart, 1), note), 1), spacing=10)))
        subtitle = "How well every class seen so far is recognised, after each session."
        self.arrange("Accuracy", subtitle, (self._body, 1), tools=(self.saver,))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        scored = [session for session in snapshot.sessions if session.all is not None]
        self._body.setCurrentIndex(bool(scored))
        self.saver.setEnabled(bool(scored))
        self.chart.show_sessions(snapshot.sessions)
        if not scored:
            return
        first, last = scored[0], scored[-1]
        for key in MEASURED:
            accuracy: Accuracy | None = getattr(last, key)
            self.figures[key].show_figure(figures.accuracy_in_short(accuracy, 1), _basis(accuracy))
        mark = figures.ESTIMATE_MARK if last.harmonic and is_estimated(last, "harmonic") else ""
        self.figures["harmonic"].show_figure(mark + percent(last.harmonic, 1), "of base and new")
        drop = "–" if last.drop is None else f"{100 * last.drop:.1f}".replace("-", "−")
        self.figures["drop"].show_figure(drop, f"points since session {first.number}")


def _basis(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "none measured"
    kind = "\nleave-one-out" if accuracy.left_out == accuracy.images else ""
    kind = kind or (
        f"\n{accuracy.left_out:,} leave-one-out" if accuracy.estimated else "\nheld out"
    )
    return f"{figures.interval(accuracy)} · {counted(accuracy.images, 'image')}{kind}"
