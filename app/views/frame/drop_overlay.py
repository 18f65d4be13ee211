"""Shown during a drag, so that it is plain what letting go will do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from handful.app.icons import paint_icon
from handful.app.theme import font, theme
from handful.app.widgets.drop_zone import paint_dashed
from handful.app.widgets.painting import paint_rounded
from handful.app.widgets.text import paint_text
from handful.core.images.sources import ImageLike


@dataclass(frozen=True)
class DropTarget:
    area: QRect  # in the window's coordinates
    hint: str
    icon: str
    tone: str
    take: Callable[[list[ImageLike]], object]


class DropOverlay(QWidget):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.targets: Sequence[DropTarget] = ()
        self.aimed_at: DropTarget | None = None
        self.hide()

    def offer(self, targets: Sequence[DropTarget], pointer: QPoint) -> None:
        """The pointer aims at the target that it is over, or else at the first."""
        self.targets = targets
        self.aimed_at = next((one for one in targets if one.area.contains(pointer)), targets[0])
        self.setGeometry(self.window().rect())
        self.raise_()
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for target in self.targets:
                self._paint_target(painter, target, aimed=target is self.aimed_at)

    def _paint_target(self, painter: QPainter, target: DropTarget, aimed: bool) -> None:
        tone = target.tone if aimed else "muted"
        area = QRectF(target.area)
        centred = Qt.AlignmentFlag.AlignHCenter
        roomy = area.height() > 120
        if roomy:
            painter.fillRect(area, theme.colour("window"))
            area.adjust(10, 10, -10, -10)
        else:
            paint_rounded(painter, area, theme.colour("surface"), 12)
        paint_dashed(painter, area, tone, 0.14 if aimed else 0.03)
        if roomy:
            middle = area.center()
            paint_icon(painter, QRectF(middle.x() - 32, middle.y() - 64, 64, 64), target.icon, tone)
            area = QRectF(area.left(), middle.y() + 8, area.width(), 44)
        size = "title" if roomy else None
        paint_text(
            painter, area.adjusted(8, 0, -8, 0), target.hint, font(size, bold=True), tone, centred
        )
