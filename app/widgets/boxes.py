"""Painting boxes on pictures."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImageReader, QPainter, QPen

from handful.app.theme import DARK, theme
from handful.app.widgets.painting import paint_rounded, paint_thumbnail
from handful.app.widgets.verdicts import LOOKS
from handful.core.common.answers import Prediction, Region
from handful.core.common.boxes import Box
from handful.core.common.snapshots import Snapshot

NO_FINDING = "faint"  # the tone of a box that shows only where Handful looked
NO_CLASS = "#ffffff"
CROWD = 300  # boxes; past this they get thin lines, which hide less and are quicker to draw
_COLOURS = ("#38e0c4", "#ffd23f", "#ff6fb5", "#62b0ff", "#ff8a3d", "#b7f03c", "#b79bff", "#ff5c5c")


class Outline(NamedTuple):
    """Boxes that are drawn alike."""

    colour: str
    boxes: Sequence[Box]
    dashed: bool = False


def class_colours(snapshot: Snapshot | None, others: Iterable[str] = ()) -> dict[str, str]:
    """By name. A class keeps its colour as more are taught; `others` are not taught yet."""
    names = dict.fromkeys(
        [*(info.name for info in (snapshot.classes if snapshot else ())), *others]
    )
    return {name: _colour(place) for place, name in enumerate(names)}


def _colour(place: int) -> str:
    if place < len(_COLOURS):
        return _COLOURS[place]
    return QColor.fromHsvF(place * 0.618 % 1, 0.35 + 0.3 * (place % 3), 1).name()


def outlines_of(regions: Iterable[Region], colours: Mapping[str, str]) -> list[Outline]:
    """An object of no known class is white, and dashed."""
    boxes = defaultdict[str | None, list[Box]](list)
    for one in regions:
        boxes[one.label].append(one.box)
    return [Outline(colours.get(it or "", NO_CLASS), own, not it) for it, own in boxes.items()]


def paint_outlines(painter: QPainter, frame: QRectF, outlines: Sequence[Outline]) -> None:
    view = QRectF(painter.viewport())
    each = [
        [it for box in one.boxes if view.intersects(it := rectangle(frame, box))]
        for one in outlines
    ]
    thin = sum(map(len, each)) > CROWD or max(frame.width(), frame.height()) < 200
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for one, areas in zip(outlines, each, strict=True):
        style = Qt.PenStyle.DashLine if one.dashed else Qt.PenStyle.SolidLine
        pens = QPen(QColor(0, 0, 0, 140), 4), QPen(QColor(one.colour), 1 if thin else 2, style)
        for pen in pens[thin:] if areas else ():
            painter.setPen(pen)
            painter.drawRects(areas)
    painter.restore()


def marked_classes(snapshot: Snapshot | None) -> set[str]:
    return {info.name for info in snapshot.classes if info.marked} if snapshot else set()


def box_tone(answer: Prediction, marked: Container[str]) -> str:
    """A class without marks may have no thing at all, like a good part or an empty scene."""
    if answer.verdict:
        return LOOKS[answer.verdict][0]
    if answer.label is None:
        return "warning"
    return "classify" if answer.label in marked or answer.sighted else NO_FINDING


def placed(area: QRectF, picture: QSize, *, cropped: bool = False) -> QRectF:
    """Where a picture lies that fits in `area`, or that is `cropped` to fill it."""
    modes = Qt.AspectRatioMode
    mode = modes.KeepAspectRatioByExpanding if cropped else modes.KeepAspectRatio
    frame = QRectF(QPointF(), QSizeF(picture).scaled(area.size(), mode))
    frame.moveCenter(area.center())
    return frame


def rectangle(frame: QRectF, box: Box) -> QRectF:
    (left, top, right, bottom), width, height = box, frame.width(), frame.height()
    x, y = frame.x() + left * width, frame.y() + top * height
    return QRectF(x, y, (right - left) * width, (bottom - top) * height)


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
    painter: QPainter,
    area: QRectF,
    encoded: bytes,
    boxes: Sequence[Box],
    tone: str = "accent",
    outlines: Sequence[Outline] = (),
) -> None:
    """The whole picture with its boxes: a thumbnail of its middle could cut them off."""
    frame = placed(area, _size_of(encoded))
    paint_rounded(painter, area, theme.colour("hover"), 8)
    paint_thumbnail(painter, frame, encoded, radius=4)
    for box in boxes:
        paint_box(painter, frame, box, tone)
    paint_outlines(painter, frame, outlines)


def _size_of(encoded: bytes) -> QSize:
    buffer = QBuffer()
    buffer.setData(encoded)
    return QImageReader(buffer).size()


def bright(tone: str) -> QColor:
    return QColor(getattr(DARK, tone))
