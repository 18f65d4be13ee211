"""The frames that wait to be taught, and how many different views they hold."""

import time
from dataclasses import dataclass, field

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QProgressBar

from handful.app.widgets.controls import button, icon_button
from handful.app.widgets.layout import STRETCH, Card, row
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.text import Label, counted, set_tone
from handful.core.images.prints import Print, print_of
from handful.core.images.scenes import BURST_SECONDS, are_copies
from handful.core.images.sources import Source

ENOUGH_VIEWS = 5
NEXT_VIEW = (
    "Hold the thing as it will usually be seen.",
    "Now turn it to show another side.",
    "Now bring it closer, or take it further away.",
    "Now put it against another background.",
    "Now change the light, or take another one of its kind.",
)
SAME_VIEW = "That view is here already, so it counts once. Move the thing, then capture."
ENOUGH = "That is enough to teach. More views still help."


@dataclass(frozen=True, eq=False)
class Capture:
    source: Source
    print: Print
    seconds: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, source: Source) -> "Capture":
        assert source.content is not None
        return cls(source, print_of(source.content))

    def repeats(self, earlier: "list[Capture]") -> bool:
        """By the accuracy figure's rule: it is of one burst with the last, or looks like any."""
        if not earlier:
            return False
        timely = self.seconds - earlier[-1].seconds <= BURST_SECONDS
        return timely or any(are_copies(one.print, self.print) for one in earlier)


class Captures(Card):
    teach_requested = Signal(list)

    def __init__(self) -> None:
        self.grid: ThumbnailGrid[Capture] = ThumbnailGrid(self._tile, 84, 0, removable=True)
        self.grid.setAccessibleName("Captured")
        self.count, self.advice = Label(look="small"), Label(look="muted", wrap=True)
        self._bar = QProgressBar(maximum=ENOUGH_VIEWS)
        self._discard_button = icon_button("trash", "Discard the selected, or all", self._discard)
        self.teach_button = button("Teach…", self._teach, icon="teach")
        top = row(self.count, STRETCH, self._discard_button)
        super().__init__(top, self._bar, self.advice, (self.grid, 1), self.teach_button)
        self._repeats: set[Capture] = set()
        self.verb = "Teach"  # what is done with them next
        self.grid.cross_clicked.connect(lambda one: self._drop({one}))
        delete = QShortcut("Delete", self.grid, context=Qt.ShortcutContext.WidgetShortcut)
        delete.activated.connect(self._discard)
        self._show([])

    def views(self) -> int:
        return len(self.grid.items) - len(self._repeats)

    def add(self, capture: Capture) -> None:
        if capture.repeats(self.grid.items):
            self._repeats.add(capture)
        self._show([*self.grid.items, capture])
        self.grid.scrollToBottom()

    def name_button(self) -> None:
        pictures = f" {counted(len(self.grid.items), 'picture')}" if self.grid.items else ""
        self.teach_button.setText(f"{self.verb}{pictures}…")

    def _tile(self, capture: Capture) -> Tile:
        if capture in self._repeats:
            return Tile(capture.source.content, tone="warning", badge="warning", tip=SAME_VIEW)
        return Tile(capture.source.content, tip=capture.source.path)

    def _show(self, captures: list[Capture]) -> None:
        self.grid.set_items(captures)
        views, repeated = self.views(), bool(captures) and captures[-1] in self._repeats
        self.count.setText(f"Captured: {counted(views, 'different view')}")
        self._bar.setValue(min(views, ENOUGH_VIEWS))
        advice = NEXT_VIEW[views] if views < ENOUGH_VIEWS else ENOUGH
        self.advice.setText(SAME_VIEW if repeated else advice)
        set_tone(self.advice, "warning" if repeated else "")
        self.name_button()
        for control in (self.teach_button, self._discard_button):
            control.setEnabled(bool(captures))

    def _drop(self, unwanted: set[Capture]) -> None:
        kept = [one for one in self.grid.items if one not in unwanted]
        self._repeats = {
            one
            for place, one in enumerate(kept)
            if one in self._repeats and one.repeats(kept[:place])
        }
        self._show(kept)

    def _discard(self) -> None:
        self._drop(set(self.grid.selected_items() or self.grid.items))

    def _teach(self) -> None:
        captures = self.grid.items
        self._drop(set(captures))
        self.teach_requested.emit([one.source for one in captures])
