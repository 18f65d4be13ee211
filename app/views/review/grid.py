"""The thumbnails of a review. An item is a row of the results."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint

from handful.app.widgets.lazy_pictures import thumbnails
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.text import percent
from handful.core.common.answers import COLUMNS
from handful.core.common.arrays import Ints
from handful.core.review.results import Results, Status

MOST_SPANS = 500  # Qt's selections take the square of this
MOST_ANNOUNCED = 2000


class ReviewGrid(ThumbnailGrid[int]):
    def __init__(self) -> None:
        super().__init__(self._tile_of, side=122)
        self.results: Results | None = None
        self.deciding: dict[int, str] = {}  # decisions that the worker has yet to save
        self.rows: Ints = np.zeros(0, np.int64)
        self.thumbnails = thumbnails(self)
        self.thumbnails.loaded.connect(self.viewport().update)

    def show_rows(self, results: Results, rows: Ints, *, steady: int = 0) -> None:
        """Show `rows` in their order, except that the first `steady` tiles keep their places."""
        kept = self.rows[:steady]
        kept = kept[np.isin(kept, rows)]
        rows = np.concatenate([kept, rows[~np.isin(rows, kept)]])
        selected = self.selected_rows() if steady else kept
        current = self.currentIndex().row()
        # If the current tile leaves, the next one that stays takes its turn.
        current = int(np.isin(self.rows[:current], kept).sum()) if len(selected) else -1
        self.results, self.rows = results, rows
        self.set_items(rows.tolist())
        if current >= 0 and len(rows):
            current = min(current, len(rows) - 1)
            places = np.flatnonzero(np.isin(rows, selected))
            self._select(places if len(places) else np.array([current]), current)

    def selected_rows(self) -> Ints:
        chosen = np.zeros(len(self.rows), bool)
        for span in self.selectionModel().selection().toList():
            chosen[span.top() : span.bottom() + 1] = True
        return self.rows[chosen]

    def select_only(self, place: int) -> None:
        """Whatever modifier keys are down, unlike `select_row`."""
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(self.model().index(place, 0), flag)

    def go_to(self, row: int) -> None:
        if row != self.current_row() and row in self.items:
            self.select_only(self.items.index(row))

    def selection_end(self) -> int:
        """The place after the last selected tile, or 0."""
        spans = self.selectionModel().selection().toList()
        return max((span.bottom() + 1 for span in spans), default=0)

    def sight_end(self) -> int:
        """The place after the last tile in sight."""
        first = max(self.indexAt(QPoint(10, 10)).row(), 0)
        return first + self.columns() * (self.viewport().height() // self.gridSize().height() + 2)

    def current_row(self) -> int | None:
        place = self.currentIndex().row()
        return self.items[place] if place >= 0 and self.selectionModel().hasSelection() else None

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        """For screen readers Qt visits every tile that changed, which is slow past thousands."""
        if sum(span.height() for span in selected.toList() + deselected.toList()) < MOST_ANNOUNCED:
            super().selectionChanged(selected, deselected)
        else:
            self.viewport().update()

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
        assert self.results is not None
        path, label, best, confidence, error = self.results.at(row).row(COLUMNS[:5]).values()
        status = self.results.status[row]
        if status == Status.UNREADABLE:
            tip = f"{path}\n{error}"
            return Tile(None, "Unreadable", Path(path).name, None, "danger", "warning", tip)
        picture = self.thumbnails.get(path)
        if status == Status.DECIDED or row in self.deciding:
            name = self.deciding.get(row, label or "")
            saved = status == Status.DECIDED and name == label
            detail = "Your decision" if saved else "Saving…"
            return Tile(picture, name, detail, None, "good", "check", f"{name}\n{path}")
        tip = f"{best or 'No answer yet'} {percent(confidence)}\n{path}"
        if status == Status.PREDICTED:
            return Tile(picture, label or "", percent(confidence), confidence, tip=tip)
        if status == Status.UNKNOWN:
            nearest = f"{best}?" if best else Path(path).name
            return Tile(picture, "Unknown", nearest, confidence, "warning", "unknown", tip)
        return Tile(picture, "Waiting", Path(path).name, tip=path)
