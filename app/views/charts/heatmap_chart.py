"""The heatmap with its colour bar and, where it scrolls, a small map of the whole."""

from bisect import bisect_left

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QFontMetrics,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from handful.app.theme import font, theme
from handful.app.views.charts.figures import DEFINITIONS
from handful.app.views.charts.heatmap_layout import PITCH
from handful.app.views.charts.heatmap_plot import HeatmapPlot, shaded
from handful.app.widgets.charts import Table, diverging_colours
from handful.app.widgets.text import paint_text, tooltip
from handful.core.actions.heatmaps import narrowed
from handful.core.common.snapshots import Heatmap

SCALE = ("1 alike", "0", "−1")
GAP = 12
SMALL_MAP = 112
MOST_SAVED_WITH_NAMES = 200


def heatmap_table(heatmap: Heatmap) -> Table:
    rows = (
        [name, *cosines.astype(float).round(4).tolist()]
        for name, cosines in zip(heatmap.names, heatmap.cosines, strict=True)
    )
    return ["class", *heatmap.names], rows


class ColourBar(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setFixedWidth(19 + max(map(QFontMetrics(font("small")).horizontalAdvance, SCALE)))
        self.setMaximumHeight(220)
        self.setToolTip(tooltip(DEFINITIONS["cosine"]))

    def paintEvent(self, event: QPaintEvent) -> None:
        bar = QRectF(1, 24, 10, self.height() - 32)
        with QPainter(self) as painter:
            paint_text(painter, QRectF(0, 0, self.width(), 16), "Cosine", font("small", bold=True))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("border"))
            painter.setBrush(diverging_colours().getGradient(bar.bottomLeft(), bar.topLeft()))
            painter.drawRoundedRect(bar, 4, 4)
            for step, text in enumerate(SCALE):
                line = QRectF(17, bar.top() - 8 + step * bar.height() / 2, self.width() - 17, 16)
                paint_text(painter, line, text, font("small"), "muted")


class SmallMap(QWidget):
    """Every class, with a frame around those in sight. A click or a drag moves it."""

    def __init__(self, plot: HeatmapPlot, parent: QWidget) -> None:
        super().__init__(parent)
        self._plot = plot
        self._drawn: tuple[object, object, QImage] | None = None
        self.setFixedSize(SMALL_MAP, SMALL_MAP)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(tooltip("All the classes. Drag the frame to see others."))

    def paintEvent(self, event: QPaintEvent) -> None:
        plot, drawn = self._plot, self._drawn
        if plot.heatmap is None:
            return
        if drawn is None or drawn[0] is not plot.heatmap or drawn[1] is not theme.colours:
            image = shaded(plot.heatmap.cosines, SMALL_MAP * self.devicePixelRatioF())
            drawn = self._drawn = plot.heatmap, theme.colours, image
        in_sight = *plot.first[::-1], plot.grid.columns, plot.grid.rows
        frame = QRectF(*(cells * SMALL_MAP / plot.count for cells in in_sight))
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), drawn[2])
            painter.setPen(QPen(theme.colour("text"), 2))
            painter.drawRect(frame.adjusted(1, 1, -1, -1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._plot.centre_on(QPointF(event.position()) * self._plot.count / SMALL_MAP)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)


class HeatmapChart(QWidget):
    """Places its parts itself, so that the colour bar stays beside the cells."""

    def __init__(self) -> None:
        super().__init__()
        self.plot = HeatmapPlot()
        self.plot.setParent(self)
        self.bar, self.small_map = ColourBar(self), SmallMap(self.plot, self)
        self.small_map.hide()
        self.plot.moved.connect(self._place_sides)
        self.plot.zoomed.connect(self._place_plot)

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 100)

    def show_heatmap(self, heatmap: Heatmap) -> None:
        self.plot.show_heatmap(heatmap)
        self._place_plot()

    def in_full(self) -> "HeatmapChart":
        """A copy that is large enough to name every row and column, for saving."""
        heatmap, chart = self.plot.heatmap, HeatmapChart()
        assert heatmap is not None
        names = max(map(QFontMetrics(font("small")).horizontalAdvance, heatmap.names))
        side = max(min(self.plot.count, MOST_SAVED_WITH_NAMES) * PITCH, 440) + min(names, 600) + 40
        chart.resize(side + GAP + self.bar.width(), side)
        chart.plot.whole = True
        chart.show_heatmap(heatmap)
        return chart

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_plot()

    def _place_plot(self) -> None:
        self.plot.fill(self.width() - GAP - self.bar.width(), self.height())
        if self.plot.scrolls:
            self.plot.fill(self.width() - GAP - SMALL_MAP, self.height())

    def _place_sides(self) -> None:
        cells, scrolls = self.plot.cells.toRect(), self.plot.scrolls
        left, top = cells.right() + GAP, cells.top() + (SMALL_MAP + GAP) * scrolls
        self.small_map.move(left, cells.top())
        self.small_map.setVisible(scrolls)
        self.small_map.update()
        self.bar.setGeometry(left, top, self.bar.width(), max(cells.bottom() - top, 80))


class BriefHeatmap(HeatmapChart):
    """Never scrolls: of many classes it shows the newest and their rivals, as many as fit."""

    fitted = Signal()
    _every: Heatmap | None = None

    def show_heatmap(self, heatmap: Heatmap) -> None:
        self._every = heatmap
        self._place_plot()

    def _place_plot(self) -> None:
        plot, every = self.plot, self._every
        plot.fill(self.width() - GAP - self.bar.width(), self.height())
        if every is None:
            return

        def is_crowded_by(most: int) -> bool:
            plot.show_heatmap(narrowed(every, most))
            return plot.scrolls or plot.grid.cell < PITCH

        plot.show_heatmap(every)
        if plot.scrolls:
            sizes = range(3, min(plot.count, self.height() // PITCH + 1))
            plot.show_heatmap(narrowed(every, 2 + bisect_left(sizes, True, key=is_crowded_by)))
        self.fitted.emit()
