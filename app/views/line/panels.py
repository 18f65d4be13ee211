"""The painted parts of the operator's screen. Their sizes follow the screen's."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from handful.app.icons import paint_icon
from handful.app.theme import font, theme
from handful.app.widgets.answer_parts import Picture
from handful.app.widgets.boxes import paint_box, placed
from handful.app.widgets.painting import paint_rounded
from handful.app.widgets.text import paint_text
from handful.app.widgets.verdicts import LOOKS
from handful.core.common.boxes import Box
from handful.core.common.verdicts import VERDICTS, Totals

if TYPE_CHECKING:
    from handful.core.common.arrays import Floats

CENTRE = Qt.AlignmentFlag.AlignHCenter
HEAT_OPACITY = 0.6  # at most: the flaw must show through


def _fitting(text: str, area: QRectF) -> QFont:
    """The largest bold letters in which a text fits."""
    result = font(bold=True)
    result.setPixelSize(100)
    width = QFontMetricsF(result).horizontalAdvance(text) or 1
    result.setPixelSize(max(int(min(0.75 * area.height(), 94 * area.width() / width)), 8))
    return result


def _band(area: QRectF, start: float, end: float) -> QRectF:
    margin, height = 0.05 * area.width(), area.height()
    return area.adjusted(margin, start * height, -margin, (end - 1) * height)


def heat_image(heat: "Floats") -> QImage:
    """From clear through yellow to red."""
    full = np.ones_like(heat)
    channels = full, 0.9 * (1 - heat), 0 * full, HEAT_OPACITY * np.minimum(2 * heat, 1)
    pixels = (255 * np.stack(channels, axis=2)).astype(np.uint8).tobytes()
    rows, columns = heat.shape
    return QImage(pixels, columns, rows, 4 * columns, QImage.Format.Format_RGBA8888).copy()


class HeatPicture(Picture):
    def __init__(self) -> None:
        super().__init__()
        self.heat: QImage | None = None
        self.region: Box | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.image is None:
            return
        frame = placed(QRectF(self.rect()), self.image.size())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if self.heat is not None:
                painter.drawImage(frame, self.heat)
            if self.region is not None:
                paint_box(painter, frame, self.region, "muted", dashed=True)


class Sign(QWidget):
    """A verdict as a colour, a shape and a word."""

    def __init__(self) -> None:
        super().__init__()
        self.word = self.detail = self._tone = self._icon = ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_verdict(self, verdict: str, detail: str) -> None:
        self.say(verdict.upper(), detail, *LOOKS[verdict])

    def say(self, word: str, detail: str, tone: str = "muted", icon: str = "eye") -> None:
        self.word, self.detail, self._tone, self._icon = word, detail, tone, icon
        self.setAccessibleName(f"{word}. {detail}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        fill, ink = ("hover", "muted") if self._tone == "muted" else (self._tone, "on_accent")
        shape, word, words = _band(area, 0.05, 0.4), _band(area, 0.4, 0.72), _band(area, 0.72, 0.98)
        spot = QRectF(0, 0, shape.height(), shape.height())
        spot.moveCenter(shape.center())
        letters = font(bold=True)
        letters.setPixelSize(int(words.height() / (2.9 if len(self.detail) < 36 else 5.5)) + 1)
        with QPainter(self) as painter:
            paint_rounded(painter, area, theme.colour(fill), 16)
            paint_icon(painter, spot, self._icon, ink)
            paint_text(painter, word, self.word, _fitting(self.word, word), ink, CENTRE)
            painter.setFont(letters)
            painter.drawText(words, CENTRE | Qt.TextFlag.TextWordWrap, self.detail)


class Counters(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts = (0, 0, 0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_totals(self, totals: Totals) -> None:
        self.counts = totals.passed, totals.checked, totals.failed
        self.setAccessibleName(", ".join(map("{} {}".format, self.counts, VERDICTS)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        gap, longest = 10, f"{max(self.counts):,}"
        width = (self.width() + gap) / len(VERDICTS)
        with QPainter(self) as painter:
            for place, (verdict, count) in enumerate(zip(VERDICTS, self.counts, strict=True)):
                area, (tone, _) = (
                    QRectF(place * width, 0, width - gap, self.height()),
                    LOOKS[verdict],
                )
                paint_rounded(painter, area, theme.colour(f"{tone}_soft"), 12)
                number, name = _band(area, 0.08, 0.66), _band(area, 0.64, 0.9)
                paint_text(painter, number, f"{count:,}", _fitting(longest, number), tone, CENTRE)
                paint_text(painter, name, verdict.title(), _fitting("Check", name), "text", CENTRE)
