"""An inspection's test set, on Quality: each folder's verdicts, and the parts behind each count."""

from pathlib import PurePath

from PySide6.QtWidgets import QHeaderView, QSplitter, QTableWidget, QTableWidgetItem

from handful.app.controller import Controller
from handful.app.views.quality.scoring import ScoringPart
from handful.app.views.review.preview import ExplainDialog
from handful.app.widgets.controls import icon_button
from handful.app.widgets.drop_zone import DropZone
from handful.app.widgets.layout import Card, column, holding, row
from handful.app.widgets.lazy_pictures import thumbnails
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.text import Label, counted
from handful.core.common.results import Evaluation, Outcomes
from handful.core.common.snapshots import Accuracy
from handful.core.common.verdicts import VERDICTS


class VerdictsPart(ScoringPart):
    drop_hint = "Drop a folder of good and defective parts"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._outcomes: tuple[Outcomes, ...] = ()
        self._thumbnails = thumbnails(self)
        self.caption = Label(look="strong", wrap=True)
        self.images = ThumbnailGrid(self._tile, side=104, lines=1)
        self.table = QTableWidget(0, 1 + len(VERDICTS))
        self.table.setAccessibleName("Verdicts by folder")
        self.table.setHorizontalHeaderLabels(["Folder", *map(str.title, VERDICTS)])
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._lay_out()
        self._thumbnails.loaded.connect(self.images.viewport().update)
        self.table.currentCellChanged.connect(lambda line, place, *_: self._show_parts(line, place))
        self.images.activated.connect(
            lambda at: ExplainDialog(self, controller, self.images.items, at.row()).open()
        )

    def _lay_out(self) -> None:
        zone = DropZone(
            "evaluate",
            "Drop a folder of good and defective parts",
            "It holds a folder called “good”, and one for each kind of defect. You get the defects "
            "caught, the false alarms, and every mistake to look at.",
            folders_only=True,
        )
        zone.chosen.connect(self.receive)
        panes = QSplitter(childrenCollapsible=False, handleWidth=12)
        panes.addWidget(Card(Label("Click a count to see its parts.", "small"), (self.table, 1)))
        panes.addWidget(Card(self.caption, (self.images, 1)))
        panes.setSizes([450, 650])
        other = icon_button("folder", "Choose another folder", self._choose_folder)
        summary = row(self.headline, 6, (self.detail, 1), other)
        self._body.addWidget(zone)
        self._body.addWidget(holding(column(summary, self.banner, (panes, 1))))
        self.setLayout(column(self._body))

    def show_scores(self, evaluation: Evaluation, accuracy: Accuracy) -> None:
        if (score := evaluation.inspection) is None:
            return
        self._outcomes = score.folders
        self.detail.setText(f"of the good parts and defects are told apart.\n{score.paragraph}")
        self.table.setRowCount(0)
        self.table.setRowCount(len(score.folders))
        for line, one in enumerate(score.folders):
            for place, text in enumerate((one.name, *(f"{count:,}" for count in one.counts))):
                self.table.setItem(line, place, QTableWidgetItem(text))
        self.table.setCurrentCell(0, 0)

    def _show_parts(self, line: int, place: int) -> None:
        """A folder's name stands for its mistakes."""
        if line < 0:
            return
        one = self._outcomes[line]
        mistakes = one.failed + one.checked if one.good else one.passed
        paths = (mistakes, one.passed, one.checked, one.failed)[place]
        what = "stopped" if one.good else "let through", "passed", "to check", "failed"
        self.caption.setText(f"{one.name}: {counted(len(paths), 'part')} {what[place]}")
        self.images.set_items(paths)

    def _tile(self, path: str) -> Tile:
        return Tile(self._thumbnails.get(path), PurePath(path).name, tip=path)
