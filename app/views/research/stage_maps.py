"""The heatmap of prototypes after each training stage, side by side."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from handful.app.views.charts.heatmap_chart import ColourBar
from handful.app.views.charts.heatmap_plot import HeatmapPlot
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import ElidedLabel, Label
from handful.core.common.snapshots import Heatmap, Stage
from handful.core.research.benchmark.report import StageHeatmap

GAP, CAPTION_HEIGHT = 14, 40


class StageMap(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.title, self.overlap = ElidedLabel(look="strong"), ElidedLabel(look="small")
        for label in (self.title, self.overlap):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.plot = HeatmapPlot(whole=True)
        self.setLayout(column(self.title, self.overlap, (self.plot, 1), spacing=0))

    def show_stage(self, stage: StageHeatmap) -> None:
        self.title.setText(stage.title)
        self.overlap.setText(f"Mean |cosine| {stage.overlap:.3f}")
        classes = stage.names, tuple(min(it, 1) for it in stage.sessions), stage.cosines
        self.plot.show_heatmap(Heatmap(Stage.PROJECTION, 0, *classes, (), None, None, None))


class StageMaps(QWidget):
    """They zoom and scroll together."""

    def __init__(self) -> None:
        super().__init__()
        self.maps: list[StageMap] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(GAP)
        self._hint = Label("Double-click a map to see the classes’ names, and back.", "small")
        bar = column(CAPTION_HEIGHT, (ColourBar(), 100), STRETCH)
        self.setLayout(column((row((self._grid, 1), bar), 1), self._hint))

    def show_stages(self, stages: Sequence[StageHeatmap]) -> None:
        while len(self.maps) > len(stages):
            self.maps.pop().deleteLater()
        while len(self.maps) < len(stages):
            self.maps.append(added := StageMap(self))
            added.plot.moved.connect(partial(self._follow, added.plot))
        for stage_map, stage in zip(self.maps, stages, strict=True):
            stage_map.show_stage(stage)
        self._place()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _follow(self, moved: HeatmapPlot) -> None:
        self._hint.setVisible(moved.scrolls or not moved.grid.left)
        for stage_map in self.maps:
            stage_map.plot.follow(moved)

    def _place(self) -> None:
        def side_with(columns: int) -> int:
            down = self.height() // math.ceil(len(self.maps) / columns) - CAPTION_HEIGHT
            return min(self.width() // columns, down)

        columns = max(range(1, len(self.maps) + 1), key=side_with, default=1)
        for place, stage_map in enumerate(self.maps):
            self._grid.removeWidget(stage_map)
            self._grid.addWidget(stage_map, *divmod(place, columns))
        for place in range(self._grid.columnCount()):
            self._grid.setColumnStretch(place, place < columns)
