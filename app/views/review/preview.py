"""One image, large, with the reasons for its answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from handful.app.controller import Controller
from handful.app.theme import font
from handful.app.widgets.answer_parts import MatchBars, Picture
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.lazy_pictures import as_qimage, previews
from handful.app.widgets.painting import paint_thumbnail
from handful.app.widgets.text import ElidedLabel, Label, paint_text, set_tone, tooltip
from handful.app.worker import Task
from handful.core.common.answers import Match
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.review.explanation import Explanation, Neighbour
from handful.core.review.results import Result

if TYPE_CHECKING:
    from handful.core.project import Project

NEIGHBOURS = 4
_TONES = {"decided": "good", "predicted": "classify", "unknown": "warning", "unreadable": "danger"}


class _Neighbours(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.neighbours: Sequence[Neighbour] = ()
        self.setFixedHeight(82)

    def set_neighbours(self, neighbours: Sequence[Neighbour]) -> None:
        self.neighbours = neighbours
        lines = (
            f"{one.name}: {Path(one.source).name} (cosine {one.cosine:.2f})" for one in neighbours
        )
        self.setToolTip(tooltip("\n".join(lines)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        step = (self.width() + 6) / NEIGHBOURS
        with QPainter(self) as painter:
            for place, one in enumerate(self.neighbours):
                paint_thumbnail(painter, QRectF(place * step, 0, step - 6, 64), one.thumbnail, 6)
                caption = QRectF(place * step, 65, step - 6, 17)
                paint_text(painter, caption, one.name, font("small"), "muted")


class Preview(Card):
    """Stacked beside a grid, or `wide` with the picture on the left."""

    def __init__(self, controller: Controller, *, wide: bool = False) -> None:
        self.picture = Picture()
        self.verdict = ElidedLabel(look="heading")
        self.file_name = ElidedLabel(look="small")
        self.matches = MatchBars(numbered=not wide)
        self.neighbours = _Neighbours()
        self.note = Label(look="small", wrap=True)
        self.note.setMinimumHeight(self.note.fontMetrics().height())  # so that nothing jumps
        self.why = button("Why?", self.refresh, icon="eye")
        self.why.setCheckable(True)
        self.why.setToolTip(tooltip("Light up the regions that drove the match (E)"))
        heading = row((column(self.verdict, self.file_name, spacing=0), 1), self.why)
        facts = column(heading, self.matches, self.note, self.neighbours)
        if wide:
            facts.addStretch()
            side = holding(facts)
            side.setFixedWidth(300)
            super().__init__(row((self.picture, 1), side, spacing=16))
        else:
            super().__init__((self.picture, 1), facts, margins=12)
        self.path: str | None = None
        self._controller = controller
        self._answered = False
        self._overlay: QImage | None = None
        self._task: Task | None = None
        self._pictures = previews(self)
        self._pictures.loaded.connect(self._show_picture)
        # An arrow key held down passes many images that nobody looks at.
        self._pause = QTimer(self, singleShot=True, interval=60)
        self._pause.timeout.connect(self._ask)
        self.show_image(None)

    def show_image(self, path: str | None) -> None:
        self.path, self._overlay, self._answered = path, None, False
        self._show_verdict("" if path else "No image selected", "", ())
        self.file_name.setText(Path(path).name if path else "Click one, or press an arrow key.")
        self.file_name.setToolTip(tooltip(path or ""))
        self.note.setText("")
        self.neighbours.set_neighbours(())
        self.why.setEnabled(path is not None)
        self.refresh()

    def show_result(self, result: Result, matches: Sequence[Match]) -> None:
        """With the answer at hand, only the reasons have to wait for the worker."""
        if result.path != self.path:
            self.show_image(result.path)
        self._answered = True
        title = result.label or result.status.capitalize()
        self._show_verdict(title, _TONES.get(result.status, ""), matches)
        if result.error:
            self.stop()
            self.note.setText(result.error)

    def refresh(self) -> None:
        self.stop()
        self._show_picture()
        if self.path is not None:
            self._pause.start()

    def stop(self) -> None:
        self._pause.stop()
        if self._task is not None:
            self._task.abandon()

    def _show_picture(self) -> None:
        overlay = self._overlay if self.why.isChecked() else None
        self.picture.set_image(overlay or (self._pictures.get(self.path) if self.path else None))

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

    def _show_verdict(self, title: str, tone: str, matches: Sequence[Match]) -> None:
        self.verdict.setText(title)
        set_tone(self.verdict, tone)
        self.matches.set_matches(matches, known=tone == "classify")

    def _explain(self, answer: tuple[Explanation, QImage | None]) -> None:
        explanation, self._overlay = answer
        if not self._answered:
            label, matches = explanation.prediction.label, explanation.prediction.matches
            self._show_verdict(label or "Unknown", "classify" if label else "warning", matches)
        self.neighbours.set_neighbours(explanation.neighbours)
        self.note.setText(
            "Nearest taught examples"
            if explanation.neighbours
            else "No picture that you taught is close. A base model carries none."
        )
        self._show_picture()

    def _fail(self, error: HandfulError) -> None:
        self.note.setText(str(error))


class ExplainDialog(QDialog):
    """A window-sized look at one image. Left and right step through `paths`."""

    def __init__(
        self, parent: QWidget, controller: Controller, paths: Sequence[str], place: int = 0
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Handful")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.preview = Preview(controller, wide=True)
        self.place, self._paths = place, paths
        self._position = Label(look="muted")
        back = button("Previous", lambda: self._step(-1), icon="left")
        onward = button("Next", lambda: self._step(1), icon="right")
        close = button("Close", self.reject)
        bar = row(back, onward, self._position, STRETCH, close)
        self.setLayout(column((self.preview, 1), bar, margins=14, spacing=10))
        keys = {"Left": back, "Right": onward, "E": self.preview.why, "Space": close}
        for key, target in keys.items():
            QShortcut(key, self).activated.connect(target.click)
        self.finished.connect(self.preview.stop)
        self.resize(parent.window().size() * 0.9)
        self._step(0)

    def _step(self, by: int) -> None:
        self.place = min(max(self.place + by, 0), len(self._paths) - 1)
        self._position.setText(f"{self.place + 1:,} of {len(self._paths):,}")
        self.preview.show_image(self._paths[self.place])
