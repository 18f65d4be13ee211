"""A pyqtgraph plot in the theme's colours, and saving a chart."""

from collections.abc import Callable, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPen, QRegion
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from handful.app.controller import Controller
from handful.app.theme import DARK, font, theme
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import Card
from handful.app.widgets.text import Label
from handful.core.common.files import written_whole
from handful.core.jobs import Job
from handful.core.outputs.tables import Rows, save_csv

Table = tuple[Sequence[str], Rows]  # the header comes first

PNG_SCALE = 2


def diverging_colours() -> Any:
    """Blue through the surface's own tone to orange, safe for red-green colour blindness."""
    if theme.colours is DARK:
        stops = ["#9fd0ff", "#2f6fc0", "#20232d", "#b4502a", "#ffd9a0"]
    else:
        stops = ["#173f85", "#6ea3dc", "#f7f7f9", "#f0975a", "#8f1d1d"]
    return pg.ColorMap(None, stops)


class HoverCard(Card):
    """Plain text beside the pointer, under `parts`."""

    def __init__(self, chart: QWidget, *parts: QWidget) -> None:
        label = Label()
        super().__init__(*parts, label, spacing=4, margins=(10, 7, 10, 7))
        self.label, self._chart = label, chart
        self.setParent(chart)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def show_at(self, text: str, pointer: QPoint) -> None:
        self.label.setText(text)
        self.setVisible(bool(text))
        self.resize(self.sizeHint())
        spare = self._chart.size() - self.size()
        x = pointer.x() + 16
        x = x if x <= spare.width() else pointer.x() - 12 - self.width()
        self.move(max(0, x), max(0, min(pointer.y() + 12, spare.height())))


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """Override `recolour` to follow the theme and `hover_text` to explain a point."""

    def __init__(self, **options: Any) -> None:
        super().__init__(enableMenu=False, **options)
        self.hideButtons()
        self.setAcceptDrops(False)  # drops belong to the window
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # pyqtgraph would swallow Tab
        self.setMinimumSize(160, 120)
        self.hover = HoverCard(self)
        self._colour_frame()
        theme.changed.connect(self._follow_theme)

    def recolour(self) -> None:
        """Called when the theme changes."""

    def pen(self, colour: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
        """pyqtgraph counts a line's width in device pixels, which is too thin on a dense screen."""
        return pg.mkPen(colour, width=width * self.devicePixelRatioF(), style=style)

    def hover_text(self, x: float, y: float) -> str:
        """Plain text about this point of the data, or nothing."""
        return ""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        position = event.position().toPoint()
        box, in_scene = self.getViewBox(), self.mapToScene(position)
        point: QPointF = box.mapSceneToView(in_scene)
        inside = box.sceneBoundingRect().contains(in_scene)
        self.hover.show_at(self.hover_text(point.x(), point.y()) if inside else "", position)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hide_hover()

    def hide_hover(self) -> None:
        self.hover.hide()

    def _follow_theme(self) -> None:
        self._colour_frame()
        self.recolour()

    def _colour_frame(self) -> None:
        self.setBackground(theme.colour("surface"))
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.colour("border"))
            axis.setTextPen(theme.colour("muted"))
            axis.setTickFont(font("small"))


def chart_saver(
    controller: Controller,
    chart: QWidget,
    name: str,
    table: Callable[[], Table],
    in_full: Callable[[], QWidget] | None = None,
) -> QPushButton:
    """A button that saves `chart` as PNG, or its `table` as CSV. Rows are read off this thread.

    `in_full` makes a widget to be saved in the chart's place.
    """

    def save_picture() -> None:
        if path := dialogs.choose_destination(chart, "Save the chart", f"{name}.png"):
            drawn = in_full() if in_full else chart
            image = QImage(drawn.size() * PNG_SCALE, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(PNG_SCALE)
            image.fill(theme.colour("surface"))
            drawn.render(image, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)

            def write(job: Job) -> None:
                with written_whole(path) as scratch:
                    scratch.touch()  # unlike Qt, this says why a folder refuses
                    if not image.save(str(scratch), "PNG"):  # type: ignore[call-overload]
                        raise OSError("the picture was cut short")

            controller.run_briefly("", write, on_done=lambda _: controller.notify(f"Saved {path}."))

    def save_table() -> None:
        if path := dialogs.choose_destination(chart, "Save the figures", f"{name}.csv"):
            header, rows = table()
            controller.run_briefly(
                "",
                lambda job: save_csv(path, header, rows),
                on_done=lambda _: controller.notify(f"Saved {path}."),
            )

    saver = button("Save", icon="save")
    menu = QMenu(saver)
    menu.addAction("Picture (PNG)…", save_picture)
    menu.addAction("Figures (CSV)…", save_table)
    saver.setMenu(menu)
    return saver
