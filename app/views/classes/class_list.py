"""A row for each class: thumbnail, name, examples, session and accuracy."""

import zlib

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from handful.app.theme import font, theme
from handful.app.views.charts.figures import accuracy_in_full, accuracy_in_short, session_name
from handful.app.widgets.lists import ItemView
from handful.app.widgets.painting import paint_highlight, paint_rounded, paint_thumbnail
from handful.app.widgets.text import counted, paint_text
from handful.core.common.snapshots import ClassInfo

ROW_HEIGHT = 52
WEAK_ACCURACY = 0.6


def paint_class_picture(painter: QPainter, area: QRectF, info: ClassInfo) -> None:
    """Its thumbnail; or its initial, as a base model carries no pictures."""
    if info.thumbnail is not None:
        paint_thumbnail(painter, area, info.thumbnail)
        return
    series = theme.colours.series
    colour = QColor(series[zlib.crc32(info.name.encode()) % len(series)])
    wash = QColor(colour)
    wash.setAlphaF(0.16)
    paint_rounded(painter, area, wash, 8)
    painter.setPen(colour)
    painter.setFont(font("heading", bold=True))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, info.name[:1].upper())


class ClassList(ItemView[ClassInfo]):
    def __init__(self) -> None:
        super().__init__(QSize(200, ROW_HEIGHT), one_column=True)
        self.setAccessibleName("Classes")

    def describe(self, item: ClassInfo) -> str:
        return f"{item.name}\n{_facts(item)}\nAccuracy: {accuracy_in_full(item.accuracy)}"

    def paint_item(
        self, painter: QPainter, area: QRectF, item: ClassInfo, *, selected: bool, hovered: bool
    ) -> None:
        paint_highlight(painter, area, selected=selected, hovered=hovered)
        paint_class_picture(painter, QRectF(area.left() + 6, area.top() + 6, 40, 40), item)
        line = QRectF(area.left() + 56, area.top() + 7, area.width() - 62, 20)
        paint_text(painter, line, item.name, font())
        line.translate(0, 19)
        paint_text(painter, line.adjusted(0, 0, -42, 0), _facts(item), font("small"), "muted")
        weak = item.accuracy is not None and item.accuracy.value < WEAK_ACCURACY
        paint_text(
            painter,
            line,
            accuracy_in_short(item.accuracy),
            font("small", bold=True),
            "warning" if weak else "muted",
            Qt.AlignmentFlag.AlignRight,
        )


def _facts(info: ClassInfo) -> str:
    return f"{counted(info.examples, 'example')} · {session_name(info.session)}"
