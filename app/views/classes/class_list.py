"""A row for each class: thumbnail, name, examples, session and accuracy."""

import zlib
from collections.abc import Container

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from handful.app.theme import font, theme
from handful.app.views.charts.figures import accuracy_in_short, class_accuracy, session_name
from handful.app.widgets.lists import ItemView
from handful.app.widgets.painting import paint_highlight, paint_rounded, paint_thumbnail
from handful.app.widgets.text import counted, paint_name, paint_text
from handful.core.common.snapshots import ClassInfo
from handful.core.common.verdicts import FAIL, PASS

ROW_HEIGHT = 52
WEAK_ACCURACY = 0.6


def paint_class_picture(painter: QPainter, area: QRectF, info: ClassInfo) -> None:
    """Its thumbnail, or else its initial: on a dashed outline if its name is all it has."""
    if info.thumbnail is not None:
        paint_thumbnail(painter, area, info.thumbnail)
        return
    series = theme.colours.series
    colour = QColor(series[zlib.crc32(info.name.encode()) % len(series)])
    wash = QColor(colour)
    wash.setAlphaF(0.16)
    if info.examples:
        paint_rounded(painter, area, wash, 8)
    else:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, 1, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
    painter.setPen(colour)
    painter.setFont(font("heading", bold=True))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, info.name[:1].upper())


class ClassList(ItemView[ClassInfo]):
    def __init__(self) -> None:
        super().__init__(QSize(200, ROW_HEIGHT), one_column=True)
        self.setAccessibleName("Classes")
        self.finds_objects = False

    def select_classes(self, ids: Container[int]) -> None:
        selection, rows = QItemSelection(), self.model()
        for place, info in enumerate(self.items):
            if info.id in ids:
                selection.select(rows.index(place, 0), rows.index(place, 0))
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().select(selection, flags.ClearAndSelect)
        if not selection.isEmpty():
            self.selectionModel().setCurrentIndex(selection.first().topLeft(), flags.NoUpdate)

    def describe(self, item: ClassInfo) -> str:
        figure = class_accuracy(item, objects=self.finds_objects)
        lines = item.name, item.description, " · ".join(self._facts(item)), figure
        return "\n".join(filter(None, lines))

    def paint_item(
        self, painter: QPainter, area: QRectF, item: ClassInfo, *, selected: bool, hovered: bool
    ) -> None:
        paint_highlight(painter, area, selected=selected, hovered=hovered)
        paint_class_picture(painter, QRectF(area.left() + 6, area.top() + 6, 40, 40), item)
        line = QRectF(area.left() + 56, area.top() + 29, area.width() - 62, 18)
        paint_name(painter, line.adjusted(0, -28, 0, -18), item.name, font(), low=True)
        figure, weak = class_figure(item)
        face, tone = font("small", bold=item.accuracy is not None), "warning" if weak else "muted"
        paint_text(painter, line, figure, face, tone, Qt.AlignmentFlag.AlignRight)
        line.setWidth(line.width() - QFontMetrics(face).horizontalAdvance(figure) - 6)
        facts, width_of = self._facts(item), QFontMetrics(font("small")).horizontalAdvance
        while len(facts) > 1 and width_of(" · ".join(facts)) >= int(line.width()):
            facts.pop()
        paint_text(painter, line, " · ".join(facts), font("small"), "muted")

    def _facts(self, info: ClassInfo) -> list[str]:
        """The least needed last."""
        amount = counted(info.examples, "example") if info.examples else "No pictures"
        if self.finds_objects and info.marks:
            amount = counted(info.marks, "box")
        verdict = {PASS: "Passes", FAIL: "Fails"}.get(info.verdict or "")
        return [amount, *filter(None, [verdict, info.code]), session_name(info.session)]


def class_figure(info: ClassInfo) -> tuple[str, bool]:
    """The accuracy or what stands in its place, and whether that calls for the user's care."""
    if info.accuracy is not None:
        return accuracy_in_short(info.accuracy), info.accuracy.value < WEAK_ACCURACY
    if info.examples > 1 and info.scenes == 1:
        return "one scene", True
    return accuracy_in_short(None) if info.examples else "", False
