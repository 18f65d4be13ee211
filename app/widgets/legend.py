"""Classes with their colours and their counts."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from handful.app.theme import font
from handful.app.widgets.boxes import NO_CLASS
from handful.app.widgets.lists import ItemView
from handful.app.widgets.painting import paint_highlight, paint_rounded
from handful.app.widgets.text import counted, paint_name, paint_text
from handful.core.common.answers import Region

LINE = 28
NOT_COUNTED = "Unknown, not counted"


class Entry(NamedTuple):
    name: str
    colour: str
    number: int
    more: int = 0  # that are only proposed
    key: str = ""  # that chooses it


def entries_of(
    counts: Mapping[str, int], colours: Mapping[str, str], found: Iterable[Region] = ()
) -> list[Entry]:
    entries = [Entry(name, colours.get(name, NO_CLASS), count) for name, count in counts.items()]
    unknown = sum(one.label is None for one in found)
    return entries + [Entry(NOT_COUNTED, NO_CLASS, unknown)] * bool(unknown)


def objects_in_words(counts: Mapping[str, int]) -> str:
    return counted(sum(counts.values()), "object") if counts else "Nothing found"


def paint_entry(painter: QPainter, area: QRectF, entry: Entry) -> None:
    swatch = QRectF(area.left(), area.center().y() - 8, 16, 16)
    paint_rounded(painter, swatch, QColor(entry.colour), 4, "border")
    painter.setFont(font("small"))
    painter.setPen(QColor("black"))
    painter.drawText(swatch, Qt.AlignmentFlag.AlignCenter, entry.key)
    line = area.adjusted(24, 0, 0, 0)
    for text, face, tone in (
        (f" +{entry.more:,}" if entry.more else "", font("small"), "muted"),
        (f"  {entry.number:,}", font(bold=True), "text" if entry.number else "muted"),
    ):
        paint_text(painter, line, text, face, tone, Qt.AlignmentFlag.AlignRight)
        line.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(text), 0)
    paint_name(painter, line, entry.name, font())


class Legend(ItemView[Entry]):
    def __init__(self, name: str) -> None:
        super().__init__(QSize(120, LINE), one_column=True)
        self.setAccessibleName(name)
        self.setSelectionMode(Legend.SelectionMode.NoSelection)
        self.setMinimumHeight(LINE)
        self.chosen: str | None = None

    def sizeHint(self) -> QSize:
        return QSize(120, 3 * LINE)

    def describe(self, item: Entry) -> str:
        return f"{item.name}: {item.number:,}" + f", and {item.more:,} proposed" * bool(item.more)

    def paint_item(
        self, painter: QPainter, area: QRectF, item: Entry, *, selected: bool, hovered: bool
    ) -> None:
        paint_highlight(painter, area, selected=item.name == self.chosen, hovered=hovered)
        paint_entry(painter, area.adjusted(7, 0, -7, 0), item)
