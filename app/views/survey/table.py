"""The totals as a table, by whichever columns are ticked."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTableView

from handful.app.widgets.layout import STRETCH, Card, row
from handful.app.widgets.lists import Index
from handful.app.widgets.text import Label
from handful.core.review.tallies import Table

USUAL = {"class": True, "site": True, "day": True, "hour": False}
_TOP = QModelIndex()


class _Model(QAbstractTableModel):
    table = Table((), [])

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.table.header)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        cell = self.table.rows[index.row()][index.column()]
        return ("–" if cell is None else cell) if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        named = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.table.header[section].capitalize() if named else None


class TableCard(Card):
    regrouped = Signal()

    def __init__(self) -> None:
        self.ticks = {key: QCheckBox(key.capitalize()) for key in USUAL}
        self.model, view = _Model(), QTableView()
        view.setModel(self.model)
        view.setAccessibleName("Totals")
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setTabKeyNavigation(False)
        view.setShowGrid(False)
        view.verticalHeader().hide()
        view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        choices = row(Label("A row for each", "muted"), *self.ticks.values(), STRETCH, spacing=14)
        super().__init__(choices, (view, 1))
        for key, tick in self.ticks.items():
            tick.setChecked(USUAL[key])
            tick.toggled.connect(self.regrouped)

    @property
    def by(self) -> list[str]:
        return [key for key, tick in self.ticks.items() if tick.isChecked()] or ["class"]

    def show_table(self, table: Table) -> None:
        self.model.beginResetModel()
        self.model.table = table
        self.model.endResetModel()
