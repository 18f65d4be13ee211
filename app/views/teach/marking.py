"""Marking the thing on an example that is not taught yet."""

from dataclasses import replace

from PySide6.QtGui import QImage

from handful.app.controller import Controller
from handful.app.views.teach.editor import LessonEditor
from handful.app.widgets.marks import MarkDialog
from handful.core.common.boxes import Box
from handful.core.common.results import Shot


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
    MarkDialog(editor, draft.name.strip(), picture, shot.boxes, keep, others).open()
