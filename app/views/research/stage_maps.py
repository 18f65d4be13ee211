"""The heatmap of prototypes after each training stage, side by side."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from handful.app.views.charts.heatmap_plot import ColourBar, HeatmapPlot
from handful.app.widgets.layout import column
from handful.app.widgets.text import ElidedLabel
from handful.core.common.snapshots import Heatmap, Stage
from handful.core.research.benchmark.report import StageHeatmap

GAP, CAPTION_HEIGHT = 14, 40


class StageMap(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.title, self.overlap = ElidedLabel(look="strong"), ElidedLabel(look="small")
        self.plot = HeatmapPlot(name_room=(0, 0))
        self.setLayout(column(self.title, self.overlap, 4, (self.plot, 1), spacing=0))

    def show_stage(self, stage: StageHeatmap) -> None:
        self.title.setText(stage.title)
        self.overlap.setText(f"Mean |cosine| {stage.overlap:.3f}")
        # At this size a line for every session would hide the cells, so only the base has one.
        classes = stage.names, tuple(min(it, 1) for it in stage.sessions), stage.cosines
        self.plot.show_heatmap(Heatmap(Stage.PROJECTION, 0, *classes, (), None, None, None))


class StageMaps(QWidget):
    """Places the maps itself, since no layout keeps them square."""

    def __init__(self) -> None:
        super().__init__()
        self.maps: list[StageMap] = []
        self._bar = ColourBar()
        self._bar.setParent(self)
        self._stages: Sequence[StageHeatmap] = ()

    def show_stages(self, stages: Sequence[StageHeatmap]) -> None:
        self._stages = stages
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _draw(self) -> None:
        stages = self._stages
        if len(self.maps) < len(stages):  # one in each turn of the event loop, as a plot is slow
            self.maps.append(StageMap(self))
            QTimer.singleShot(0, self, self._draw)
        for place, stage_map in enumerate(self.maps):
            stage_map.setVisible(place < len(stages))
            if place < len(stages):
                stage_map.show_stage(stages[place])
        self._place()

    def _place(self) -> None:
        room, count = self.width() - self._bar.width(), max(1, len(self._stages))

        def side_with(columns: int) -> int:
            rows = math.ceil(count / columns)
            return min(room // columns, self.height() // rows - CAPTION_HEIGHT) - GAP

        columns = max(range(1, count + 1), key=side_with)
        side = side_with(columns)
        across, down = side + GAP, side + CAPTION_HEIGHT + GAP
        left = (room - columns * across) // 2
        top = (self.height() - math.ceil(count / columns) * down) // 2
        for place, stage_map in enumerate(self.maps):
            row, position = divmod(place, columns)
            stage_map.setGeometry(left + position * across, top + row * down, side, down - GAP)
        self._bar.setGeometry(left + columns * across, top + CAPTION_HEIGHT, 0, side)
