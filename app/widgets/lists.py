"""Lists and grids of Python objects that stay smooth at 100,000 items."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from handful.app.icons import paint_icon
from handful.app.theme import font, theme
from handful.app.widgets.boxes import Outline, paint_boxed_thumbnail
from handful.app.widgets.focus import by_keyboard, paint_ring
from handful.app.widgets.painting import paint_bar, paint_rounded, paint_thumbnail
from handful.app.widgets.text import paint_name, paint_text, tooltip
from handful.core.common.boxes import Box

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex

SCROLL_BAR_ROOM = 14


class _Rows(QStringListModel):
    """Blank rows. Qt counts rows once per item as it lays out, which is too often for Python."""

    def __init__(self, view: "ItemView[Any]") -> None:
        super().__init__(view)
        self._view = view

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self._view.describe(self._view.items[index.row()]))
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self._view.describe(self._view.items[index.row()])
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: "ItemView[Any]") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        self._view.paint_item(
            painter,
            QRectF(option.rect.topLeft(), self._view.gridSize()),
            self._view.items[index.row()],
            selected=bool(option.state & QStyle.StateFlag.State_Selected),
            hovered=bool(option.state & QStyle.StateFlag.State_MouseOver),
        )
        painter.restore()
        if option.state & QStyle.StateFlag.State_HasFocus and by_keyboard(self._view):
            paint_ring(painter, QRectF(option.rect).adjusted(1, 1, -1, -1), 11)


class ItemView(QListView, Generic[T]):
    """Cells of one height and at least `cell`'s width, sharing the view's width evenly."""

    def __init__(self, cell: QSize, *, one_column: bool = False) -> None:
        super().__init__()
        self.items: list[T] = []
        self._cell, self._one_column = cell, one_column
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setItemDelegate(_Painter(self))
        if not one_column:
            self.setFlow(QListView.Flow.LeftToRight)
            self.setWrapping(True)
            self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setGridSize(cell)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    def paint_item(
        self, painter: QPainter, area: QRectF, item: T, *, selected: bool, hovered: bool
    ) -> None:
        raise NotImplementedError

    def describe(self, item: T) -> str:
        """Plain text, for the tooltip and for screen readers."""
        raise NotImplementedError

    def set_items(self, items: Sequence[T]) -> None:
        """Replace the items. The scroll position stays and the selection goes."""
        self.selectionModel().clear()
        surplus = len(self.items) - len(items)
        if surplus > 0:
            self._rows.removeRows(len(items), surplus)
        self.items = list(items)
        if surplus < 0:
            self._rows.insertRows(0, -surplus)  # at the end, Qt takes quadratic time
        self.viewport().update()

    def insert_items(self, position: int, items: Sequence[T]) -> None:
        self.items[position:position] = items
        self._rows.insertRows(position, len(items))

    def selected_items(self) -> list[T]:
        spans = self.selectionModel().selection().toList()
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return [self.items[row] for row in sorted(rows)]

    def select_row(self, row: int) -> None:
        self.setCurrentIndex(self._rows.index(row))

    def columns(self) -> int:
        return 1 if self._one_column else max(1, self._room() // self._cell.width())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setGridSize(QSize(self._room() // self.columns(), self._cell.height()))
        super().resizeEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt would describe every item at each key press."""

    def _room(self) -> int:
        return max(1, self.width() - SCROLL_BAR_ROOM)


@dataclass(frozen=True)
class Tile:
    thumbnail: bytes | None
    title: str = ""
    detail: str = ""
    confidence: float | None = None  # drawn as a bar
    tone: str = "classify"  # of the bar and the badge
    badge: str = ""  # an icon in the corner
    tip: str = ""
    boxes: tuple[Box, ...] = ()  # drawn in `box_tone`, or else in `tone`
    box_tone: str = ""
    outlines: Sequence[Outline] = ()  # of its objects


class ThumbnailGrid(ItemView[T]):
    """Pictures with `lines` lines of caption. `tile` is asked only about the items in sight."""

    cross_clicked = Signal(object)  # with `removable`, the item under the pointer shows a cross

    def __init__(
        self, tile: Callable[[T], Tile], side: int = 128, lines: int = 2, *, removable: bool = False
    ) -> None:
        super().__init__(QSize(side, side + lines * 19))
        self._tile, self._side, self._removable = tile, side, removable

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        on_cross = _cross(QRectF(self.visualRect(index))).contains(event.position())
        if self._removable and index.isValid() and on_cross:
            self.cross_clicked.emit(self.items[index.row()])
        else:
            super().mousePressEvent(event)

    def describe(self, item: T) -> str:
        tile = self._tile(item)
        return tile.tip or f"{tile.title}\n{tile.detail}".strip()

    def paint_item(
        self, painter: QPainter, area: QRectF, item: T, *, selected: bool, hovered: bool
    ) -> None:
        tile = self._tile(item)
        if selected:
            paint_rounded(
                painter, area.adjusted(1, 1, -1, -1), theme.colour("accent_soft"), 11, "accent"
            )
        elif hovered:
            paint_rounded(painter, area.adjusted(1, 1, -1, -1), theme.colour("hover"), 11)
        picture = QRectF(area.left() + 5, area.top() + 5, area.width() - 10, self._side - 10)
        if tile.confidence is not None:
            picture.adjust(0, 0, 0, -7)
            bar = QRectF(picture.left(), picture.bottom() + 4, picture.width(), 4)
            paint_bar(painter, bar, tile.confidence, tile.tone)
        if (tile.boxes or tile.outlines) and tile.thumbnail:
            tone = tile.box_tone or tile.tone
            paint_boxed_thumbnail(painter, picture, tile.thumbnail, tile.boxes, tone, tile.outlines)
        else:
            paint_thumbnail(painter, picture, tile.thumbnail)
        if tile.badge:
            spot = QRectF(picture.left() + 5, picture.top() + 5, 22, 22)
            paint_rounded(painter, spot, theme.colour(tile.tone), 11)
            paint_icon(painter, spot.adjusted(4, 4, -4, -4), tile.badge, "surface")
        if self._removable and hovered:
            paint_rounded(painter, _cross(area), theme.colour("surface"), 11)
            paint_icon(painter, _cross(area).adjusted(4, 4, -4, -4), "close")
        caption = area.adjusted(7, self._side - 3, -5, -3)
        if caption.height() > 0:
            _paint_caption(painter, caption, tile)


def _paint_caption(painter: QPainter, area: QRectF, tile: Tile) -> None:
    """A line each, or else both run on through all the lines."""
    lines = (tile.title, font("small", bold=bool(tile.detail))), (tile.detail, font("small"))
    if all(QFontMetrics(face).horizontalAdvance(text) < area.width() for text, face in lines):
        for place, (text, face) in enumerate(lines):
            line = QRectF(area.left(), area.top() + 17 * place, area.width(), 18)
            paint_text(painter, line, text, face, "muted" if place else "text")
    else:
        paint_name(painter, area, " · ".join(filter(None, (tile.title, tile.detail))), lines[0][1])


def _cross(cell: QRectF) -> QRectF:
    return QRectF(cell.right() - 32, cell.top() + 10, 22, 22)
