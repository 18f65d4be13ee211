"""How one image of the review is drawn: as a tile, or as a card with its top matches."""

from collections.abc import Container, Mapping

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from handful.app.icons import paint_icon
from handful.app.theme import font, theme
from handful.app.widgets.answer_parts import top_matches
from handful.app.widgets.boxes import NO_FINDING, box_tone, outlines_of, paint_boxed_thumbnail
from handful.app.widgets.legend import entries_of, objects_in_words, paint_entry
from handful.app.widgets.lists import Tile
from handful.app.widgets.painting import paint_match, paint_rounded, paint_thumbnail
from handful.app.widgets.text import chance, paint_name, paint_text, percent
from handful.app.widgets.verdicts import LOOKS, in_words
from handful.core.common.boxes import WHOLE_PICTURE
from handful.core.common.verdicts import PASS, finding
from handful.core.review.matching import file_name
from handful.core.review.results import Result

CARD = QSize(420, 172)
CARD_LINES = 4  # of counts
ONLY_LOOKED = "The dotted box is only where Handful looked."

_LOOKS = {  # tone, badge, and the words for who had the say
    "predicted": ("classify", "", ""),
    "decided": ("good", "check", "Your decision"),
    "accepted": ("good", "accept", "Accepted"),
    "saving": ("good", "check", "Saving…"),
    "unknown": ("warning", "unknown", ""),
    "unreadable": ("danger", "warning", ""),
    "missing": ("danger", "warning", ""),
    "ignored": ("muted", "ignore", ""),
    "empty": ("muted", "", ""),
    "waiting": ("muted", "", ""),
}


def _verdict_of(result: Result) -> str | None:
    """An inspection's, until the user has had their say."""
    return result.verdict if result.status in ("predicted", "unknown") else None


def _look_of(result: Result) -> tuple[str, str, str]:
    return (*LOOKS[found], "") if (found := _verdict_of(result)) else _LOOKS[result.status]


def tone_of(result: Result) -> str:
    return _look_of(result)[0]


def is_counted(result: Result) -> bool:
    return result.found is not None and result.status not in ("ignored", "missing")


def verdict(result: Result) -> str:
    if is_counted(result):
        return objects_in_words(result.counts)
    if result.status == "unknown" and result.best is None:
        return "No class yet"
    if found := _verdict_of(result):
        return in_words(found, result.label)
    return result.label or result.status.capitalize()


def excuse(result: Result) -> str:
    """Why there is no label. An unknown gets no percentage: the best of a bad lot can be 100%."""
    if result.status == "missing":
        return "The file is no longer there."
    if result.status == "ignored":
        return "It is left out of exports."
    if result.status == "empty":
        return "Nothing came into the camera's view."
    if is_counted(result):
        return ""
    if result.status == "unknown" and result.verdict:
        return "If it is good, teach it as good.\nIf not, press B to name what is boxed."
    if result.status == "unknown" and result.box is not None:
        return (
            f"It differs from “{result.best}”, the nearest class.\nPress B to name what is boxed."
        )
    if result.status == "unknown" and result.best is not None:
        return f"It fits none of the classes.\nThe nearest is “{result.best}”."
    return result.error or ""


def description(result: Result, marked: Container[str]) -> str:
    matches = [f"{match.name}: {chance(match.confidence)}" for match in top_matches(result.matches)]
    details = matches if result.label else [excuse(result)]
    details += [
        f"{one.name}: {one.number:,}"
        for one in entries_of(result.counts, {}, result.found or ())[:20]
    ]
    if result.box and box_tone(result, marked) == NO_FINDING:
        details.append(ONLY_LOOKED)
    taken = result.captured and f"Taken {result.captured[:19].replace('T', ' ')}"
    lines = verdict(result), result.code, _LOOKS[result.status][2], result.path, taken, *details
    return "\n".join(filter(None, lines))


def tile_of(
    result: Result, thumbnail: bytes | None, marked: Container[str], colours: Mapping[str, str]
) -> Tile:
    tone, badge, detail = _look_of(result)
    if is_counted(result):
        sure = result.confidence if result.status in ("predicted", "unknown") else None
        detail, outlines = detail or file_name(result.path), outlines_of(result.regions, colours)
        return Tile(thumbnail, verdict(result), detail, sure, tone, badge, outlines=outlines)
    if result.status == "unknown" and result.best is None:
        return Tile(thumbnail, file_name(result.path))
    confidence = result.confidence if result.status == "predicted" else None
    title = verdict(result)
    if (found := _verdict_of(result)) and found != PASS:
        title, detail, confidence = found.title(), finding(found, result.label), None
    elif result.status in ("predicted", "unknown"):
        detail = percent(confidence) if result.label else f"{result.best}?"
    detail, boxes = detail or file_name(result.path), (result.box,) if result.box else ()
    frame = box_tone(result, marked)
    if result.status == "empty":  # a tile without a box is cropped, and animals stand at the edge
        boxes, frame = (WHOLE_PICTURE,), "border"
    return Tile(thumbnail, title, detail, confidence, tone, badge, boxes=boxes, box_tone=frame)


def paint_card(
    painter: QPainter,
    area: QRectF,
    result: Result,
    thumbnail: bytes | None,
    marked: Container[str],
    colours: Mapping[str, str],
    *,
    selected: bool,
) -> None:
    tone, badge, who = _look_of(result)
    card = area.adjusted(1, 1, -7, -7)
    fill, outline = ("accent_soft", "accent") if selected else ("surface", "border")
    paint_rounded(painter, card, theme.colour(fill), 12, outline)
    side = card.height() - 20
    picture = QRectF(
        card.left() + 10, card.top() + 10, min(side * 4 / 3, card.width() * 0.36), side
    )
    if thumbnail and is_counted(result):
        outlines = outlines_of(result.regions, colours)
        paint_boxed_thumbnail(painter, picture, thumbnail, (), outlines=outlines)
    elif thumbnail and result.box:
        paint_boxed_thumbnail(painter, picture, thumbnail, [result.box], box_tone(result, marked))
    else:
        paint_thumbnail(painter, picture, thumbnail, icon=badge if tone == "danger" else "image")
    line = QRectF(picture.right() + 14, card.top() + 8, card.width() - picture.width() - 38, 24)
    title = QRectF(line)
    if badge:
        paint_icon(painter, QRectF(line.left(), line.top() + 3, 18, 18), badge, tone)
        title.adjust(23, 0, 0, 0)
    heading = font("heading", bold=True)
    paint_name(painter, title, verdict(result), heading, tone if badge else "text")
    name = "  ·  ".join(filter(None, (result.code, who, file_name(result.path))))
    paint_text(painter, line.translated(0, 19), name, font("small"), "muted")
    if is_counted(result):
        entries = entries_of(result.counts, colours, result.regions)
        shown = entries if len(entries) <= CARD_LINES else entries[: CARD_LINES - 1]
        for rank, entry in enumerate(shown):
            paint_entry(painter, line.translated(0, 44 + 22 * rank), entry)
        if rest := len(entries) - len(shown):
            below = line.translated(0, 44 + 22 * len(shown))
            paint_text(painter, below, f"And {rest:,} more", font("small"), "muted")
        return
    if not result.label:
        painter.setPen(theme.colour("text"))
        room = QRectF(line.left(), line.top() + 48, line.width(), side - 46)
        painter.drawText(room, Qt.TextFlag.TextWordWrap, excuse(result))
        return
    matches = top_matches(result.matches)
    if len(matches) == 1 and result.box and box_tone(result, marked) == NO_FINDING:
        painter.setPen(theme.colour("muted"))
        painter.setFont(font("small"))
        room = QRectF(line.left(), line.top() + 84, line.width(), side - 82)
        painter.drawText(room, Qt.TextFlag.TextWordWrap, ONLY_LOOKED)
    for rank, match in enumerate(matches):
        spot = QRectF(line.left(), line.top() + 42 + 35 * rank, line.width(), 35)
        bar = "classify" if match.name == result.label else "muted"
        paint_match(painter, spot, match.name, match.confidence, bar)


def paint_count(painter: QPainter, corner: QRectF, frames: int) -> None:
    """In the top right of `corner`, how many frames a stack has."""
    pill = QRectF(corner.right() - 44, corner.top(), 44, 22)
    paint_rounded(painter, pill, theme.colour("surface", 0.92), 11)
    paint_icon(painter, QRectF(pill.left() + 6, pill.top() + 4, 14, 14), "stack")
    number, centre = pill.adjusted(19, 0, -4, 0), Qt.AlignmentFlag.AlignHCenter
    paint_text(painter, number, str(frames), font("small", bold=True), "text", centre)
