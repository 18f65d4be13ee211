"""The one slider that sets how readily the answer is "unknown"."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QSlider

from handful.app.widgets.layout import Card, row
from handful.app.widgets.text import Label, percent, tooltip
from handful.core.common.snapshots import Snapshot, TradeOff

POSITIONS = 20
SETTLE_MILLISECONDS = 250


WORDS = ("Say “unknown”", "Never", "Readily"), ("Count a box", "If it may be", "If sure")
MEANINGS = (
    "Measured on this project's own pictures. Known ones belong to a class that it "
    "has. An untaught look-alike is one of them with its own class taken away: the "
    "hardest kind to refuse. Unrelated pictures are refused more easily.",
    "How likely a box must be to count. Move it left if things are missed, and right if too many "
    "are counted. Measured on complete pictures, each left out of the teaching.",
)


def effect(trade_off: TradeOff | None, *, objects: bool = False) -> str:
    if trade_off is None or trade_off.known_kept is None:
        needed = "two pictures are complete" if objects else "the classes have more examples"
        return f"Its effect shows here once {needed}."
    if objects:
        return f"Finds {percent(trade_off.known_kept)} of the objects in left-out pictures"
    kept = f"Answers {percent(trade_off.known_kept)} of known pictures"
    if trade_off.unseen_refused is None:
        return kept
    return f"{kept}, refuses {percent(trade_off.unseen_refused)} of untaught look-alikes"


class StrictnessSlider(Card):
    chosen = Signal(float)

    def __init__(self) -> None:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(POSITIONS)
        slider.setPageStep(2)
        slider.setProperty("tone", "classify")
        slider.setFixedWidth(110)
        label = Label(look="small", wrap=True)
        label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        title, lax, strict = self._words = (
            Label(look="strong"),
            Label(look="small"),
            Label(look="small"),
        )
        super().__init__(row(title, 6, lax, slider, strict, (label, 1)), margins=(14, 9, 14, 9))
        self.slider, self.effect, self._objects = slider, label, False
        self._trade_offs: tuple[TradeOff, ...] = ()
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._choose)
        slider.valueChanged.connect(self._moved)
        slider.sliderReleased.connect(self._settle.start)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._trade_offs, self._objects = snapshot.trade_offs, snapshot.look == "objects"
        for label, text in zip(self._words, WORDS[self._objects], strict=True):
            label.setText(text)
        self.effect.setToolTip(tooltip(MEANINGS[self._objects]))
        self.slider.setAccessibleName(
            "How likely a box must be to count"
            if self._objects
            else "How readily to answer unknown"
        )
        if not (self.slider.isSliderDown() or self._settle.isActive()):
            self.slider.setValue(round(snapshot.strictness * POSITIONS))
            self._settle.stop()
        self._show_effect()

    def _moved(self) -> None:
        self._show_effect()
        self._settle.start()

    def _choose(self) -> None:
        if not self.slider.isSliderDown():
            self.chosen.emit(self.slider.value() / POSITIONS)

    def _show_effect(self) -> None:
        value = self.slider.value() / POSITIONS
        nearest = min(self._trade_offs, key=lambda one: abs(one.strictness - value), default=None)
        self.effect.setText(effect(nearest, objects=self._objects))
