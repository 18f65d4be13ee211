"""A class's name over a row of its pictures, for comparing classes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.theme import font, theme
from handful.app.widgets.painting import paint_rounded, paint_thumbnail
from handful.app.widgets.text import paint_name, tooltip
from handful.app.worker import Task
from handful.core.common.snapshots import ClassInfo, ExampleInfo
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.core.project import Project

SIDE, GAP, NAME_HEIGHT = 56, 5, 22


class ClassStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.info: ClassInfo | None = None
        self.examples: Sequence[ExampleInfo] = ()
        self.setFixedHeight(NAME_HEIGHT + SIDE)

    def show_class(self, info: ClassInfo, examples: Sequence[ExampleInfo] = ()) -> None:
        self.info, self.examples = info, examples
        self.setToolTip(tooltip(info.name))
        self.setAccessibleName(info.name)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.info is None:
            return
        room = max(1, (self.width() + GAP) // (SIDE + GAP))
        step = (self.width() + GAP) / room
        with QPainter(self) as painter:
            name = QRectF(0, 0, self.width(), NAME_HEIGHT - 3)
            paint_name(painter, name, self.info.name, font(bold=True))
            if (cover := self.info.thumbnail) is None:
                area = QRectF(0, NAME_HEIGHT, self.width(), SIDE)
                paint_rounded(painter, area, theme.colour("hover"), 8)
                origin = "the base model" if self.info.examples else "its name"
                painter.setFont(font("small"))
                painter.setPen(theme.colour("muted"))
                text = f"No pictures\nKnown from {origin}"
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
                return
            # From all through the class, since its first pictures are often of one sitting.
            spread = self.examples[:: max(1, len(self.examples) // room)][:room]
            for place, picture in enumerate([one.thumbnail for one in spread] or [cover]):
                area = QRectF(place * step, NAME_HEIGHT, step - GAP, SIDE)
                paint_thumbnail(painter, area, picture, 6)


def load_strips(
    controller: Controller, strips: Sequence[ClassStrip], classes: Sequence[ClassInfo]
) -> Task:
    """Name the classes at once, and show their pictures when the worker has them."""

    def work(project: "Project", job: Job) -> list[tuple[ExampleInfo, ...]]:
        # An edit that is ahead in the queue may rename a class, or take it away.
        names = {info.id: info.name for info in project.snapshot().classes}
        return [project.examples(names[one.id]) if one.id in names else () for one in classes]

    def show(loaded: Sequence[Sequence[ExampleInfo]]) -> None:
        for strip, info, examples in zip(strips, classes, loaded, strict=True):
            strip.show_class(info, examples)

    show([()] * len(classes))
    return controller.submit("", work, on_done=show)
