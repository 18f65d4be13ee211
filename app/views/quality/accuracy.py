"""Accuracy: the latest figures, the chart of every session, and the weakest classes."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from handful.app.controller import Controller
from handful.app.views.charts import figures
from handful.app.views.charts.accuracy_plot import AccuracyChart, accuracy_table
from handful.app.views.charts.empty_states import NO_FIGURE, no_accuracy_yet, why_no_accuracy
from handful.app.views.classes.class_list import ClassList
from handful.app.views.classes.examples import ExamplesDialog
from handful.app.views.quality.part import SIDE_WIDTH, QualityPart
from handful.app.widgets.charts import chart_saver
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.text import Label, counted, percent, tooltip
from handful.app.worker import Task
from handful.core.common.findings import SERIES
from handful.core.common.snapshots import Accuracy, ClassInfo, SessionInfo, Snapshot

if TYPE_CHECKING:
    from handful.core.review.checking import SpotCheck


class Figure(Card):
    def __init__(self, title: str, definition: str) -> None:
        heading = Label(title, "muted")
        value, note = Label(look="title"), Label(look="small", wrap=True)
        super().__init__(heading, value, note, STRETCH, spacing=0, margins=(14, 10, 8, 10))
        self.value, self.note = value, note
        self.setToolTip(tooltip(definition))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_figure(self, value: str, note: str) -> None:
        self.value.setText(value)
        self.note.setText(note)


class AccuracyPart(QualityPart):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        titles = SERIES | {"harmonic": "Harmonic mean", "drop": "Change"}
        self.figures = {key: Figure(titles[key], figures.DEFINITIONS[key]) for key in titles}
        self.check_button = button(
            "Spot check", lambda: controller.go_to("classify/check"), icon="dice"
        )
        self.empty = no_accuracy_yet(self.check_button)
        self.chart, self.classes = AccuracyChart(), ClassList()
        self._asking: Task | None = None
        self._snapshot: Snapshot | None = None
        self.saver = chart_saver(
            controller, self.chart, "accuracy", lambda: accuracy_table(self.chart.sessions)
        )
        self.headline, self.basis = Label(look="title"), Label(look="muted", wrap=True)
        self.checked, self.note = Label(look="strong", wrap=True), Label(look="small", wrap=True)
        self.checked.setToolTip(tooltip(figures.DEFINITIONS["check"]))
        self.details_button = button("Details", self._draw, icon="info")
        self.details_button.setCheckable(True)
        self._details = holding(row(*((card, 1) for card in self.figures.values()), spacing=10))
        words = column(self.headline, self.basis, self.checked, spacing=0)
        top = row((words, 1), column(row(self.details_button, self.saver), STRETCH))
        chart = Card(top, (self.chart, 1), self.note, spacing=10)
        title = row(Label("Weakest classes first", "heading"), margins=(6, 0, 0, 0))
        side = Card(title, (self.classes, 1), spacing=4, margins=(8, 12, 0, 8))
        side.setFixedWidth(SIDE_WIDTH)
        self._body = QStackedWidget()
        self._body.addWidget(Card(self.empty))
        self._body.addWidget(
            holding(column((row((chart, 1), side, spacing=10), 1), self._details, spacing=10))
        )
        self.setLayout(column(self._body))
        self.checked.hide()
        self.classes.activated.connect(
            lambda at: ExamplesDialog(self, controller, self.classes.items[at.row()]).open()
        )

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        objects = self.classes.finds_objects = snapshot.look == "objects"
        self.check_button.setVisible(len(snapshot.classes) > 1 and not objects)
        if objects:
            self.empty.text.setText(why_no_accuracy(snapshot))
        else:
            self._ask_for_check(snapshot)
        self.classes.set_items(sorted(snapshot.classes, key=_weakness))
        self._draw()

    def _draw(self) -> None:
        snapshot, in_detail = self._snapshot, self.details_button.isChecked()
        assert snapshot is not None
        latest = snapshot.sessions[-1].all if snapshot.sessions else None
        self._body.setCurrentIndex(latest is not None)
        if latest is None:
            return
        objects, value = snapshot.look == "objects", figures.accuracy_in_short(latest)
        meaning = figures.definition("all", objects=objects)
        self.headline.setText(
            f"Scores {value} at finding objects" if objects else f"Right {value} of the time"
        )
        for widget in (self.headline, self.figures["all"]):
            widget.setToolTip(tooltip(meaning))
        total = len(snapshot.classes)
        tested = sum(info.accuracy is not None for info in snapshot.classes)
        which = counted(total, "class") if tested == total else f"{tested:,} of {total:,} classes"
        if not objects:  # where a picture counts once for each class in it
            which = f"{counted(latest.images, 'picture')} of {which}"
        self.basis.setText(
            f"Tested on {which}. Likely {figures.interval(latest)} on similar pictures."
        )
        notes = [figures.unmeasured(snapshot.classes)]
        if in_detail:
            notes += [meaning, "A band is a 95% interval."]
            notes += [figures.DEFINITIONS["estimate"]] * latest.estimated
        elif objects:
            notes += ["100% would be every object boxed and named, with nothing extra."]
        self.note.setText(" ".join(filter(None, notes)))
        self.note.setVisible(bool(self.note.text()))
        self._details.setVisible(in_detail)
        self.chart.show_snapshot(snapshot, in_detail=in_detail)
        first = next(session for session in snapshot.sessions if session.all is not None)
        self._show_figures(first, snapshot.sessions[-1])

    def _ask_for_check(self, snapshot: Snapshot) -> None:
        def show(check: "SpotCheck | None") -> None:
            accuracy = check.accuracy if check else None
            self.checked.setVisible(accuracy is not None)
            self.empty.title.setText(f"{percent(accuracy.value)} right" if accuracy else NO_FIGURE)
            if accuracy is not None:
                self.checked.setText(
                    f"In your spot check, {percent(accuracy.value)} of "
                    f"{counted(accuracy.images, 'answer')} were right."
                )
                self.empty.text.setText(str(check))

        way_out = "\nOr verify a few answers on your own pictures." * (len(snapshot.classes) > 1)
        self.empty.text.setText(why_no_accuracy(snapshot) + way_out)
        if self._asking is not None:
            self._asking.abandon()
        self._asking = self.controller.submit(
            "", lambda project, job: project.review.spot_check(job), on_done=show
        )

    def _show_figures(self, first: SessionInfo, last: SessionInfo) -> None:
        for key in SERIES:
            accuracy: Accuracy | None = getattr(last, key)
            self.figures[key].show_figure(figures.accuracy_in_short(accuracy, 1), _basis(accuracy))
        mark = figures.ESTIMATE_MARK if last.all and last.all.estimated else ""
        harmonic = mark + percent(last.harmonic, 1)
        self.figures["harmonic"].show_figure(harmonic, "of starting and added classes")
        drop = f"{-100 * (last.drop or 0):+z.1f} points".replace("-", "−")
        since = f"session {first.number}" if first.number else "the start"
        self.figures["drop"].show_figure(drop, f"on all classes, since {since}")
        for key in ("base", "new", "harmonic"):  # with one kind of class they would repeat "all"
            self.figures[key].setVisible(last.harmonic is not None)
        self.figures["drop"].setVisible(first is not last)


def _weakness(info: ClassInfo) -> tuple[bool, float]:
    return info.accuracy is None, info.accuracy.value if info.accuracy else 0


def _basis(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "not measured"
    return f"Likely {figures.interval(accuracy)}\n{figures.evidence(accuracy)}"
