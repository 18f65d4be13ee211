"""The test of a project that finds objects: how well each class is found, and counted."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from handful.app.controller import Controller
from handful.app.views.charts.figures import interval
from handful.app.views.quality.scoring import ScoringPart
from handful.app.widgets.drop_zone import DropZone
from handful.app.widgets.layout import Card, column, holding, row
from handful.app.widgets.text import counted, percent, tooltip
from handful.core.common.results import Evaluation
from handful.core.common.snapshots import Accuracy

_COLUMNS = {
    "Class, weakest first": "",
    "Score": "Average precision (AP): 100% when every object is found before any wrong box",
    "Boxes right": "Precision. Of the boxes counted as this class, the share that are right",
    "Found": "Recall. Of this class's objects, the share that were counted",
    "Objects": "How many the labels give",
    "Counted": "How many Handful counted",
    "Counts off by": "The errors of all the pictures added up, as a share of the objects",
}


class CountsPart(ScoringPart):
    drop_hint = "Drop a table of boxes, or an export, to score"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        zone = DropZone(
            "evaluate",
            "Drop boxed pictures to score",
            "A table of boxes, or a COCO or YOLO export, of pictures that Handful has not been "
            "taught. You get how well each class is found, and how far its counts are off.",
        )
        zone.chosen.connect(self.receive)
        self.table = table = QTableWidget(0, len(_COLUMNS))
        table.setAccessibleName("Scores by class")
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.setTabKeyNavigation(False)
        table.setShowGrid(False)
        table.verticalHeader().hide()
        table.horizontalHeader().setDefaultSectionSize(110)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for place, (title, meaning) in enumerate(_COLUMNS.items()):
            table.setHorizontalHeaderItem(place, _cell(place, title, meaning))
        self.headline.setToolTip(tooltip("The mean average precision (mAP), at an overlap of 0.5"))
        summary = row(self.headline, 6, (self.detail, 1))
        self._body.addWidget(zone)
        self._body.addWidget(holding(column(summary, self.banner, (Card(table), 1))))
        self.setLayout(column(self._body))

    def show_scores(self, evaluation: Evaluation, accuracy: Accuracy) -> None:
        self.detail.setText(
            f"is the score for finding and naming the objects of "
            f"{counted(accuracy.images, 'picture')}, likely {interval(accuracy)}. "
            f"The counts are off by {percent(evaluation.count_error, 1)}."
        )
        pairs = zip(evaluation.counts, evaluation.classes, strict=True)
        used = [pair for pair in pairs if pair[0].objects or pair[0].counted]
        used.sort(key=lambda pair: (not pair[0].objects, pair[0].average_precision or 0))
        self.table.setRowCount(len(used))
        for line, (one, score) in enumerate(used):
            shares = map(percent, (one.average_precision, score.precision, score.recall))
            off = percent(one.miscounted / one.objects if one.objects else None)
            for place, text in enumerate(
                [one.name, *shares, f"{one.objects:,}", f"{one.counted:,}", off]
            ):
                self.table.setItem(line, place, _cell(place, text))


def _cell(place: int, text: str, tip: str = "") -> QTableWidgetItem:
    cell, flags = QTableWidgetItem(text), Qt.AlignmentFlag
    cell.setTextAlignment((flags.AlignRight if place else flags.AlignLeft) | flags.AlignVCenter)
    cell.setToolTip(tooltip(tip))
    return cell
