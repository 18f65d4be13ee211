"""Marking the thing in a picture under review, which teaches the picture with its marks."""

from PySide6.QtGui import QImage

from handful.app.controller import Controller
from handful.app.views.review.corrections import Corrections
from handful.app.views.review.grid import ReviewGrid
from handful.app.widgets.lazy_pictures import preview_of
from handful.app.widgets.marks import MarkDialog
from handful.core.common.boxes import Box


def mark_current(controller: Controller, grid: ReviewGrid, corrections: Corrections) -> None:
    row, results = grid.current_row(), grid.results
    if row is None or results is None or row not in corrections.teachable():
        return
    result, example = grid.result(row), results.examples.get(results.entries[row].digest)
    # An unknown picture's box is on what differs from all that was taught, and wants a name.
    naming = result.label is None and result.box is not None
    before = example.boxes if example else (result.box,) if naming and result.box else ()

    def save(boxes: tuple[Box, ...]) -> None:
        if example is not None:
            controller.submit(
                "Saving the marks",
                lambda project, job: project.mark(example.id, boxes, job),
                saves=True,
            )
        elif boxes:
            corrections.ask_for_marked_class(result.path, boxes)

    def edit(picture: QImage) -> None:
        name = result.label if example and result.label else ""
        dialog = MarkDialog(grid, name, picture, before, lambda _: None)
        dialog.accepted.connect(lambda: save(dialog.editor.boxes))
        if example is None:
            dialog.action_button.setText("Choose its class…")
            dialog.action_button.setEnabled(bool(before))
            dialog.editor.changed.connect(
                lambda: dialog.action_button.setEnabled(bool(dialog.editor.boxes))
            )
        if not before and result.box is not None:
            dialog.propose(result.box)
        elif not before:
            proposing = controller.submit(
                "",
                lambda project, job: project.propose_box(results.source(row), job),
                on_done=dialog.propose,
                on_error=lambda _: None,  # the user can draw one without
            )
            dialog.finished.connect(lambda: proposing.abandon())
        dialog.open()

    controller.run_briefly("", lambda _: preview_of(results.source(row).read()), on_done=edit)
