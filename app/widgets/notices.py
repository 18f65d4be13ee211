"""Telling the user something in place: a banner, or what an empty view is waiting for."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from handful.app.widgets.controls import Glyph, button, icon_button
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import Label, no_mnemonic, set_tone

Offer = tuple[str, Callable[[], object]]  # a button's text, and what it does

_ICONS = {"good": "done", "warning": "warning", "danger": "warning"}


class Banner(QFrame):
    """Hidden until it has something to say."""

    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("look", "banner")
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.offer_button = button("", self._take_offer)
        self._glyph = Glyph("info")
        self._offer: Offer | None = None
        close = icon_button("close", "Dismiss", self._dismiss)
        parts = self._glyph, (self.label, 1), self.offer_button, close
        self.setLayout(row(*parts, spacing=10, margins=(14, 8, 8, 8)))
        self.hide()

    def say(self, text: str, tone: str = "accent", offer: Offer | None = None) -> None:
        self.label.setText(text)
        self._glyph.icon, self._glyph.tone = _ICONS.get(tone, "info"), tone
        self._offer = offer
        self.offer_button.setText(no_mnemonic(offer[0]) if offer else "")
        self.offer_button.setVisible(offer is not None)
        set_tone(self, tone)
        self.show()
        self.update()

    def _take_offer(self) -> None:
        self.hide()
        if self._offer is not None:
            self._offer[1]()

    def _dismiss(self) -> None:
        self.hide()
        self.dismissed.emit()


class EmptyState(QWidget):
    def __init__(
        self, icon: str, title: str, text: str, *buttons: QWidget, tone: str = "accent"
    ) -> None:
        super().__init__()
        self.title = Label(title, "heading", wrap=True)
        self.text = Label(text, "muted", wrap=True)
        self.text.setMaximumWidth(480)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            column(
                STRETCH,
                row(STRETCH, Glyph(icon, tone, 52, badge=True), STRETCH),
                4,
                self.title,
                row(STRETCH, (self.text, 100), STRETCH, spacing=0),
                6,
                row(STRETCH, *buttons, STRETCH),
                STRETCH,
                spacing=6,
                margins=16,
            )
        )
