"""Totals as bars: a list for classes or sites, and a plot for days or hours."""

import itertools
import math
from collections.abc import Sequence
from datetime import date

import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from handful.app.theme import font, theme
from handful.app.widgets.charts import Plot
from handful.app.widgets.lists import ItemView
from handful.app.widgets.painting import paint_bar, paint_rounded
from handful.app.widgets.text import counted, paint_name, paint_text

Total = tuple[str, int]
TICKS = 5


class BarList(ItemView[Total]):
    def __init__(self, name: str) -> None:
        super().__init__(QSize(200, 28), one_column=True)
        self.setAccessibleName(name)
        self.chosen: str | None = None
        self._noun, self._most = "", 1

    def show_totals(self, totals: Sequence[Total], noun: str) -> None:
        self._noun, self._most = noun, max((count for _, count in totals), default=1) or 1
        self.set_items(sorted(totals, key=lambda one: -one[1]))

    def describe(self, item: Total) -> str:
        return f"{item[0]}\n{counted(item[1], self._noun)}. Click to count these alone."

    def paint_item(
        self, painter: QPainter, area: QRectF, item: Total, *, selected: bool, hovered: bool
    ) -> None:
        name, count = item
        if name == self.chosen or hovered:
            fill = "accent_soft" if name == self.chosen else "hover"
            paint_rounded(painter, area, theme.colour(fill), 7)
        area = area.adjusted(6, 0, -6, 0)
        words = 0.45 * area.width()
        paint_name(painter, area.adjusted(0, 0, words - area.width(), 0), name or "No site", font())
        bar = QRectF(area.left() + words + 8, area.center().y() - 4, area.width() - words - 68, 8)
        paint_bar(painter, bar, count / self._most, "accent")
        paint_text(
            painter, area, f"{count:,}", font(bold=True), "text", Qt.AlignmentFlag.AlignRight
        )


class TimeBars(Plot):
    """Of days, or of the hours of the day."""

    def __init__(self, name: str, *, hours: bool) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMouseEnabled(False, False)
        self.counts: dict[int, int] = {}  # by hour, or by a day's ordinal
        self._hours, self._noun = hours, ""
        self._bars = pg.BarGraphItem(x=[], height=[], width=0.8)
        self.addItem(self._bars)

    def show_totals(self, totals: Sequence[tuple[str | int | None, int]], noun: str) -> None:
        self._noun, self.counts = (
            noun,
            {
                when if isinstance(when, int) else date.fromisoformat(when).toordinal(): count
                for when, count in totals
                if when is not None
            },
        )
        first, last = min(self.counts, default=1), max(self.counts, default=0)
        first, last = (0, 23) if self._hours else (first, last)
        step = 6 if self._hours else max(1, math.ceil((last - first + 1) / TICKS))
        ticks = [
            (at, self._name(at))
            for at in range(first + step // 2 * (not self._hours), last + 1, step)
        ]
        most = max(self.counts.values(), default=1)
        rises = (it * 10**power for power in itertools.count() for it in (1, 2, 5))
        rise = next(it for it in rises if 5 * it >= most)
        self.getAxis("bottom").setTicks([ticks])
        self.getAxis("left").setTicks([[(at, f"{at:,}") for at in range(0, most + 1, rise)]])
        width = max(0.8, (last - first) / 250)  # a day among years must still show
        self._bars.setOpts(x=[*self.counts], height=[*self.counts.values()], width=width)
        self.setXRange(first - 1, last + 1, padding=0.03)
        self.setYRange(0, 1.08 * most, padding=0)
        self.recolour()

    def recolour(self) -> None:
        self._bars.setOpts(brush=theme.colour("accent"), pen=pg.mkPen(None))

    def hover_text(self, x: float, y: float) -> str:
        count = self.counts.get(round(x))
        return f"{self._name(round(x))}: {counted(count, self._noun)}" if count else ""

    def _name(self, at: int) -> str:
        return f"{at:02}:00" if self._hours else date.fromordinal(at).isoformat()
