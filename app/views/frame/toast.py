"""A message that floats over the foot of the page. Good news fades; the rest waits to be read."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from handful.app.widgets.notices import Banner, Offer

FADE_MILLISECONDS = 6000
WIDEST = 760
MARGIN = 20
FOOT = 76  # a page's last row of controls stays clear


class Toast(Banner):
    def __init__(self, over: QWidget) -> None:
        super().__init__()
        self.setParent(over)
        self.setProperty("floating", True)
        self._over = over
        self._fade = QTimer(self, singleShot=True, interval=FADE_MILLISECONDS)
        self._fade.timeout.connect(self.hide)
        over.installEventFilter(self)

    def say(self, text: str, tone: str = "accent", offer: Offer | None = None) -> None:
        super().say(text, tone, offer)
        self._place()
        self.raise_()
        if tone == "good":
            self._fade.start()
        else:
            self._fade.stop()

    def drop_good_news(self) -> None:
        """After another change, its Undo would take back the wrong thing."""
        if self._fade.isActive():
            self.hide()

    def drop_bad_news(self) -> None:
        if self.property("tone") in ("warning", "danger"):
            self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        trimmings = self.sizeHint().width() - self.label.sizeHint().width()
        on_one_line = self.fontMetrics().horizontalAdvance(self.label.text()) + trimmings + 8
        width = min(on_one_line, WIDEST, self._over.width() - 2 * MARGIN)
        height = self.heightForWidth(width)
        left = (self._over.width() - width) // 2
        self.setGeometry(left, self._over.height() - height - FOOT, width, height)
