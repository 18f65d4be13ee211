"""Which of a review's images to show, and in what order."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QSpinBox, QWidget

from handful.app.widgets.controls import Field, Segments, button
from handful.app.widgets.layout import STRETCH, Card, row
from handful.app.widgets.text import Label
from handful.core.common.arrays import Ints
from handful.core.review.matching import file_name
from handful.core.review.results import Filter, Results, Status

_KINDS = {
    "All pictures": (),
    "Undecided": (Status.UNKNOWN, Status.PREDICTED),
    "Unknown": (Status.UNKNOWN,),
    "Decided by you": (Status.DECIDED,),
    "Accepted": (Status.ACCEPTED,),
    "Empty": (Status.EMPTY,),
    "Ignored": (Status.IGNORED,),
    "Unreadable": (Status.UNREADABLE,),
    "Missing": (Status.MISSING,),
}
Choice = tuple[Status, ...] | str  # statuses, or a class name
WIDEST_LIST = 640
MOST_LISTED = 2000  # folders or batches; the file name's field reaches the rest


class Order(IntEnum):
    DOUBT = 0
    NEWEST = 1
    FOLDER = 2


class _Choices(QComboBox):
    """Stays narrow, however long its entries are."""

    def __init__(self, name: str, width: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFixedWidth(width)
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.view().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.values: list[Any] = []

    def offer(self, entries: Iterable[tuple[str, Any]], chosen: object) -> None:
        texts, values = zip(*entries, strict=True)
        self.values = [*values]
        self.clear()
        self.addItems(texts)
        self.setCurrentIndex(values.index(chosen) if chosen in values else 0)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, WIDEST_LIST))
        super().showPopup()

    @property
    def value(self) -> Any:
        return self.values[self.currentIndex()]


class _Panel(Card):
    """The order, and the filters that are wanted less often."""

    changed = Signal(dict)

    def __init__(self, parent: QWidget) -> None:
        self.folder, self.batch = _Choices("Folder", 330), _Choices("Batch", 330)
        self.since, self.until = _Choices("From the day", 150), _Choices("To the day", 150)
        self.least, self.most = QSpinBox(), QSpinBox()
        self.stacks = QCheckBox("Stack the frames of a burst")
        self.stacks.setChecked(True)
        self.reset_button = button("Clear the filters")
        self.order, self.view = _Choices("Order", 170), Segments(("Cards", "Tiles"), 1)
        titles = "Least certain first", "Newest first", "Folder order"
        self.order.offer(zip(titles, Order, strict=True), Order.DOUBT)
        form = QFormLayout()
        form.addRow(Label("Order"), row(self.order, (self.view, 1)))
        form.addRow(Label("Folder"), self.folder)
        form.addRow(Label("Batch"), self.batch)
        form.addRow(Label("Day"), row(self.since, Label("to", "muted"), self.until))
        form.addRow(Label("Confidence"), row(self.least, Label("to", "muted"), self.most))
        super().__init__(form, row(self.stacks, STRETCH, self.reset_button), spacing=12)
        self.setParent(parent, Qt.WindowType.Popup)
        for box, name in ((self.least, "Least confidence"), (self.most, "Most confidence")):
            box.setRange(0, 100)
            box.setSuffix("%")
            box.setFixedWidth(150)
            box.setAccessibleName(name)
        self.least.valueChanged.connect(lambda now: self.changed.emit({"least": now / 100}))
        self.most.valueChanged.connect(lambda now: self.changed.emit({"most": now / 100}))
        for part in ("folder", "batch", "since", "until"):
            choices = getattr(self, part)
            choices.activated.connect(lambda _, p=part, c=choices: self.changed.emit({p: c.value}))
        self.stacks.toggled.connect(lambda: self.changed.emit({}))

    def fill(self, results: Results, wanted: Filter) -> None:
        self.stacks.setVisible(not results.finds_objects)
        rows = results.rows()
        own = results.files.folder_counts(rows)
        roots = {results.entries[each].root or "" for each in rows.tolist()} - {""}
        folders = sorted(own.keys() | roots)[:MOST_LISTED]
        named = ((f"{file_name(one)}  –  {one}", one) for one in folders)
        self.folder.offer([("Any folder", None), *named], wanted.folder)
        sizes = Counter(results.batch[rows].tolist())
        batches = (
            (f"{one.name}  ({sizes[one.number]:,}), {one.added[:16].replace('T', ' ')}", one.number)
            for one in results.batches[::-1][:MOST_LISTED]
            if sizes[one.number]
        )
        self.batch.offer([("Any batch", None), *batches], wanted.batch)
        days = [(day.isoformat(), day) for day in results.files.days(rows)]
        self.since.offer([("The first", None), *days], wanted.since)
        self.until.offer([("The last", None), *days], wanted.until)
        for box, share in ((self.least, wanted.least), (self.most, wanted.most)):
            box.blockSignals(True)
            box.setValue(round(100 * share))
            box.blockSignals(False)


class Filters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.filter = Filter()
        self._results: Results | None = None
        self.box = _Choices("Show", 190)
        self.more = button("Filters", self.open_panel, icon="filter")
        self.panel = _Panel(self)
        self.search = Field("File name")
        self.search.setClearButtonEnabled(True)
        self.order, self.view = self.panel.order, self.panel.view
        self.setLayout(row(self.box, (self.search, 1), self.more))
        self._typing = QTimer(self, singleShot=True, interval=200)
        self._typing.timeout.connect(lambda: self.narrow(file_name=self.search.text()))
        self.search.textEdited.connect(lambda: self._typing.start())
        self.box.activated.connect(lambda: self.choose(self.box.value))
        self.panel.changed.connect(lambda parts: self.narrow(**parts))
        self.panel.reset_button.clicked.connect(self.clear)
        self.order.activated.connect(self.changed)
        self.view.chosen.connect(self.changed)

    @property
    def as_cards(self) -> bool:
        return self.view.current == 0

    @property
    def stacked(self) -> bool:
        return self.panel.stacks.isChecked() and not self.as_cards

    def choose(self, choice: Choice) -> None:
        by_name = isinstance(choice, str)
        self.narrow(statuses=() if by_name else choice, name=choice if by_name else None)

    def narrow(self, **parts: Any) -> None:
        self._set(replace(self.filter, **parts))
        self.changed.emit()

    def clear(self) -> None:
        self.panel.hide()
        self._set(Filter())
        self.changed.emit()

    def reset(self, *, few: bool) -> None:
        """To what suits a drop: cards for a few pictures, and doubtful tiles first for many."""
        self._set(Filter())
        self.order.setCurrentIndex(Order.NEWEST if few else Order.DOUBT)
        self.view.buttons[0 if few else 1].setChecked(True)

    def open_panel(self) -> None:
        if self._results is not None:
            self.panel.fill(self._results, self.filter)
            self.panel.adjustSize()
            corner = QPoint(self.more.width() - self.panel.width(), self.more.height() + 4)
            self.panel.move(self.more.mapToGlobal(corner))
            self.panel.show()

    def ordered(self, results: Results, rows: Ints) -> Ints:
        if self.order.value == Order.DOUBT:
            return results.least_certain_first(rows)
        if self.order.value == Order.NEWEST:
            return rows[np.argsort(-results.batch[rows], kind="stable")]
        return rows

    def show_counts(self, results: Results) -> None:
        self._results = results
        hint = (
            "File name, or what the picture shows"
            if results.worded and not results.finds_objects
            else "File name"
        )
        self.search.setPlaceholderText(hint)
        if self.box.view().isVisible():
            return  # the list must not shift under the pointer
        choice = self.filter.name or self.filter.statuses
        of_status = np.bincount(results.status[results.included], minlength=len(Status))
        listed = len(results) - of_status[Status.IGNORED]
        of_status[Status.MISSING] = len(results.missing())
        kinds = (
            (kind, of, of_status[[*of]].sum() if of else listed) for kind, of in _KINDS.items()
        )
        entries: list[tuple[str, Choice | None]] = [
            (f"{kind}  ({n:,})", of) for kind, of, n in kinds if n or of in ((), choice)
        ]
        counts, separator = results.class_counts(), len(entries)
        if isinstance(choice, str):
            counts.setdefault(choice, 0)
        entries += [(f"{one}  ({counts[one]:,})", one) for one in sorted(counts, key=str.casefold)]
        self.box.offer(entries, choice)
        self.box.insertSeparator(separator)
        self.box.values.insert(separator, None)

    def _set(self, wanted: Filter) -> None:
        self.filter = wanted
        self._typing.stop()
        if self.search.text() != wanted.file_name:
            self.search.setText(wanted.file_name)
        ranges = wanted.since or wanted.until, (wanted.least, wanted.most) != (0, 1)
        count = sum(map(bool, (wanted.folder, wanted.batch, *ranges)))
        self.more.setText(f"Filters ({count})" if count else "Filters")
