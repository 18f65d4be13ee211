"""The invitation to drop images. The window takes the drop itself, anywhere on the page."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from handful.app.theme import theme
from handful.app.widgets import dialogs
from handful.app.widgets.controls import Glyph, button
from handful.app.widgets.layout import column, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import Label


def paint_dashed(painter: QPainter, area: QRectF, tone: str, fill: float) -> None:
    pen = QPen(theme.colour(tone, 0.6), 1.5)
    pen.setDashPattern([4, 3])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    painter.setBrush(theme.colour(tone, fill))
    painter.drawRoundedRect(area.adjusted(1, 1, -1, -1), 12, 12)


class DropZone(QWidget):
    chosen = Signal(list)  # paths from the file dialogs

    def __init__(
        self,
        icon: str,
        title: str,
        text: str,
        *,
        tone: str = "accent",
        compact: bool = False,
        folders_only: bool = False,
    ) -> None:
        super().__init__()
        self._tone = tone
        buttons = [button("Choose folder…", self._choose_folder, icon="folder")]
        if not folders_only:
            buttons.insert(0, button("Choose images…", self._choose_images, icon="image"))
        if compact:
            words = column(Label(title, "heading"), Label(text, "muted", wrap=True), spacing=0)
            words.setAlignment(Qt.AlignmentFlag.AlignVCenter)
            glyph = Glyph(icon, tone, 44, badge=True)
            self.setLayout(row(glyph, 4, (words, 1), *buttons, margins=14))
        else:
            self.setLayout(column(EmptyState(icon, title, text, *buttons, tone=tone)))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_dashed(painter, QRectF(self.rect()), self._tone, 0.04)

    def _choose_images(self) -> None:
        if paths := dialogs.choose_images(self):
            self.chosen.emit(paths)

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self):
            self.chosen.emit([folder])
