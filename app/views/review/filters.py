"""Which of a review's images to show, and in what order."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from handful.app.widgets.controls import Segments
from handful.app.widgets.layout import row
from handful.core.common.arrays import Ints
from handful.core.review.results import Results, Status

_KINDS = {
    "All images": (Status.UNREADABLE, Status.UNKNOWN, Status.PREDICTED, Status.DECIDED),
    "Undecided": (Status.UNKNOWN, Status.PREDICTED),
    "Unknown": (Status.UNKNOWN,),
    "Your decisions": (Status.DECIDED,),
    "Unreadable": (Status.UNREADABLE,),
}
Choice = tuple[Status, ...] | str  # statuses, or a class name


class Filters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._choices: list[Choice] = []
        self._choice: Choice = _KINDS["All images"]
        self.box = QComboBox()
        self.box.setAccessibleName("Show")
        self.box.setFixedWidth(260)
        self.box.setMaxVisibleItems(20)
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.box.activated.connect(lambda place: self.choose(self._choices[place]))
        self.order = Segments(("Least certain first", "Folder order"))
        self.order.chosen.connect(self.changed)
        self.setLayout(row(self.box, self.order))

    def choose(self, choice: Choice) -> None:
        self._choice = choice
        self.changed.emit()

    def rows(self, results: Results) -> Ints:
        choice = self._choice
        rows = results.rows(name=choice) if isinstance(choice, str) else results.rows(*choice)
        return results.least_certain_first(rows) if self.order.current == 0 else rows

    def show_counts(self, results: Results) -> None:
        if self.box.view().isVisible():
            return  # the list must not shift under the pointer
        counts = results.class_counts()
        if isinstance(self._choice, str):
            counts.setdefault(self._choice, 0)
        names = sorted(counts, key=str.casefold)
        self._choices = [*_KINDS.values(), (), *names]
        self.box.clear()
        self.box.addItems([f"{kind}  ({len(results.rows(*of)):,})" for kind, of in _KINDS.items()])
        self.box.insertSeparator(len(_KINDS))
        self.box.addItems([f"{name}  ({counts[name]:,})" for name in names])
        self.box.setCurrentIndex(self._choices.index(self._choice))
