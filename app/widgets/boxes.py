"""Painting boxes on pictures."""

from collections.abc import Container, Sequence

from PySide6.QtCore import QBuffer, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImageReader, QPainter, QPen

from handful.app.theme import DARK, theme
from handful.app.widgets.painting import paint_rounded, paint_thumbnail
from handful.core.common.answers import Prediction
from handful.core.common.boxes import Box
from handful.core.common.snapshots import Snapshot

NO_FINDING = "faint"  # the tone of a box that shows only where Handful looked


def marked_classes(snapshot: Snapshot | None) -> set[str]:
    return {info.name for info in snapshot.classes if info.marked} if snapshot else set()


def box_tone(answer: Prediction, marked: Container[str]) -> str:
    """A class without marks may have no thing at all, like a good part or an empty scene."""
    if answer.label is None:
        return "warning"
    return "classify" if answer.label in marked else NO_FINDING


def placed(area: QRectF, picture: QSize, *, cropped: bool = False) -> QRectF:
    """Where a picture lies that fits in `area`, or that is `cropped` to fill it."""
    modes = Qt.AspectRatioMode
    mode = modes.KeepAspectRatioByExpanding if cropped else modes.KeepAspectRatio
    frame = QRectF(QPointF(), QSizeF(picture).scaled(area.size(), mode))
    frame.moveCenter(area.center())
    return frame


def rectangle(frame: QRectF, box: Box) -> QRectF:
    x, y, width, height = frame.x(), frame.y(), frame.width(), frame.height()
    return QRectF(
        QPointF(x + box.left * width, y + box.top * height),
        QPointF(x + box.right * width, y + box.bottom * height),
    )


def paint_box(
    painter: QPainter, frame: QRectF, box: Box, tone: str = "accent", *, dashed: bool = False
) -> None:
    """`frame` is where the whole picture lies. A light line on a dark one shows on any photo."""
    width = 1.5 if min(frame.width(), frame.height()) < 160 else 2.0
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    pens = QPen(QColor(0, 0, 0, 150), width + 2), QPen(bright(tone), width, style)
    if tone == NO_FINDING:
        pens = (
            QPen(QColor(0, 0, 0, 110), width + 1),
            QPen(bright("text"), width, Qt.PenStyle.DotLine),
        )
    for pen in pens:
        painter.setPen(pen)
        painter.drawRoundedRect(rectangle(frame, box), 2, 2)
    painter.restore()


def paint_boxed_thumbnail(
    painter: QPainter, area: QRectF, encoded: bytes, boxes: Sequence[Box], tone: str = "accent"
) -> None:
    """The whole picture with its boxes: a thumbnail of its middle could cut them off."""
    frame = placed(area, _size_of(encoded))
    paint_rounded(painter, area, theme.colour("hover"), 8)
    paint_thumbnail(painter, frame, encoded, radius=4)
    for box in boxes:
        paint_box(painter, frame, box, tone)


def _size_of(encoded: bytes) -> QSize:
    buffer = QBuffer()
    buffer.setData(encoded)
    return QImageReader(buffer).size()


def bright(tone: str) -> QColor:
    return QColor(getattr(DARK, tone))
