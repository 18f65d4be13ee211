"""Drawing marks on a taught example."""

from pathlib import PurePath
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.classes.changes import change
from handful.app.widgets.marks import MarkDialog
from handful.app.worker import Task
from handful.core.common.boxes import Box
from handful.core.common.snapshots import ExampleInfo

if TYPE_CHECKING:
    from handful.core.common.examples import KeptPicture


def edit_boxes(parent: QWidget, controller: Controller, example: ExampleInfo) -> None:
    """Of every class in the picture, in a project that finds objects."""
    from handful.app.views.objects.dialog import BoxingDialog  # the window opens without NumPy

    BoxingDialog(
        parent,
        controller,
        PurePath(example.source).name,
        example.id,
        lambda project, boxes, job: project.annotate([(example.id, boxes)], job),
    ).open()


def offer_marks(parent: QWidget, controller: Controller, name: str, example: ExampleInfo) -> Task:
    """The dialog opens when the task has fetched the picture."""

    def save(boxes: tuple[Box, ...]) -> None:
        change(
            parent,
            controller,
            "Saving the marks",
            lambda project, job: project.mark(example.id, boxes, job),
            "Saved the marks." if boxes else "Removed the marks.",
        )

    def show(kept: "KeptPicture") -> None:
        from handful.app.views.teach.marking import propose_a_box  # the window opens without NumPy

        picture = QImage.fromData(kept.content)
        dialog = MarkDialog(parent, name, picture, example.boxes, save, kept.other_marks)
        dialog.open()
        if not example.boxes:
            propose_a_box(controller, dialog, kept.content)

    return controller.submit("", lambda project, job: project.picture(example.id), on_done=show)
