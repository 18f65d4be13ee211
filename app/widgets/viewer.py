"""A close look at one picture: zoom, pan, and light for a night frame."""

import math
from collections.abc import Sequence
from functools import partial

from PIL import Image, ImageStat
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter

from handful.app.widgets.boxes import Outline, paint_box, paint_outlines
from handful.app.widgets.controls import button
from handful.app.widgets.layout import Part
from handful.app.widgets.lazy_pictures import (
    DETAIL_SIDE,
    Loader,
    as_qimage,
    preview_of,
    previews,
)
from handful.app.widgets.text import tooltip
from handful.app.widgets.zooming import Action, ZoomView, is_plain
from handful.core.common.boxes import Box
from handful.core.images.sources import Source

MID_GREY = 0.5
LEAST_GAMMA, MOST_GAMMA = 0.3, 0.7  # even a day frame has shadows to lift


def brightened(picture: QImage) -> QImage:
    """By a gamma that takes the median towards mid-grey, so that no highlight is lost."""
    size = picture.width(), picture.height()
    image = Image.frombuffer("RGB", size, bytes(picture.constBits()), "raw", "BGRX", 0, 1)
    grey = image.resize((64, 64), Image.Resampling.NEAREST).convert("L")
    median = min(max(ImageStat.Stat(grey).median[0], 1), 254) / 255
    gamma = min(max(math.log(MID_GREY) / math.log(median), LEAST_GAMMA), MOST_GAMMA)
    return as_qimage(image.point([round(255 * (level / 255) ** gamma) for level in range(256)] * 3))


class Viewer(ZoomView):
    """It reads the picture itself. Lay its `tools` out beside it."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The picture")
        self.box: Box | None = None
        self.marks: Sequence[Box] = ()  # the user's, which show in place of the box
        self.outlines: Sequence[Outline] = ()
        self.tone = "classify"
        self.brighten = button("Brighten", self._draw, icon="sun", look="flat")
        self.brighten.setCheckable(True)
        self.brighten.setToolTip(tooltip("Lighten a dark picture, on the screen only (G)"))
        self.tools: tuple[Part, ...] = (self.brighten, *self.zoom_buttons())
        self._image: str | Source | None = None
        self._version: object = None
        self._overlay: QImage | None = None
        self._drawn: tuple[int, bool] | None = None
        self._previews = previews(self)
        self._details = Loader(self, partial(preview_of, side=DETAIL_SIDE), keep=1, at_once=1)
        for signal in (self._previews.loaded, self._details.loaded, self.zoomed):
            signal.connect(self._draw)

    def show_image(self, image: str | Source | None, version: object = None) -> None:
        """The zoom stays, as it should between the frames of a burst. `fit` ends it."""
        self._image, self._version, self._overlay = image, version, None
        self._draw()

    def show_overlay(self, overlay: QImage | None) -> None:
        """In place of the picture."""
        self._overlay = overlay
        self._draw()

    def paint_over(self, painter: QPainter) -> None:
        paint_outlines(painter, self.frame, self.outlines)
        for mark in self.marks:
            paint_box(painter, self.frame, mark)
        if self.box is not None and not self.marks:
            paint_box(painter, self.frame, self.box, self.tone)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.zoom > 1:
            self.fit()
        else:
            self.zoom_by(3, event.position())

    def action_for(self, event: QKeyEvent) -> Action | None:
        keys: dict[int, Action] = {Qt.Key.Key_G: self.brighten.click, Qt.Key.Key_Z: self._close_in}
        return (keys.get(event.key()) if is_plain(event) else None) or super().action_for(event)

    def _close_in(self) -> None:
        if self.zoom > 1:
            self.fit()
        elif box := next(iter(self.marks), self.box):
            self.zoom_to(box)

    def _draw(self) -> None:
        shown, image = self._overlay, self._image
        if shown is None and image is not None:
            shown = self._previews.get(image, self._version)
            if self.zoom > 1:
                shown = self._details.get(image, self._version) or shown
        wanted = (shown.cacheKey(), self.brighten.isChecked()) if shown else None
        if wanted != self._drawn:
            self._drawn = wanted
            self.picture = (
                brightened(shown) if shown and wanted and wanted[1] else shown or QImage()
            )
        shapes = Qt.CursorShape
        self.setCursor(shapes.OpenHandCursor if self.zoom > 1 else shapes.ArrowCursor)
        self.update()
