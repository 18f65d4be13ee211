"""One picture, large, with the reasons for its answer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from handful.app.controller import Controller
from handful.app.theme import font
from handful.app.views.review import cards
from handful.app.widgets.answer_parts import MatchBars
from handful.app.widgets.boxes import box_tone, class_colours, marked_classes, outlines_of
from handful.app.widgets.controls import button
from handful.app.widgets.dialogs import main_window
from handful.app.widgets.layout import STRETCH, Card, Part, column, holding, row
from handful.app.widgets.lazy_pictures import as_qimage, path_of
from handful.app.widgets.legend import Legend, entries_of
from handful.app.widgets.lists import ItemView, ThumbnailGrid, Tile
from handful.app.widgets.painting import paint_thumbnail
from handful.app.widgets.text import ElidedLabel, Label, NameLabel, paint_name, set_tone, tooltip
from handful.app.widgets.verdicts import headline
from handful.app.widgets.viewer import Viewer
from handful.app.worker import Task
from handful.core.common.answers import Prediction
from handful.core.common.boxes import Box
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.review.explanation import Explanation, Neighbour
from handful.core.review.matching import file_name
from handful.core.review.results import Result

if TYPE_CHECKING:
    from handful.core.project import Project

NEIGHBOURS = 4
FRAME_SIDE = 64


class _Neighbours(ItemView[Neighbour]):
    def __init__(self) -> None:
        super().__init__(QSize(200, 58), one_column=True)
        self.setAccessibleName("Nearest taught examples")
        self.setSelectionMode(ItemView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def describe(self, item: Neighbour) -> str:
        return f"{item.name}\n{file_name(item.source)}"

    def paint_item(
        self, painter: QPainter, area: QRectF, item: Neighbour, *, selected: bool, hovered: bool
    ) -> None:
        paint_thumbnail(painter, QRectF(area.left(), area.top(), 68, 52), item.thumbnail, 6)
        paint_name(painter, area.adjusted(76, 0, 0, -6), item.name, font("small"))


class _Burst(ThumbnailGrid[Tile]):
    def __init__(self) -> None:
        super().__init__(lambda tile: tile, FRAME_SIDE, 0)
        self.setAccessibleName("Frames of the burst")
        self.setSelectionMode(ItemView.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWrapping(False)
        self.setFixedHeight(FRAME_SIDE + 2)


class Preview(Card):
    def __init__(self, controller: Controller, *, deciding: bool = False) -> None:
        self.viewer, self.burst = Viewer(), _Burst()
        self.verdict = NameLabel(look="heading")
        self.file_name = ElidedLabel(look="small")
        self.matches = MatchBars(numbered=deciding)
        self.neighbours, self.legend = _Neighbours(), Legend("Counts in this picture")
        self.note, self.burst_note = Label(look="small", wrap=True), Label(look="small")
        self.why = button("Why?", self.refresh, icon="eye")
        self.why.setCheckable(True)
        self.why.setToolTip(tooltip("Light up the regions that drove the match (E)"))
        self.mark_button = button("Mark…", icon="mark")
        self.mark_button.setToolTip(tooltip("Mark the thing with a box, and teach it (B)"))
        counts = controller.finds_objects
        facts = (self.legend, 1) if counts else (self.neighbours, 1)
        tools = row(self.why, self.mark_button, STRETCH)
        side = holding(column(self.verdict, self.matches, self.note, facts, tools, spacing=6))
        side.setFixedWidth(280)
        self._frames = holding(row(self.burst_note, (self.burst, 1)))
        bar = row((self.file_name, 1), *self.viewer.tools, spacing=0, margins=(4, 0, 0, 0))
        picture = column(bar, (self.viewer, 1), self._frames, spacing=2)
        super().__init__(row((picture, 1), side, spacing=14), margins=(8, 6, 14, 8))
        self.matches.setHidden(counts)
        self.why.setHidden(counts)
        self._frames.hide()
        self.path: str | None = None
        self._version: object = None
        self._controller, self._counts = controller, counts
        self._answer: Prediction | None = None
        self._task: Task | None = None
        # An arrow key held down passes many images that nobody looks at.
        self._pause = QTimer(self, singleShot=True, interval=60)
        self._pause.timeout.connect(self._ask)

    def show_image(self, image: str | Source, version: object = None) -> None:
        self.path, self._version, self._answer = path_of(image), version, None
        self.viewer.box, self.viewer.marks, self.viewer.outlines = None, (), ()
        self.viewer.show_image(image, version)
        self.neighbours.set_items([])
        self.matches.set_matches(())
        self.verdict.clear()
        self.note.clear()
        self.file_name.setText(file_name(self.path))
        self.file_name.setToolTip(tooltip(self.path))
        self.mark_button.hide()
        self.refresh()

    def show_result(
        self, result: Result, image: str | Source, version: object, marks: Sequence[Box]
    ) -> None:
        """With the answer at hand, only the reasons have to wait for the worker."""
        if (result.path, version) != (self.path, self._version):
            self.show_image(image, version)
        if self._counts:
            colours = class_colours(self._controller.snapshot)
            self.viewer.outlines = outlines_of(result.regions, colours)
            self.legend.set_items(entries_of(result.counts, colours, result.regions))
        else:
            self.viewer.marks = marks
        self.mark_button.setHidden(self._counts or result.status in ("unreadable", "missing"))
        self._show_answer(result, cards.verdict(result), cards.tone_of(result))
        self.why.setEnabled(result.best is not None)
        if result.best is None or self._counts:
            self.stop()
            self.note.setText(cards.excuse(result))

    def show_burst(self, frames: Sequence[Tile], place: int) -> None:
        self._frames.setVisible(len(frames) > 1)
        self.burst_note.setText(
            f"Frame {place + 1} of {len(frames)}, decided together\n↑ and ↓ step through them"
        )
        self.burst.set_items(frames)
        self.burst.select_row(place)

    def refresh(self) -> None:
        self.stop()
        if not self.why.isChecked():
            self.viewer.show_overlay(None)
        if not self._counts and (self._answer is None or self._answer.best):
            self._pause.start()

    def stop(self) -> None:
        self._pause.stop()
        if self._task is not None:
            self._task.abandon()

    def _ask(self) -> None:
        path, regions = self.path, self.why.isChecked()
        if path is None or self._controller.snapshot is None:
            return

        def work(project: "Project", job: Job) -> tuple[Explanation, QImage | None]:
            try:
                found = project.review.explain(path, job, neighbours=NEIGHBOURS, regions=regions)
            except HandfulError as error:  # browsing is no moment to ask about a download
                raise HandfulError(str(error)) from error
            return found, as_qimage(found.overlay) if found.overlay else None

        self._task = self._controller.submit(
            "", work, on_done=self._explain, on_error=lambda error: self.note.setText(str(error))
        )

    def _show_answer(self, answer: Prediction, title: str, tone: str) -> None:
        self._answer = answer
        self.verdict.setText(title)
        set_tone(self.verdict, tone)
        self.matches.set_matches(answer.matches, known=answer.label == answer.best)
        self.viewer.box = None if self._counts else answer.box
        self.viewer.tone = box_tone(answer, marked_classes(self._controller.snapshot))
        self.viewer.update()

    def _explain(self, found: tuple[Explanation, QImage | None]) -> None:
        explanation, overlay = found
        if not isinstance(self._answer, Result):
            self._show_answer(explanation.prediction, *headline(explanation.prediction))
        self.neighbours.set_items(explanation.neighbours)
        self.note.setText(
            "Nearest taught examples"
            if explanation.neighbours
            else "No picture that you taught is close."
        )
        self.viewer.show_overlay(overlay)


class LargeView(QDialog):
    """A window-sized look at one picture of several."""

    stepped = Signal(int)

    def __init__(self, parent: QWidget, preview: Preview, tools: Part = STRETCH) -> None:
        super().__init__(parent)
        self.setWindowTitle("Handful")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.preview, self.place = preview, 0
        self._position = Label(look="muted")
        back = button("Previous", lambda: self.stepped.emit(-1), icon="left")
        onward = button("Next", lambda: self.stepped.emit(1), icon="right")
        close = button("Close", self.reject)
        bar = row(back, onward, self._position, tools, close)
        bar.setStretch(3, 1)
        self.setLayout(column((preview, 1), bar, margins=12, spacing=8))
        for key, target in {
            "Left": back,
            "Right": onward,
            "E": preview.why,
            "Space": close,
        }.items():
            QShortcut(key, self).activated.connect(target.click)
        self.finished.connect(preview.stop)
        preview.viewer.setFocus()
        self.resize(main_window(parent).size() * 0.96)

    def show_place(self, place: int, count: int) -> None:
        if place != self.place:
            self.preview.viewer.fit()
        self.place = place
        self._position.setText(f"{place + 1:,} of {count:,}")


class ExplainDialog(LargeView):
    """For pictures that are not in a grid of answers. Left and right step through `paths`."""

    def __init__(
        self, parent: QWidget, controller: Controller, paths: Sequence[str], place: int = 0
    ) -> None:
        super().__init__(parent, Preview(controller))
        self._paths = paths
        self.stepped.connect(self._step)
        self._step(place)

    def _step(self, by: int) -> None:
        self.show_place(min(max(self.place + by, 0), len(self._paths) - 1), len(self._paths))
        self.preview.show_image(self._paths[self.place])
