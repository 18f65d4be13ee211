"""Showing text as text. Qt guesses at markup, and a class may be named `<b>` or `R&D`."""

import html

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from handful.app.theme import theme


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

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, area.width()
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), shown)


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
