"""Small painted widgets that the review, evaluate and camera pages share."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from handful.app.theme import theme
from handful.app.widgets.painting import paint_match, paint_rounded, paint_thumbnail
from handful.app.widgets.text import counted
from handful.core.common.answers import Match
from handful.core.common.results import Skipped
from handful.core.review.results import MATCHES


def left_out(skipped: Sequence[Skipped]) -> str:
    named = " ".join(f"{Path(one.path).name}: {one.reason}" for one in skipped[:3])
    return f"Left out {counted(len(skipped), 'image')}. {named}{' …' if skipped[3:] else ''}"


class Picture(QWidget):
    """A whole picture, as large as fits."""

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(120, 90)

    def set_image(self, image: QImage | None) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            if self.image is None:
                paint_thumbnail(painter, area, None)
                return
            paint_rounded(painter, area, theme.colour("hover"), 8)
            fitted = QRectF(self.image.rect())
            fitted.setSize(fitted.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
            fitted.moveCenter(area.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(fitted, self.image)


class MatchBars(QWidget):
    """The top matches. `numbered` shows the keys that choose them."""

    def __init__(self, *, numbered: bool = False) -> None:
        super().__init__()
        self.matches: Sequence[Match] = ()
        self._numbered, self._known = numbered, False
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(200, 28 * MATCHES)

    def set_matches(self, matches: Sequence[Match], known: bool = False) -> None:
        self.matches, self._known = matches[:MATCHES], known
        self.setAccessibleName(", ".join(f"{m.name} {m.confidence:.0%}" for m in self.matches))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for place, match in enumerate(self.matches):
                name = f"{place + 1}   {match.name}" if self._numbered else match.name
                tone = "classify" if self._known and place == 0 else "muted"
                area = QRectF(0, 28 * place, self.width(), 26)
                paint_match(painter, area, name, match.confidence, tone)
