"""Precision and recall, a row for each class."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QBoxLayout, QListView

from handful.app.theme import font, theme
from handful.app.widgets.layout import row
from handful.app.widgets.lists import SCROLL_BAR_ROOM, ItemView
from handful.app.widgets.painting import paint_rounded
from handful.app.widgets.text import Label, counted, paint_name, paint_text, percent, tooltip
from handful.core.common.results import ClassScore

_COLUMN = 54
_MEANINGS = {
    "Right": "Precision. Of the pictures answered as this class, the share that truly are",
    "Found": "Recall. Of this class's pictures, the share answered as it",
    "Tested": "How many of the scored pictures are of this class",
}


class ScoreList(ItemView[ClassScore]):
    def __init__(self) -> None:
        super().__init__(QSize(240, 27), one_column=True)
        self.setSelectionMode(QListView.SelectionMode.SingleSelection)

    def heading(self) -> QBoxLayout:
        labels = [Label(title, "small") for title in _MEANINGS]
        for label in labels:
            label.setMinimumWidth(_COLUMN)
            label.setAlignment(Qt.AlignmentFlag.AlignRight)
            label.setToolTip(tooltip(_MEANINGS[label.text()]))
        margins = (8, 4, SCROLL_BAR_ROOM + 6, 0)
        return row((Label("Class, weakest first", "small"), 1), *labels, spacing=0, margins=margins)

    def describe(self, item: ClassScore) -> str:
        shares = f"{percent(item.recall)} found; {percent(item.precision)} of its answers right"
        return f"{item.name}\n{counted(item.images, 'picture')}, {shares}"

    def paint_item(
        self, painter: QPainter, area: QRectF, item: ClassScore, *, selected: bool, hovered: bool
    ) -> None:
        if selected or hovered:
            paint_rounded(painter, area, theme.colour("accent_soft" if selected else "hover"), 7)
        paint_name(painter, area.adjusted(8, 0, -3 * _COLUMN + 12, 0), item.name, font("small"))
        figures = f"{item.images:,}", percent(item.recall), percent(item.precision)
        for place, figure in enumerate(figures):
            cell = area.adjusted(0, 0, -6 - place * _COLUMN, 0)
            tone = "text" if place else "muted"
            paint_text(painter, cell, figure, font("small"), tone, Qt.AlignmentFlag.AlignRight)
