"""How many objects of each class the pictures in the list hold."""

from PySide6.QtCore import Signal

from handful.app.widgets.boxes import class_colours
from handful.app.widgets.layout import Card, column
from handful.app.widgets.legend import Legend, entries_of
from handful.app.widgets.text import Label, counted
from handful.core.common.snapshots import Snapshot
from handful.core.review.results import Results, Status


class Totals(Card):
    chosen = Signal(object)  # a class whose pictures are wanted, or () for all again

    def __init__(self) -> None:
        self.total, self.among = Label(look="title"), Label(look="small", wrap=True)
        self.legend = Legend("Objects by class")
        heading = column(self.total, self.among, spacing=0, margins=(7, 0, 7, 0))
        super().__init__(heading, (self.legend, 1), margins=(6, 12, 0, 8))
        self.setFixedWidth(190)
        for picked in (self.legend.clicked, self.legend.activated):
            picked.connect(lambda at: self._choose(self.legend.items[at.row()].name))
        self.hide()

    def follow(self, shown: Results, snapshot: Snapshot | None, name: str | None) -> None:
        self.setVisible(shown.finds_objects)
        if shown.finds_objects:
            counts = dict(sorted(shown.class_counts().items(), key=lambda pair: -pair[1]))
            read = shown.rows(Status.PREDICTED, Status.DECIDED, Status.UNKNOWN, Status.ACCEPTED)
            unsettled = shown.count(Status.WAITING) or shown.outdated[read].any()
            self.total.setText(f"{sum(counts.values()):,}")
            self.among.setText(
                f"counted in {counted(len(read), 'picture')}" + " so far" * bool(unsettled)
            )
            self.legend.chosen = name
            self.legend.set_items(entries_of(counts, class_colours(snapshot)))

    def _choose(self, name: str) -> None:
        self.chosen.emit(() if name == self.legend.chosen else name)
