"""Correcting what an event holds, with its frames in sight."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QSlider, QSpinBox, QWidget

from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import STRETCH, column, holding, row
from handful.app.widgets.text import Label, NameLabel
from handful.app.widgets.viewer import Viewer
from handful.core.review.filters import MOST_ANIMALS
from handful.core.review.results import Results
from handful.core.review.tallies import UNKNOWN, Observation

HOW = "Count the most that you see at once. To change the species, correct it on Classify."


def where_and_when(one: Observation) -> str:
    return " · ".join(filter(None, (one.site, f"{one.start:%Y-%m-%d %H:%M}" if one.start else "")))


class EventDialog(Dialog):
    """`seen` are one event's observations, the one to show first."""

    def __init__(
        self,
        parent: QWidget,
        results: Results,
        seen: Sequence[Observation],
        on_counts: Callable[[dict[str, int]], object],
    ) -> None:
        self._results = results
        self._frames = sorted({row for one in seen for row in (*one.rows, one.cover)})
        self.viewer, self._place = Viewer(), Label(look="muted")
        self.viewer.setFixedHeight(max(240, parent.window().height() - 310))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(self._frames) - 1)
        self.slider.setAccessibleName("Frame")
        self.slider.valueChanged.connect(self._show)
        self.counts: dict[str, QSpinBox] = {}
        self._form, self.other = QFormLayout(), QComboBox(placeholderText="Add a species…")
        self.other.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.other.addItems(
            sorted({*results.names} - {one.label for one in seen}, key=str.casefold)
        )
        self.other.setCurrentIndex(-1)
        self.other.activated.connect(self._add_other)
        for one in seen:
            self._add(one.label or UNKNOWN, one.animals)
        side = holding(column(self._form, self.other, Label(HOW, "small", wrap=True), STRETCH))
        side.setFixedWidth(250)
        picture = column(self.viewer, row(self._place, (self.slider, 1), *self.viewer.tools))
        body = row((picture, 1), side, spacing=16)
        super().__init__(parent, where_and_when(seen[0]) or "An event", "Save", body, width=940)
        self.accepted.connect(partial(self._give, on_counts))
        self.slider.setValue(self._frames.index(seen[0].cover))
        self._show()
        next(iter(self.counts.values())).setFocus()

    def _add(self, name: str, animals: int) -> None:
        box = self.counts[name] = QSpinBox(maximum=MOST_ANIMALS, value=animals)
        box.setAccessibleName(name)
        box.selectAll()
        self._form.addRow(box, NameLabel(name))

    def _add_other(self, place: int) -> None:
        self._add(self.other.itemText(place), 1)
        self.other.removeItem(place)
        self.other.setCurrentIndex(-1)

    def _give(self, on_counts: Callable[[dict[str, int]], object]) -> None:
        on_counts({name: box.value() for name, box in self.counts.items()})

    def _show(self) -> None:
        place = self.slider.value()
        self._place.setText(f"Frame {place + 1} of {len(self._frames)}")
        self.viewer.box = self._results.at(self._frames[place]).box
        self.viewer.show_image(self._results.source(self._frames[place]))
