"""Showing text as text. Qt guesses at markup, and a class may be named `<b>` or `R&D`."""

import html

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolTip, QWidget

from handful.app.theme import theme

LEAST_POINTS = 7.5
_WRAPS = int(Qt.TextFlag.TextWordWrap), int(Qt.TextFlag.TextWrapAnywhere)


class Label(QLabel):
    """`look` is "display", "title", "heading", "strong", "muted" or "small"."""

    def __init__(
        self, text: str = "", look: str = "", *, tone: str = "", wrap: bool = False
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        self.setProperty("look", look)
        self.setProperty("tone", tone)


class ElidedLabel(Label):
    """One line that gives way, ending in an ellipsis, rather than widen its layout."""

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QHelpEvent)
            and not self.toolTip()
            and self.sizeHint().width() > self.width()
        ):
            QToolTip.showText(event.globalPos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, area.width()
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), shown)


class NameLabel(ElidedLabel):
    """Two lines high, in which a long name wraps and shrinks."""

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), 2 * self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            tone = self.property("tone") or "text"
            paint_name(painter, QRectF(self.contentsRect()), self.text(), self.font(), tone)


def set_tone(widget: QWidget, tone: str) -> None:
    widget.setProperty("tone", tone)
    widget.style().polish(widget)


def tooltip(text: str) -> str:
    """Every tooltip goes through this: it wraps, and markup stays as typed."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def no_mnemonic(text: str) -> str:
    """For the text of a button, tab or menu entry, where `&` would mark a shortcut."""
    return text.replace("&", "&&")


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def chance(share: float) -> str:
    """A slim chance is not none, and a class that was ruled out gets no figure."""
    return "<1%" if 0 < share < 0.01 else percent(share or None)


def paint_text(
    painter: QPainter,
    area: QRectF,
    text: str,
    font: QFont,
    tone: str = "text",
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> None:
    """One line, centred vertically. The middle is elided: similar names differ at their ends."""
    painter.setFont(font)
    painter.setPen(theme.colour(tone))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(area.width()))
    painter.drawText(area, align | Qt.AlignmentFlag.AlignVCenter, shown)


def fitted(text: str, font: QFont, room: QSize) -> tuple[str, QFont, int]:
    """The text, font and flags with which a name fits. Cutting it is the last resort."""
    if QFontMetrics(font).horizontalAdvance(text) <= room.width():
        return text, font, 0
    smaller = QFont(font)
    for wrap in _WRAPS:
        points = max(font.pointSizeF(), LEAST_POINTS)
        while points >= LEAST_POINTS:
            smaller.setPointSizeF(points)
            needed = QFontMetrics(smaller).boundingRect(QRect(0, 0, room.width(), 0), wrap, text)
            if needed.width() <= room.width() and needed.height() <= room.height():
                return text, smaller, wrap
            points -= 0.5
    metrics = QFontMetrics(smaller)
    lines = max(1, room.height() // metrics.height())
    width = lines * room.width() - (lines - 1) * metrics.height()  # a line's end is not filled
    return metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, width), smaller, _WRAPS[-1]


def paint_name(
    painter: QPainter,
    area: QRectF,
    text: str,
    font: QFont,
    tone: str = "text",
    *,
    low: bool = False,
) -> None:
    """Whole, on as many lines as `area` holds. They are centred in it, or `low`."""
    shown, font, wrap = fitted(text, font, area.size().toSize())
    painter.setFont(font)
    painter.setPen(theme.colour(tone))
    align = Qt.AlignmentFlag.AlignBottom if low else Qt.AlignmentFlag.AlignVCenter
    painter.drawText(area, int(align) | wrap, shown)
