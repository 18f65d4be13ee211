"""Small painted widgets that the review, evaluate and camera pages share."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from handful.app.theme import font, theme
from handful.app.widgets.boxes import Outline, paint_box, paint_outlines, placed
from handful.app.widgets.painting import paint_match, paint_rounded, paint_thumbnail
from handful.app.widgets.text import chance, counted, paint_text, tooltip
from handful.core.common.answers import Match
from handful.core.common.boxes import Box
from handful.core.common.results import Skipped

MATCHES = 3
_LINE, _WIDEST = 36, 280


def top_matches(matches: Sequence[Match]) -> tuple[Match, ...]:
    """Classes that were ruled out come in no order, and are no runners-up."""
    return tuple(match for match in matches[:MATCHES] if match.confidence > 0)


def keyed_matches(matches: Sequence[Match]) -> tuple[Match, ...]:
    """Those that a number key chooses. Of very few classes, every one keeps its key."""
    return tuple(matches) if len(matches) <= MATCHES else top_matches(matches)


def left_out(skipped: Sequence[Skipped]) -> str:
    named = " ".join(f"{Path(one.path).name}: {one.reason}" for one in skipped[:3])
    return f"Left out {counted(len(skipped), 'image')}. {named}{' …' if skipped[3:] else ''}"


class Picture(QWidget):
    """A whole picture, as large as fits."""

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.box: Box | None = None
        self.outlines: Sequence[Outline] = ()  # of its objects
        self.tone = ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(120, 90)

    def set_image(
        self, image: QImage | None, box: Box | None = None, tone: str = "classify"
    ) -> None:
        self.image, self.box, self.tone = image, box, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            if self.image is None:
                paint_thumbnail(painter, area, None)
                return
            paint_rounded(painter, area, theme.colour("hover"), 8)
            fitted = placed(area, self.image.size())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(fitted, self.image)
            paint_outlines(painter, fitted, self.outlines)
            if self.box is not None:
                paint_box(painter, fitted, self.box, self.tone)


class MatchBars(QWidget):
    """The top matches. If `numbered`, a click or the key shown chooses one."""

    chosen = Signal(int)

    def __init__(self, *, numbered: bool = False, across: bool = False) -> None:
        super().__init__()
        self.matches: Sequence[Match] = ()
        self._numbered, self._across, self._known = numbered, across, False
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        if numbered:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setToolTip(tooltip("Click a match, or press its number, to teach it as that"))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._numbered and event.button() == Qt.MouseButton.LeftButton:
            for place in range(len(self.matches)):
                if self._area(place).contains(event.position()):
                    self.chosen.emit(place)
                    return

    def sizeHint(self) -> QSize:
        return QSize(200, _LINE * (1 if self._across else MATCHES))

    def _area(self, place: int) -> QRectF:
        if self._across:
            width = min(self.width() / MATCHES, _WIDEST)
            return QRectF(width * place, 0, width - 16, _LINE)
        return QRectF(0, _LINE * place, self.width(), _LINE)

    def set_matches(self, matches: Sequence[Match], known: bool = False) -> None:
        shown = keyed_matches if self._numbered else top_matches
        self.matches, self._known = shown(matches), known
        self.setAccessibleName(", ".join(f"{m.name} {chance(m.confidence)}" for m in self.matches))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for place, match in enumerate(self.matches):
                tone = "classify" if self._known and place == 0 else "muted"
                area = self._area(place)
                if self._numbered:
                    key, middle = (
                        QRectF(area.left(), area.top() + 12, 18, 20),
                        Qt.AlignmentFlag.AlignHCenter,
                    )
                    paint_rounded(painter, key, theme.colour("hover"), 4, "border")
                    paint_text(painter, key, str(place + 1), font("small"), "muted", middle)
                    area.adjust(25, 0, 0, 0)
                paint_match(painter, area, match.name, match.confidence, tone)
