"""The test set: score a labelled folder, and look at the images behind each figure."""

from PySide6.QtWidgets import QSplitter

from handful.app.controller import Controller
from handful.app.views.charts.figures import evidence, interval
from handful.app.views.quality.confusion import ConfusionMatrix
from handful.app.views.quality.scores import ScoreList
from handful.app.views.quality.scoring import ScoringPart
from handful.app.views.review.preview import ExplainDialog
from handful.app.widgets.charts import Table, chart_saver
from handful.app.widgets.controls import button, icon_button
from handful.app.widgets.drop_zone import DropZone
from handful.app.widgets.layout import Card, column, holding, row
from handful.app.widgets.lazy_pictures import thumbnails
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.text import Label, tooltip
from handful.core.common.results import ClassScore, Evaluation
from handful.core.common.snapshots import Accuracy


class EvaluationPart(ScoringPart):
    drop_hint = "Drop a folder of class folders to score"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._classes: list[ClassScore] = []  # those that have images or were given as an answer
        self._cells: dict[tuple[int, int], tuple[str, ...]] = {}  # by place in `_classes`
        self.scores, self.matrix = ScoreList(), ConfusionMatrix()
        self.caption = Label(look="strong", wrap=True)
        self.images = ThumbnailGrid(self._tile, side=112)
        self._thumbnails = thumbnails(self)
        self.keep_button = button("Keep as test set", self._keep, icon="check", look="primary")
        self.keep_button.setToolTip(
            tooltip("Score every session on these images too. They are never learned from.")
        )
        self._lay_out()
        self._thumbnails.loaded.connect(self.images.viewport().update)
        self.matrix.chosen.connect(self.show_cell)
        self.scores.selectionModel().currentRowChanged.connect(
            lambda at: self._show_class(at.row())
        )
        self.images.activated.connect(lambda at: self._enlarge(at.row()))

    def _lay_out(self) -> None:
        zone = DropZone(
            "evaluate",
            "Drop a folder of class folders",
            "Each folder is named after a class and holds pictures that the model has not been "
            "taught. You get precision and recall per class, and every mistake to look at.",
            folders_only=True,
        )
        zone.chosen.connect(self.receive)
        hint = Label("True classes down, answers across. Click a cell.", "small", wrap=True)
        panes = QSplitter(childrenCollapsible=False, handleWidth=12)
        panes.addWidget(Card(self.scores.heading(), self.scores, margins=8, spacing=4))
        panes.addWidget(Card(hint, (self.matrix, 1), margins=12))
        panes.addWidget(Card(row(self.caption, margins=(6, 4, 6, 0)), (self.images, 1), margins=8))
        panes.setStretchFactor(1, 1)
        panes.setSizes([330, 530, 250])
        self.saver = chart_saver(self.controller, self.matrix, "evaluation", self.table)
        other = icon_button("folder", "Choose another folder", self._choose_folder)
        summary = row(self.headline, 6, (self.detail, 1), other, self.saver, self.keep_button)
        self._body.addWidget(zone)
        self._body.addWidget(holding(column(summary, self.banner, (panes, 1))))
        self.setLayout(column(self._body))

    def show_cell(self, true: int, answered: int) -> None:
        self.matrix.mark(true, answered)
        name, answer = self._classes[true].name, self._classes[answered].name
        paths = self._cells.get((true, answered), ())
        verdict = "answered rightly" if true == answered else f"taken for {answer}"
        self._show_images(f"{name}\n{len(paths):,} {verdict}", [(p, true, answered) for p in paths])

    def table(self) -> Table:
        classes, cells = self._classes, self._cells
        header = ["class", "precision", "recall", "images", *(f"as {one.name}" for one in classes)]
        return header, (
            [one.name, one.precision, one.recall, one.images]
            + [len(cells.get((true, answered), ())) for answered in range(len(classes))]
            for true, one in enumerate(classes)
        )

    def _keep(self) -> None:
        folders, layout, controller = self._folders, self._read_as, self.controller
        offer = "Show", lambda: controller.go_to("quality/accuracy")
        text = "Kept. The accuracy chart now counts these images too."
        controller.submit(
            "Keeping the test set",
            lambda project, job: project.evaluate(folders, keep=True, job=job, layout=layout),
            on_done=lambda _: controller.notify(text, offer=offer),
        )

    def show_scores(self, evaluation: Evaluation, accuracy: Accuracy) -> None:
        used = sorted({index for cell in evaluation.cells for index in cell})
        place = {index: at for at, index in enumerate(used)}
        self._classes = [evaluation.classes[index] for index in used]
        self._cells = {(place[t], place[a]): paths for (t, a), paths in evaluation.cells.items()}
        refused = f"{evaluation.refused:,}" if evaluation.refused else "None"
        self.detail.setText(
            f"of {evidence(accuracy)} are nearest to their true class, "
            f"likely {interval(accuracy)}. "
            f"{refused} would be answered unknown."
        )
        if score := evaluation.inspection:
            named = self.detail.text() if evaluation.cells else "get the right verdict."
            self.detail.setText(f"{named}\n{score.paragraph}")
        counts = {cell: len(paths) for cell, paths in self._cells.items()}
        self.matrix.show_counts([one.name for one in self._classes], counts)
        self.scores.set_items(
            sorted(self._classes, key=lambda one: (not one.images, one.recall or 0))
        )
        self.scores.select_row(0)

    def _show_class(self, listed: int) -> None:
        if listed < 0:
            return
        one = self.scores.items[listed]
        true = self._classes.index(one)
        self.matrix.mark(true)
        images = [(p, t, a) for (t, a), paths in self._cells.items() if t == true for p in paths]
        images.sort(key=lambda image: (image[2] == true, image[2]))
        wrong = sum(answered != true for _, _, answered in images)
        self._show_images(f"{one.name}\n{wrong:,} of {len(images):,} mistaken", images)

    def _show_images(self, caption: str, images: list[tuple[str, int, int]]) -> None:
        self.caption.setText(caption)
        self.images.set_items(images)
        self.images.scrollToTop()

    def _tile(self, image: tuple[str, int, int]) -> Tile:
        path, true, answered = image
        answer, badge = self._classes[answered].name, "" if true == answered else "close"
        tip = f"Answered {answer}\n{path}"
        return Tile(self._thumbnails.get(path), answer, tone="danger", badge=badge, tip=tip)

    def _enlarge(self, place: int) -> None:
        ExplainDialog(
            self, self.controller, [path for path, _, _ in self.images.items], place
        ).open()
