"""Class names along a side of the heatmap."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from handful.app.theme import font, theme
from handful.app.widgets.text import paint_text

PITCH = 14  # pixels from one name to the next, at the least
LEADER = 12  # pixels between a name and the cells, for a line to its own
FEWEST_NEWEST = 5  # so that classes taught one at a time keep their names for a while


def newest_classes(sessions: Sequence[int]) -> list[int]:
    """The places of the last session's classes, or of the last few taught. None if all are one."""
    first, last = min(sessions), max(sessions)
    later = sorted((session, place) for place, session in enumerate(sessions) if session > first)
    return sorted(place for _, place in later[-max(sessions.count(last), FEWEST_NEWEST) :])


def place_names(
    count: int, newest: Sequence[int], start: float, end: float, length: float
) -> dict[int, float]:
    """Where each name goes, in pixels, when cells `start` to `end` span `length` pixels.

    The newest push one another aside rather than be left out. Others take the room that is left.
    """
    cell, room = length / (end - start), int(length // PITCH)
    in_sight = range(max(0, math.ceil(start - 0.5)), min(count, math.ceil(end - 0.5)))
    kept = np.array([place for place in newest if place in in_sight], np.int64)
    if len(kept) > room:
        kept = kept[np.linspace(len(kept) - 1, 0, room).astype(int)[::-1]]
    offsets = PITCH * np.arange(len(kept))
    wanted = (kept + 0.5 - start) * cell - offsets
    # Half-way between all pushed forwards and all pushed back.
    spots = (np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]) / 2
    spots = spots.clip(PITCH / 2, length + PITCH / 2 - PITCH * len(kept)) + offsets
    placed = dict(zip(kept.tolist(), spots.tolist(), strict=True))
    step = math.ceil(PITCH / cell)
    for place in reversed(in_sight):
        spot = (place + 0.5 - start) * cell
        if (count - 1 - place) % step == 0 and place not in placed:
            spot = min(max(spot, PITCH / 2), length - PITCH / 2)
            if all(abs(spot - taken) > PITCH - 0.5 for taken in placed.values()):
                placed[place] = spot
    return placed


class NameAxis(pg.AxisItem):  # type: ignore[misc]
    """As many class names as fit, as plain text; those along the bottom stand upright."""

    names: Sequence[str] = ()
    newest: Sequence[int] = ()

    def paint(self, painter: QPainter, *_: Any) -> None:
        area = self.mapRectFromParent(self.geometry())
        is_left = self.orientation == "left"
        start, end = sorted(self.range)
        length, room = (area.height(), area.width()) if is_left else (area.width(), area.height())
        if length < PITCH or end <= start or room < PITCH:
            return
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not is_left:
            painter.rotate(-90)
            painter.translate(-room, 0)
        for place, spot in place_names(len(self.names), self.newest, start, end, length).items():
            is_new = place in self.newest
            tone = "accent" if is_new else "muted"
            line = QRectF(0, spot - 9, room - LEADER, 18)
            right = Qt.AlignmentFlag.AlignRight
            paint_text(painter, line, self.names[place], font("small"), tone, right)
            painter.setPen(theme.colour(tone, 0.6))
            cell = (place + 0.5 - start) * length / (end - start)
            painter.drawLine(QLineF(room - LEADER + 3, spot, room - 1, cell))
        painter.restore()
