"""Marking the thing on an example that is not taught yet."""

from dataclasses import replace

from PySide6.QtGui import QImage

from handful.app.controller import Controller
from handful.app.views.teach.editor import LessonEditor
from handful.app.widgets.marks import MarkDialog
from handful.core.common.boxes import Box
from handful.core.common.results import Shot
from handful.core.images.sources import Source


def mark(controller: Controller, editor: LessonEditor, shot: Shot) -> None:
    def keep(boxes: tuple[Box, ...]) -> None:
        editor.exchange(draft, shot, replace(shot, boxes=boxes))

    draft = editor.current
    others = [
        (other.name, box)
        for other in editor.drafts
        for same in other.shots
        if other is not draft and same.digest == shot.digest
        for box in same.boxes
    ]
    picture = QImage.fromData(shot.picture)
    dialog = MarkDialog(editor, draft.name.strip(), picture, shot.boxes, keep, others)
    dialog.open()
    if not shot.boxes:
        propose_a_box(controller, dialog, shot.picture)


def propose_a_box(controller: Controller, dialog: MarkDialog, picture: bytes) -> None:
    """It appears in the open dialog when it is ready. Drawing needs none, so a failure is quiet."""
    proposing = controller.submit(
        "",
        lambda project, job: project.propose_box(Source("example", picture), job),
        on_done=dialog.propose,
        on_error=lambda _: None,
    )
    dialog.finished.connect(proposing.abandon)
