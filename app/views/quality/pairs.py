"""Pairs of classes that look alike: a list of them, and one pair with its pictures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from handful.app.controller import Controller
from handful.app.theme import font
from handful.app.views.charts.figures import likeness, signed
from handful.app.views.classes.merging import offer_merge
from handful.app.views.classes.strips import ClassStrip, load_strips
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, row
from handful.app.widgets.lists import ItemView
from handful.app.widgets.painting import paint_highlight
from handful.app.widgets.text import Label, paint_name, paint_text
from handful.core.common.snapshots import ClassInfo

if TYPE_CHECKING:
    from handful.app.worker import Task


class Pair(NamedTuple):
    first: str
    second: str
    likeness: float


class PairList(ItemView[Pair]):
    def __init__(self) -> None:
        super().__init__(QSize(200, 46), one_column=True)
        self.setAccessibleName("Most alike")

    def describe(self, item: Pair) -> str:
        return f"{item.first}\n{item.second}\n{likeness(item.likeness)}"

    def paint_item(
        self, painter: QPainter, area: QRectF, item: Pair, *, selected: bool, hovered: bool
    ) -> None:
        paint_highlight(painter, area, selected=selected, hovered=hovered)
        line = QRectF(area.left() + 6, area.top() + 5, area.width() - 56, 18)
        paint_name(painter, line, item.first, font("small"))
        paint_name(painter, line.translated(0, 17), item.second, font("small"))
        figure, right = area.adjusted(0, 0, -6, 0), Qt.AlignmentFlag.AlignRight
        paint_text(painter, figure, signed(item.likeness), font(bold=True), "text", right)


class PairCard(Card):
    """Both classes' pictures, one above the other."""

    def __init__(self, controller: Controller) -> None:
        self.strips = ClassStrip(), ClassStrip()
        self.likeness = Label(look="strong")
        self.merge_button = button("Merge…", self._merge, icon="merge")
        foot = row(self.likeness, STRETCH, self.merge_button, margins=(0, 2, 0, 0))
        super().__init__(*self.strips, foot, spacing=6, margins=12)
        self._controller = controller
        self._loading: Task | None = None

    def show_pair(self, classes: Sequence[ClassInfo], cosine: float) -> None:
        self.likeness.setText(likeness(cosine))
        if self._loading is not None:
            self._loading.abandon()
        self._loading = load_strips(self._controller, self.strips, classes)

    def _merge(self) -> None:
        offer_merge(self, self._controller, [one.info.name for one in self.strips if one.info])
