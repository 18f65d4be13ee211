"""A benchmark's accuracy curves, over the table in which the user picks them."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from handful.app.theme import font, theme
from handful.app.views.research.curve_plot import EARLIER, MEASURED, PUBLISHED, CurvePlot, Line
from handful.app.widgets.layout import column
from handful.app.widgets.text import no_mnemonic, tooltip
from handful.core.research.benchmark.report import (
    SUMMARY_HEADER,
    Figure,
    Report,
    as_earlier,
    published_row,
    summary_row,
)

ROW_HEIGHT, NAME_PADDING, TITLE_PADDING = 22, 6, 14
SWATCH = QSize(20, 8)
MEASURES = {"all": "All", "base": "Base", "new": "New", "harmonic": "Harmonic"}
DEFINITIONS = {
    "Method": "Tick a row to draw it. Published figures were not measured here.",
    "First": "Accuracy on all classes in the first session, in per cent",
    "Last": "Accuracy on all classes in the last session: mean ± standard deviation over the draws",
    "Base": "Last-session accuracy on images of the base classes, among all classes",
    "New": "Last-session accuracy on images of the new classes, among all classes",
    "Harmonic": "Harmonic mean of Base and New",
    "Average": "Accuracy on all classes, averaged over the sessions",
    "Drop": "First less Last",
}


class Row(NamedTuple):
    cells: list[str]
    origin: str
    style: Qt.PenStyle
    points: dict[str, dict[int, Figure]]  # by measure and session


def _rows(report: Report, earlier: Report | None) -> Iterator[Row]:
    measured = [(curve, report, MEASURED) for curve in report.curves]
    if earlier:
        measured += [(as_earlier(curve), earlier, EARLIER) for curve in earlier.curves]
    for curve, run, style in measured:
        points = {
            measure: {it.number: figure for it in curve.sessions if (figure := vars(it)[measure])}
            for measure in MEASURES
        }
        yield Row(summary_row(curve, 1), f"Measured with {run.backbone}", style, points)
    for entry in report.published:
        accuracy = {number: Figure.of([it]) for number, it in enumerate(entry.accuracy)}
        yield Row(published_row(entry, 1), entry.source, PUBLISHED, {"all": accuracy})


def _swatch(colour: QColor, style: Qt.PenStyle) -> QIcon:
    picture = QPixmap(SWATCH * 2)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setPen(QPen(colour, 5, style, Qt.PenCapStyle.FlatCap))
        painter.drawLine(0, SWATCH.height(), picture.width(), SWATCH.height())
    return QIcon(picture)


class Curves(QWidget):
    """The table is the plot's legend too, which leaves a narrow window room for both."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[Row] = []
        self._measure = "all"
        self.boxes: list[QCheckBox] = []  # one for each row
        self.plot = CurvePlot("Accuracy, %")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setFont(font("small"))
        self.table.setHeaderLabels(SUMMARY_HEADER)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.table.header().setResizeContentsPrecision(-1)  # rows out of sight count too
        self.table.setCornerWidget(QWidget())
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for place, title in enumerate(SUMMARY_HEADER):
            self.table.headerItem().setToolTip(place, tooltip(DEFINITIONS[title]))
        self.setLayout(column((self.plot, 1), self.table))
        theme.changed.connect(self._redraw)

    def show_report(self, report: Report, earlier: Report | None = None) -> None:
        self._rows = list(_rows(report, earlier))
        self.table.clear()
        self.boxes = []
        for row in self._rows:
            box = QCheckBox(no_mnemonic(row.cells[0]))
            box.setChecked(row.style != PUBLISHED)
            box.setEnabled(bool(row.points["all"]))
            box.setFont(font("small"))
            box.setIconSize(SWATCH)
            box.setToolTip(tooltip(f"{row.cells[0]}\n{row.origin}"))
            box.toggled.connect(self._redraw)
            self.boxes.append(box)
            item = QTreeWidgetItem(self.table)
            item.setSizeHint(0, QSize(0, ROW_HEIGHT))
            self.table.setItemWidget(item, 0, box)
        self._redraw()
        self._fit_table()

    def show_measure(self, measure: str) -> None:
        self._measure = measure
        self._redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_table()

    def _fit_table(self) -> None:
        """Names are never cut. The spreads give way to them, and then the table scrolls."""
        if not self._rows:
            return
        table, header = self.table, self.table.header()
        room = self.width() - table.verticalScrollBar().sizeHint().width() - 2 * table.frameWidth()
        names = max(box.sizeHint().width() for box in self.boxes) + NAME_PADDING
        measure = header.fontMetrics().horizontalAdvance
        for spreads in (True, False):
            self._fill_cells(spreads)
            widths = [
                max(table.sizeHintForColumn(place), measure(title) + TITLE_PADDING)
                for place, title in enumerate(SUMMARY_HEADER[1:], start=1)
            ]
            if names + sum(widths) <= room:
                break
        for place, width in enumerate([max(names, room - sum(widths)), *widths]):
            header.resizeSection(place, width)
        bar = table.horizontalScrollBar().sizeHint().height() * (names + sum(widths) > room)
        wanted = header.sizeHint().height() + len(self._rows) * ROW_HEIGHT + bar + 6
        table.setFixedHeight(min(wanted, self.height() * 2 // 5))

    def _fill_cells(self, spreads: bool) -> None:
        for number, row in enumerate(self._rows):
            item = self.table.topLevelItem(number)
            assert item is not None
            for place, cell in enumerate(row.cells[1 : len(SUMMARY_HEADER)], start=1):
                item.setText(place, cell if spreads else cell.partition(" ")[0])
                item.setToolTip(place, tooltip("" if spreads else cell))

    def _redraw(self) -> None:
        lines: list[Line] = []
        series = theme.colours.series
        for box, row in zip(self.boxes, self._rows, strict=True):
            colour = theme.colour("faint")
            if box.isChecked():
                laps, tone = divmod(len(lines), len(series))
                colour = QColor(series[tone]).darker(100 + 60 * laps)
                points = row.points.get(self._measure, {})
                lines.append(Line(row.cells[0], points, colour, row.style))
            box.setIcon(_swatch(colour, row.style))
        self.plot.show_lines(lines)
