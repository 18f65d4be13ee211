"""The heatmap of prototypes after each training stage, side by side."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from handful.app.views.charts.heatmap_plot import ColourBar, HeatmapPlot, room_for
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import ElidedLabel
from handful.core.common.snapshots import Heatmap, Stage
from handful.core.research.benchmark.report import StageHeatmap

GAP, CAPTION_HEIGHT = 14, 40
MOST_NAME_ROOM, NAMES_SHARE = 190, 0.3
LEAST_SIDE_WITH_NAMES_BELOW = 250  # a map is symmetric, so a small one does with those on its left


class StageMap(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.title, self.overlap = ElidedLabel(look="strong"), ElidedLabel(look="small")
        self.plot = HeatmapPlot(name_room=(0, 0))
        self._caption = column(self.title, self.overlap, spacing=0)
        self.setLayout(
            column(self._caption, STRETCH, row(self.plot, STRETCH, spacing=0), spacing=0)
        )

    def set_room(self, side: int, left: int, below: int) -> None:
        self.plot.setFixedSize(left + side, side + below)
        self._caption.setContentsMargins(left, 0, 0, 0)
        self.plot.set_name_room(left, below)

    def show_stage(self, stage: StageHeatmap) -> None:
        self.title.setText(stage.title)
        self.overlap.setText(f"Mean |cosine| {stage.overlap:.3f}")
        # At this size a line for every session would hide the cells, so only the base has one.
        classes = stage.names, tuple(min(it, 1) for it in stage.sessions), stage.cosines
        self.plot.show_heatmap(Heatmap(Stage.PROJECTION, 0, *classes, (), None, None, None))
        for side in ("left", "bottom"):
            self.plot.getAxis(side).newest = ()  # they would crowd out every name of the base


class StageMaps(QWidget):
    """Places the maps itself, since no layout keeps them square.

    They zoom together, so the names on the left and at the bottom serve them all.
    """

    def __init__(self) -> None:
        super().__init__()
        self.maps: list[StageMap] = []
        self._bar = ColourBar()
        self._bar.setParent(self)
        self._zooming = False
        self._stages: Sequence[StageHeatmap] = ()

    def show_stages(self, stages: Sequence[StageHeatmap]) -> None:
        self._stages = stages
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _draw(self) -> None:
        stages = self._stages
        if len(self.maps) < len(stages):  # one in each turn of the event loop, as a plot is slow
            self.maps.append(added := StageMap(self))
            added.plot.getViewBox().sigRangeChanged.connect(self._zoom_all)
            QTimer.singleShot(0, self, self._draw)
        for place, stage_map in enumerate(self.maps):
            stage_map.setVisible(place < len(stages))
            if place < len(stages):
                stage_map.show_stage(stages[place])
        self._place()

    def _zoom_all(self, moved: Any, ranges: list[list[float]]) -> None:
        for box in (stage_map.plot.getViewBox() for stage_map in self.maps):
            if box is not moved and not self._zooming:
                self._zooming = True
                box.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
                self._zooming = False

    def _place(self) -> None:
        if not self._stages:
            return
        room, count = self.width() - self._bar.width(), len(self._stages)
        names = min(room_for(self._stages[0].names), MOST_NAME_ROOM, int(room * NAMES_SHARE))

        def side_with(columns: int, below: int) -> int:
            down = (self.height() - below) // math.ceil(count / columns) - CAPTION_HEIGHT
            return max(1, min((room - names) // columns, down) - GAP)

        for below in (names, 0):
            columns = max(range(1, count + 1), key=partial(side_with, below=below))
            if (side := side_with(columns, below)) >= LEAST_SIDE_WITH_NAMES_BELOW:
                break
        rows = math.ceil(count / columns)
        titles = max(it.title.sizeHint().width() for it in self.maps)
        across = min(max(side, titles) + GAP, (room - names) // columns)
        down = side + CAPTION_HEIGHT + GAP
        left = names + (room - names - columns * across) // 2
        top = (self.height() - below - rows * down) // 2
        for place, stage_map in enumerate(self.maps):
            line, position = divmod(place, columns)
            before, under = names * (position == 0), below * (line == rows - 1)
            stage_map.set_room(side, before, under)
            x, y = left + position * across - before, top + line * down
            stage_map.setGeometry(x, y, before + across - GAP, down - GAP + under)
        right = left + (columns - 1) * across + side
        self._bar.setGeometry(right + GAP, top + CAPTION_HEIGHT, 0, side)
