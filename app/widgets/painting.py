"""Pictures and confidence bars, for delegates and painted widgets."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPixmap, QPixmapCache, QTransform

from handful.app.icons import paint_icon
from handful.app.theme import font, theme
from handful.app.widgets.text import chance, paint_name, paint_text


def paint_rounded(
    painter: QPainter, area: QRectF, fill: QColor, radius: float, outline: str = ""
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(theme.colour(outline) if outline else Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(
        area.adjusted(0.5, 0.5, -0.5, -0.5) if outline else area, radius, radius
    )


def paint_highlight(painter: QPainter, row: QRectF, *, selected: bool, hovered: bool) -> None:
    if selected or hovered:
        fill = theme.colour("accent_soft" if selected else "hover")
        paint_rounded(painter, row.adjusted(0, 1, 0, -1), fill, 10)


def paint_thumbnail(
    painter: QPainter, area: QRectF, encoded: bytes | None, radius: float = 8, icon: str = "image"
) -> None:
    """Fill `area` with the middle of a picture, or with `icon` where there is none."""
    if not encoded:
        paint_rounded(painter, area, theme.colour("hover"), radius)
        spot = QRectF(0, 0, area.height() * 0.36, area.height() * 0.36)
        spot.moveCenter(area.center())
        paint_icon(painter, spot, icon, "muted")
        return
    ratio = painter.device().devicePixelRatioF()
    size = (area.size() * ratio).toSize()
    key = f"{hash(encoded)} {size.width()} {size.height()}"
    pixmap = QPixmap()
    if not QPixmapCache.find(key, pixmap):
        pixmap.loadFromData(encoded)
        pixmap = pixmap.scaled(
            size,
            Qt.AspectRatioMode.KeepAspectRatioByExpanding,
            Qt.TransformationMode.SmoothTransformation,
        )
        QPixmapCache.insert(key, pixmap)
    brush = QBrush(pixmap)
    placing = QTransform().translate(area.center().x(), area.center().y())
    brush.setTransform(
        placing.scale(1 / ratio, 1 / ratio).translate(-pixmap.width() / 2, -pixmap.height() / 2)
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(brush)
    painter.drawRoundedRect(area, radius, radius)


def paint_bar(painter: QPainter, area: QRectF, share: float, tone: str = "classify") -> None:
    radius = area.height() / 2
    paint_rounded(painter, area, theme.colour("muted", 0.18), radius)
    filled = QRectF(area)
    filled.setWidth(area.width() * min(max(share, 0.0), 1.0))
    paint_rounded(painter, filled, theme.colour(tone), radius)


def paint_match(painter: QPainter, area: QRectF, name: str, share: float, tone: str) -> None:
    """A class name and its percentage, over a bar. It needs about 26 pixels of height."""
    words = area.adjusted(0, 0, 0, -7)
    text_tone = "muted" if tone == "muted" else "text"
    small = font("small")
    paint_name(painter, words.adjusted(0, 0, -38, 0), name, small, text_tone, low=True)
    words.setTop(words.bottom() - painter.fontMetrics().height())
    paint_text(painter, words, chance(share), small, text_tone, Qt.AlignmentFlag.AlignRight)
    paint_bar(painter, QRectF(area.left(), area.bottom() - 6, area.width(), 4), share, tone)
