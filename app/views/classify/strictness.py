"""The one slider that sets how readily the answer is "unknown"."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QSlider, QWidget

from handful.app.widgets.layout import column, row
from handful.app.widgets.text import Label, percent
from handful.core.common.snapshots import Snapshot, TradeOff

POSITIONS = 20
SETTLE_MILLISECONDS = 250


WORDS = ("Say “unknown”", "Never", "Readily"), ("Count a thing", "If it may be one", "If sure")


def effect(trade_off: TradeOff | None, *, objects: bool = False) -> str:
    if objects:
        advice = "Move it left if things are missed, and right if too many are counted."
        if trade_off is None or trade_off.known_kept is None:
            return advice
        return f"{advice} Here it finds about {percent(trade_off.known_kept)} of them."
    if trade_off is None or trade_off.known_kept is None:
        return "Its effect shows here once the classes have more examples."
    kept = f"Of things that it knows, {percent(trade_off.known_kept)} get an answer."
    if trade_off.unseen_refused is None:
        return kept
    refused = percent(trade_off.unseen_refused)
    return f"{kept} Of new things that look much like them, {refused} are called unknown."


class StrictnessSlider(QWidget):
    chosen = Signal(float)

    def __init__(self) -> None:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(POSITIONS)
        slider.setPageStep(2)
        slider.setProperty("tone", "classify")
        label = Label(look="small", wrap=True)
        label.setAlignment(Qt.AlignmentFlag.AlignTop)
        label.setFixedSize(330, 3 * label.fontMetrics().height())
        title, lax, strict = self._words = (
            Label(look="strong"),
            Label(look="small"),
            Label(look="small"),
        )
        super().__init__()
        self.setLayout(
            column(title, row(lax, (slider, 1), strict), label, spacing=4, margins=(12, 6, 12, 0))
        )
        self.setFocusProxy(slider)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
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
