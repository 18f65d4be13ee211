"""A card for each classified image, with its top matches."""

from dataclasses import dataclass
from pathlib import PurePath

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from handful.app.icons import paint_icon
from handful.app.theme import font, theme
from handful.app.widgets.lists import ItemView
from handful.app.widgets.painting import paint_match, paint_rounded, paint_thumbnail
from handful.app.widgets.text import paint_text, percent
from handful.core.common.answers import Prediction
from handful.core.images.sources import Source

MATCHES_SHOWN = 3
CARD = QSize(380, 162)


@dataclass(eq=False, slots=True)
class Answer:
    source: Source
    prediction: Prediction  # replaced when the project changes


def verdict(prediction: Prediction) -> str:
    return "Unreadable" if prediction.error else prediction.label or "Unknown"


def _excuse(prediction: Prediction) -> str:
    """An unknown picture gets no percentage: the best of a bad lot can still score 100%."""
    return prediction.error or f"It fits none of the classes.\nThe nearest is “{prediction.best}”."


class AnswerGrid(ItemView[Answer]):
    def __init__(self) -> None:
        super().__init__(CARD)
        self.setAccessibleName("Answers")

    def describe(self, item: Answer) -> str:
        prediction = item.prediction
        matches = [f"{match.name}: {percent(match.confidence, 1)}" for match in prediction.matches]
        details = matches if prediction.label else [_excuse(prediction)]
        return "\n".join([verdict(prediction), prediction.path, *details])

    def paint_item(
        self, painter: QPainter, area: QRectF, item: Answer, *, selected: bool, hovered: bool
    ) -> None:
        prediction = item.prediction
        card = area.adjusted(0, 0, -10, -10)
        paint_rounded(
            painter, card, theme.colour("surface"), 12, "classify" if selected else "border"
        )
        side = card.height() - 20
        picture = QRectF(card.left() + 10, card.top() + 10, side, side)
        paint_thumbnail(painter, picture, prediction.thumbnail, icon="warning")
        line = QRectF(picture.right() + 14, card.top() + 8, card.width() - side - 38, 24)
        tone = "danger" if prediction.error else "text" if prediction.label else "warning"
        title = QRectF(line)
        if tone == "warning":
            paint_icon(painter, QRectF(line.left(), line.top() + 3, 18, 18), "unknown", tone)
            title.adjust(23, 0, 0, 0)
        paint_text(painter, title, verdict(prediction), font("heading", bold=True), tone)
        name = PurePath(prediction.path).name
        paint_text(painter, line.translated(0, 19), name, font("small"), "muted")
        if not prediction.label:
            painter.setPen(theme.colour("text"))
            room = QRectF(line.left(), line.top() + 48, line.width(), side - 46)
            painter.drawText(room, Qt.TextFlag.TextWordWrap, _excuse(prediction))
            return
        for rank, match in enumerate(prediction.matches[:MATCHES_SHOWN]):
            spot = QRectF(line.left(), line.top() + 46 + 30 * rank, line.width(), 28)
            paint_match(
                painter, spot, match.name, match.confidence, "muted" if rank else "classify"
            )
