"""Choosing among the kept runs: one to look at, and an earlier one to compare it with."""

from PySide6.QtCore import QDateTime, QLocale, QObject, Qt, Signal
from PySide6.QtWidgets import QComboBox

from handful.app.views.research.fields import choice
from handful.app.widgets.text import tooltip
from handful.core.research.benchmark.history import KeptRun


def title_of(run: KeptRun) -> str:
    report, when = run.report, QDateTime.fromSecsSinceEpoch(int(run.when.timestamp()))
    parts = [QLocale().toString(when, "d MMM HH:mm"), report.dataset, report.backbone]
    return " · ".join([*parts, *report.options, f"seed {report.protocol.get('seed')}"])


class RunChoice(QObject):
    shown_changed = Signal()
    earlier_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.runs: list[KeptRun] = []  # the latest first
        self.shown_box, self.earlier_box = choice([]), choice([])
        self.shown_box.setAccessibleName("Run")
        self.shown_box.setPlaceholderText("A run that is not kept")
        self.earlier_box.setAccessibleName("Earlier run to compare with")
        self.shown_box.activated.connect(self._chosen)
        self.earlier_box.activated.connect(self.earlier_changed)
        self._list_earlier()

    @property
    def shown(self) -> KeptRun | None:
        return self.shown_box.currentData()

    @property
    def earlier(self) -> KeptRun | None:
        return self.earlier_box.currentData()

    def offer(self, runs: list[KeptRun], *, unkept: bool = False) -> None:
        """The latest is chosen, unless the run in sight is `unkept`."""
        self.runs = runs
        self.shown_box.clear()
        for run in runs:
            _add(self.shown_box, title_of(run), run)
        self.shown_box.setCurrentIndex(-1 if unkept else 0)
        self._list_earlier()

    def _chosen(self) -> None:
        self._list_earlier()
        self.shown_changed.emit()

    def _list_earlier(self) -> None:
        box, before, shown = self.earlier_box, self.earlier, self.shown
        older = self.runs[self.shown_box.currentIndex() + 1 :]
        box.clear()
        box.addItem("Compare with an earlier run…" if older else "No earlier run to compare with")
        box.setEnabled(bool(older))
        for run in older:
            unpaired = shown is not None and bool(shown.report.unlike(run.report))
            _add(box, f"Against {title_of(run)}" + " · other draws" * unpaired, run)
        box.setCurrentIndex(older.index(before) + 1 if before in older else 0)


def _add(box: QComboBox, title: str, run: KeptRun) -> None:
    box.addItem(title, run)
    methods = ", ".join(curve.method for curve in run.report.curves)
    tip = tooltip(f"{title}\n{methods}\n{run.report.summary}")
    box.setItemData(box.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)
    box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 900))
