"""The pictures of a review. An item is a row of the results, and may stand for a stack of them."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, QRectF, QSize
from PySide6.QtGui import QPainter, QResizeEvent

from handful.app.views.review import cards
from handful.app.widgets.lazy_pictures import TILE_SIDE, thumbnails
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.core.common.arrays import Ints
from handful.core.images.sources import Source
from handful.core.review.results import Result, Results, Status

MOST_SPANS = 500  # Qt's selections take the square of this
MOST_ANNOUNCED = 2000


class ReviewGrid(ThumbnailGrid[int]):
    def __init__(self) -> None:
        super().__init__(self._tile_of, side=168)
        self.setAccessibleName("Answers")
        self.results: Results | None = None
        self.as_cards = False
        self.marked: set[str] = set()  # the classes that have marks
        self.colours: dict[str, str] = {}  # of the classes, where objects are counted
        self.deciding: dict[str, str] = {}  # by path: decisions that the worker has yet to save
        self.rows: Ints = np.zeros(0, np.int64)
        self._covers: Ints = self.rows  # for every row, the item that stands for it, or -1
        self._depths: Ints = self.rows
        self.frame: int | None = None  # the row of a stack that is shown in place of its first
        self._tile_cell: QSize = self._cell
        self.thumbnails = thumbnails(self, TILE_SIDE)
        self.thumbnails.loaded.connect(self.viewport().update)

    def show_as_cards(self, as_cards: bool) -> None:
        if as_cards != self.as_cards:
            self.as_cards = as_cards
            self._cell = cards.CARD if as_cards else self._tile_cell
            self.resizeEvent(QResizeEvent(self.size(), self.size()))

    def show_rows(
        self, results: Results, rows: Ints, *, steady: int = 0, stacked: bool = False
    ) -> None:
        """Show `rows` in their order, except that the first `steady` tiles keep their places."""
        before = self.results.ids if self.results is not None else self.rows
        if not np.array_equal(before, results.ids[: len(before)]):
            steady, self.frame = 0, None  # images were taken off the list, so the rows are others
        kept = self.rows[:steady]
        kept = kept[np.isin(kept, rows)]
        rows = self._stack(results, np.concatenate([kept, rows[~np.isin(rows, kept)]]), stacked)
        same = results is self.results and np.array_equal(rows, self.rows)
        if same and self.as_cards and not self.selection_end():
            return  # drawing cards takes as long as an answer
        selected = self.selected_rows() if steady else kept
        current = self.currentIndex().row()
        # If the current tile leaves, the next one that stays takes its turn.
        current = int(np.isin(self.rows[:current], rows[:steady]).sum()) if len(selected) else -1
        self.results, self.rows = results, rows
        self.set_items(rows.tolist())
        if current >= 0 and len(rows):
            current = min(current, len(rows) - 1)
            places = np.flatnonzero(np.isin(rows, selected))
            self._select(places if len(places) else np.array([current]), current)

    def result(self, row: int) -> Result:
        """As shown, with any decision that is on its way."""
        assert self.results is not None
        result = self.results.at(row)
        name = self.deciding.get(result.path)
        if name is None or (result.status, result.label) == ("decided", name):
            return result
        return replace(result, label=name, code=None, status="saving")

    def shown(self) -> list[Result]:
        return [*map(self.result, self.items)]

    def image(self, row: int) -> str | Source:
        """What to read its picture from."""
        assert self.results is not None
        entry = self.results.entries[row]
        return self.results.source(row) if entry.root is None else entry.path

    def thumbnail(self, row: int) -> bytes | None:
        assert self.results is not None
        if self.results.status[row] in (Status.UNREADABLE, Status.MISSING):
            return None
        return self.thumbnails.get(self.image(row), self.results.entries[row].stamp)

    def frames(self, rows: Ints) -> Ints:
        """These items' rows, with the others of their stacks."""
        return np.flatnonzero(np.isin(self._covers, rows))

    def covers(self, rows: Ints) -> Ints:
        """For each row, the one whose answer is shown for it."""
        covers = self._covers[rows]
        if self.frame is None:
            return covers
        return np.where(covers == self._covers[self.frame], self.frame, covers)

    def selected_rows(self) -> Ints:
        chosen = np.zeros(len(self.rows), bool)
        for span in self.selectionModel().selection().toList():
            chosen[span.top() : span.bottom() + 1] = True
        return self.rows[chosen]

    def select_only(self, place: int) -> None:
        """Whatever modifier keys are down, unlike `select_row`."""
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        place = min(max(place, 0), len(self.items) - 1)
        self.selectionModel().setCurrentIndex(self.model().index(place, 0), flag)

    def selection_end(self) -> int:
        """The place after the last selected tile, or 0."""
        spans = self.selectionModel().selection().toList()
        return max((span.bottom() + 1 for span in spans), default=0)

    def in_sight(self) -> slice:
        first = max(self.indexAt(QPoint(10, 10)).row(), 0)
        lines = self.viewport().height() // self.gridSize().height() + 2
        return slice(first, first + self.columns() * lines)

    def current_row(self) -> int | None:
        place = self.currentIndex().row()
        if place < 0 or not self.selectionModel().hasSelection():
            return None
        return int(self.covers(np.array([self.items[place]]))[0])

    def current_frames(self) -> list[int]:
        current = self.current_row()
        return [] if current is None else self.frames(self._covers[[current]]).tolist()

    def describe(self, item: int) -> str:
        frames = self._depths[item]
        return cards.description(self.result(item), self.marked) + f"\nA burst of {frames}" * int(
            frames > 1
        )

    def paint_item(
        self, painter: QPainter, area: QRectF, item: int, *, selected: bool, hovered: bool
    ) -> None:
        if self.as_cards:
            result, thumbnail = self.result(item), self.thumbnail(item)
            cards.paint_card(
                painter, area, result, thumbnail, self.marked, self.colours, selected=selected
            )
            return
        super().paint_item(painter, area, item, selected=selected, hovered=hovered)
        if (frames := int(self._depths[item])) > 1:
            cards.paint_count(painter, area.adjusted(0, 10, -10, 0), frames)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        """For screen readers Qt visits every tile that changed, which is slow past thousands."""
        if sum(span.height() for span in selected.toList() + deselected.toList()) < MOST_ANNOUNCED:
            super().selectionChanged(selected, deselected)
        else:
            self.viewport().update()

    def _stack(self, results: Results, rows: Ints, stacked: bool) -> Ints:
        """A burst's clearest frame stands where its first would. Its decided frames stack apart."""
        covers = shown = rows
        if stacked:
            stacks = 2 * results.burst[rows] + (results.status[rows] >= Status.DECIDED)
            _, firsts, stack_of = np.unique(stacks, return_index=True, return_inverse=True)
            clearest = results.clearest(rows, stacks)
            covers, shown = clearest[stack_of], clearest[np.argsort(firsts)]
        self._covers = np.full(len(results.paths), -1)
        self._covers[rows] = covers
        self._depths = np.bincount(covers, minlength=len(results.paths))
        return shown

    def _select(self, places: Ints, current: int) -> None:
        model, selection = self.model(), QItemSelection()
        breaks = np.flatnonzero(np.diff(places) > 1)
        starts, ends = places[np.r_[0, breaks + 1]], places[np.r_[breaks, -1]]
        for start, end in zip(starts[:MOST_SPANS].tolist(), ends.tolist(), strict=False):
            selection.select(model.index(start, 0), model.index(end, 0))
        flags = QItemSelectionModel.SelectionFlag
        self.setAutoScroll(False)
        self.selectionModel().setCurrentIndex(model.index(current, 0), flags.NoUpdate)
        self.selectionModel().select(selection, flags.Select)
        self.setAutoScroll(True)

    def _tile_of(self, row: int) -> Tile:
        return cards.tile_of(self.result(row), self.thumbnail(row), self.marked, self.colours)
