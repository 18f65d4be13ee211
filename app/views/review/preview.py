"""One image, large, with the reasons for its answer."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from handful.app.controller import Controller
from handful.app.theme import font
from handful.app.views.review import cards
from handful.app.widgets.answer_parts import MatchBars, Picture
from handful.app.widgets.boxes import box_tone, class_colours, marked_classes, outlines_of
from handful.app.widgets.controls import button, icon_button
from handful.app.widgets.layout import STRETCH, Card, Part, column, holding, row
from handful.app.widgets.lazy_pictures import as_qimage, path_of, previews
from handful.app.widgets.legend import Legend, entries_of
from handful.app.widgets.painting import paint_thumbnail
from handful.app.widgets.text import ElidedLabel, Label, paint_text, set_tone, tooltip
from handful.app.worker import Task
from handful.core.common.answers import Prediction
from handful.core.common.boxes import Box
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.review.explanation import Explanation
from handful.core.review.matching import file_name
from handful.core.review.results import Result

if TYPE_CHECKING:
    from handful.core.project import Project

NEIGHBOURS = 4
ROOMY = 420  # pixels of height


class Small(NamedTuple):
    name: str
    path: str
    thumbnail: bytes | None


class _Strip(QWidget):
    """A few small pictures with captions, or many in rows without."""

    def __init__(self) -> None:
        super().__init__()
        self.pictures: Sequence[Small] = ()
        self.setFixedHeight(82)

    def set_pictures(self, pictures: Sequence[Small]) -> None:
        self.pictures = pictures
        self.setToolTip(
            tooltip("\n".join(f"{one.name}: {file_name(one.path)}" for one in pictures))
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        count = len(self.pictures)
        lines = 1 if count <= 5 else 2 if count <= 14 else 3
        across, gap = max(NEIGHBOURS, math.ceil(count / lines)), 6 / lines
        width, height = (self.width() + gap) / across, 70 if lines == 1 else 84 / lines
        with QPainter(self) as painter:
            for place, one in enumerate(self.pictures):
                left, top = place % across * width, place // across * height
                area = QRectF(left, top, width - gap, height - gap)
                paint_thumbnail(painter, area, one.thumbnail, 6 / lines)
                if lines == 1:
                    caption = QRectF(left, 65, area.width(), 17)
                    paint_text(painter, caption, one.name, font("small"), "muted")


class Preview(Card):
    """Stacked beside a grid, or `wide` with the picture on the left."""

    def __init__(
        self, controller: Controller, *, wide: bool = False, deciding: bool = False
    ) -> None:
        self.picture = Picture()
        self.verdict = ElidedLabel(look="heading")
        self.file_name = ElidedLabel(look="small")
        self.matches = MatchBars(numbered=deciding)
        self.strip, self.legend = _Strip(), Legend("Counts in this picture")
        self.legend.setMaximumHeight(600 if wide else 112)
        self.note = Label(look="small", wrap=True)
        self.note.setMinimumHeight(self.note.fontMetrics().height())  # so that nothing jumps
        self.why = button("Why?", self.refresh, icon="eye")
        self.why.setCheckable(True)
        self.why.setToolTip(tooltip("Light up the regions that drove the match (E)"))
        self.mark_button = icon_button("mark", "Mark the thing with a box, and teach it (B)")
        words = column(self.verdict, self.file_name, spacing=0)
        heading = row((words, 1), self.mark_button, self.why, spacing=4)
        facts = column(
            heading, self.matches, self.note, self.strip, (self.legend, 100 * wide), spacing=6
        )
        if wide:
            facts.addStretch(1)
            side = holding(facts)
            side.setFixedWidth(300)
            super().__init__(row((self.picture, 1), side, spacing=16))
        else:
            super().__init__((self.picture, 1), facts, margins=12)
            self.setMinimumSize(240, 260)
        self.path: str | None = None
        self._image: str | Source | None = None
        self._version: object = None
        self._controller, self._wide = controller, wide
        self._answer: Prediction | None = None
        self._stack: list[Small] = []
        self._neighbours: list[Small] = []
        self._remark = ""
        self._overlay: QImage | None = None
        self._task: Task | None = None
        self._pictures = previews(self)
        self._pictures.loaded.connect(self._show_picture)
        # An arrow key held down passes many images that nobody looks at.
        self._pause = QTimer(self, singleShot=True, interval=60)
        self._pause.timeout.connect(self._ask)
        self.show_image(None)

    def show_image(self, image: str | Source | None, version: object = None) -> None:
        self.path = path = None if image is None else path_of(image)
        self._image, self._version, self._overlay, self._answer = image, version, None, None
        self._stack, self._neighbours, self._remark = [], [], ""
        self.picture.marks = self.picture.outlines = ()
        self.legend.set_items([])
        self.verdict.setText("" if path else "No picture selected")
        set_tone(self.verdict, "")
        self.matches.set_matches(())
        self.file_name.setText(file_name(path) if path else "Click one, or press an arrow key.")
        self.file_name.setToolTip(tooltip(path or ""))
        self.why.setEnabled(path is not None)
        self.why.setVisible(path is not None and not self._controller.finds_objects)
        self.mark_button.hide()
        self._show_strip()
        self.refresh()

    def show_result(
        self, result: Result, image: str | Source, version: object, marks: Sequence[Box]
    ) -> None:
        """With the answer at hand, only the reasons have to wait for the worker."""
        if (result.path, version) != (self.path, self._version):
            self.show_image(image, version)
        counts = self._controller.finds_objects
        self.picture.marks = () if counts else marks
        if counts:
            colours = class_colours(self._controller.snapshot)
            self.picture.outlines = outlines_of(result.regions, colours)
            self.legend.set_items(entries_of(result.counts, colours, result.regions))
        self.mark_button.setVisible(not counts and result.status not in ("unreadable", "missing"))
        self._show_answer(result, cards.verdict(result), cards.tone_of(result))
        self.why.setEnabled(result.best is not None)
        if result.best is None or counts:
            self.stop()
            self._remark = cards.excuse(result)
            self._show_strip()

    def show_stack(self, frames: Sequence[tuple[Result, bytes | None]]) -> None:
        """A decision holds for all the frames, so they take the nearest examples' place."""
        self._stack = [Small(cards.verdict(one), one.path, small) for one, small in frames]
        self._show_strip()

    def refresh(self) -> None:
        self.stop()
        self._show_picture()
        has_reasons = not self._controller.finds_objects and (
            self._answer is None or self._answer.best
        )
        if self.path is not None and has_reasons:
            self._pause.start()

    def stop(self) -> None:
        self._pause.stop()
        if self._task is not None:
            self._task.abandon()

    def _show_picture(self) -> None:
        shown = self._overlay if self.why.isChecked() else None
        if shown is None and self._image is not None:
            shown = self._pictures.get(self._image, self._version)
        answer = self._answer
        tone = box_tone(answer, marked_classes(self._controller.snapshot)) if answer else ""
        self.picture.set_image(shown, answer.box if answer else None, tone)

    def _show_strip(self) -> None:
        self.strip.set_pictures(self._stack or self._neighbours)
        burst = f"A burst of {len(self._stack)}, decided together"
        self.note.setText(burst if self._stack else self._remark)
        # In a low window the picture comes first, then a burst's frames, then the matches.
        roomy = self._wide or self.height() >= ROOMY
        counts = self._controller.finds_objects
        self.legend.setHidden(not counts)
        self.matches.setHidden(counts or (not roomy and bool(self._stack)))
        self.strip.setHidden(counts or not (roomy or self._stack))
        self.note.setHidden(
            not self._remark if counts else self.strip.isHidden() and bool(self._neighbours)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_strip()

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

        self._task = self._controller.submit("", work, on_done=self._explain, on_error=self._fail)

    def _show_answer(self, answer: Prediction, title: str, tone: str) -> None:
        self._answer = answer
        self.verdict.setText(title)
        set_tone(self.verdict, tone)
        self.matches.set_matches(answer.matches, known=answer.label == answer.best)
        self._show_picture()

    def _explain(self, found: tuple[Explanation, QImage | None]) -> None:
        explanation, self._overlay = found
        if not isinstance(self._answer, Result):
            label = explanation.prediction.label
            tone = "classify" if label else "warning"
            self._show_answer(explanation.prediction, label or "Unknown", tone)
        self._neighbours = [Small(n.name, n.source, n.thumbnail) for n in explanation.neighbours]
        self._remark = (
            "Nearest taught examples"
            if self._neighbours
            else "No picture that you taught is close."
        )
        self._show_strip()
        self._show_picture()

    def _fail(self, error: HandfulError) -> None:
        self._remark = str(error)
        self._show_strip()


class LargeView(QDialog):
    """A window-sized look at one image of several."""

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
        self.setLayout(column((preview, 1), bar, margins=14, spacing=10))
        for key, target in {
            "Left": back,
            "Right": onward,
            "E": preview.why,
            "Space": close,
        }.items():
            QShortcut(key, self).activated.connect(target.click)
        self.finished.connect(preview.stop)
        self.setFocus()
        self.resize(parent.window().size() * 0.9)

    def show_place(self, place: int, count: int) -> None:
        self.place = place
        self._position.setText(f"{place + 1:,} of {count:,}")


class ExplainDialog(LargeView):
    """For images that are not under review. Left and right step through `paths`."""

    def __init__(
        self, parent: QWidget, controller: Controller, paths: Sequence[str], place: int = 0
    ) -> None:
        super().__init__(parent, Preview(controller, wide=True))
        self._paths = paths
        self.stepped.connect(self._step)
        self._step(place)

    def _step(self, by: int) -> None:
        self.show_place(min(max(self.place + by, 0), len(self._paths) - 1), len(self._paths))
        self.preview.show_image(self._paths[self.place])
