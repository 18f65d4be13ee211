"""Letting the user draw marks: boxes that say where the thing is."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QKeyEvent, QPainter
from PySide6.QtWidgets import QWidget

from handful.app.widgets.boxes import bright, paint_box, rectangle
from handful.app.widgets.canvas import BoxCanvas
from handful.app.widgets.controls import button
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import STRETCH, row
from handful.app.widgets.text import Label
from handful.app.widgets.zooming import Action, is_plain
from handful.core.common.boxes import Box


class MarkEditor(BoxCanvas):
    def __init__(self, picture: QImage | None = None, boxes: Sequence[Box] = ()) -> None:
        super().__init__()
        self.setAccessibleName("Marks on the picture")
        self.set_picture(picture or QImage(), boxes)

    def set_picture(
        self, picture: QImage, boxes: Sequence[Box] = (), others: Sequence[tuple[str, Box]] = ()
    ) -> None:
        """`others` are the marks of other classes, by name. They are shown, and not edited."""
        self.boxes, self._others, self.current = tuple(boxes), others, len(boxes) - 1
        self.proposal: Box | None = None
        self.show_picture(picture)

    def propose(self, box: Box | None) -> None:
        self.proposal = box
        self.update()

    def accept_proposal(self) -> None:
        if self.proposal is not None:
            box, self.proposal = self.proposal, None
            self.put(-1, box)

    def put(self, index: int, box: Box) -> None:
        self.current = len(self.boxes) if index < 0 else index
        self._splice(self.current, box)

    def remove_current(self) -> None:
        if self.boxes:
            gone, self.current = self.current % len(self.boxes), len(self.boxes) - 2
            self._splice(gone)

    def click(self, at: QPointF, button: Qt.MouseButton) -> None:
        super().click(at, button)
        if self.current < 0 and self.proposal and rectangle(self.frame, self.proposal).contains(at):
            self.accept_proposal()

    def paint_boxes(self, painter: QPainter) -> None:
        frame = self.frame
        for name, box in self._others:
            paint_box(painter, frame, box, "muted")
            self.paint_tag(painter, box, name, bright("muted"))
        if self.proposal is not None:
            paint_box(painter, frame, self.proposal, "classify", dashed=True)
            self.paint_tag(painter, self.proposal, "Proposed", bright("classify"))
        for index, box in enumerate(self.boxes):
            if not (self.held and index == self.current):
                paint_box(painter, frame, box)
        if self.held:
            paint_box(painter, frame, self.held)

    def action_for(self, event: QKeyEvent) -> Action | None:
        if event.key() == Qt.Key.Key_A and is_plain(event) and self.proposal is not None:
            return self.accept_proposal
        return super().action_for(event)

    def _splice(self, index: int, *boxes: Box) -> None:
        self.boxes = (*self.boxes[:index], *boxes, *self.boxes[index + 1 :])
        self.update()
        self.changed.emit()


class MarkDialog(Dialog):
    """Edits the marks on one picture, and gives them to `on_marks` if they have changed."""

    def __init__(
        self,
        parent: QWidget,
        name: str,
        picture: QImage,
        boxes: Sequence[Box],
        on_marks: Callable[[tuple[Box, ...]], object],
        others: Sequence[tuple[str, Box]] = (),
    ) -> None:
        editor = MarkEditor()
        editor.set_picture(picture, boxes, others)
        editor.setMinimumHeight(min(420, parent.window().height() - 240))
        accept = button("Use the proposed box", editor.accept_proposal, icon="sparkle")
        remove = button("Remove mark", editor.remove_current, icon="trash")
        keys = Label(_KEYS, "small", wrap=True)
        title = f"Drag a box around “{name}”" if name else "Drag a box around the thing"
        body = (editor, 1), row(accept, remove, STRETCH), keys
        super().__init__(parent, title, "Save marks", *body, width=720)
        self.editor, self.accept_button, self.remove_button = editor, accept, remove
        editor.changed.connect(self._refresh)
        self.accepted.connect(lambda: editor.boxes == tuple(boxes) or on_marks(editor.boxes))
        self._refresh()
        editor.setFocus()

    def propose(self, box: Box | None) -> None:
        self.editor.propose(box)
        self._refresh()

    def _refresh(self) -> None:
        self.accept_button.setVisible(self.editor.proposal is not None)
        self.remove_button.setEnabled(bool(self.editor.boxes))


_KEYS = (
    "Arrow keys move a mark, and with Shift they resize it. N adds one, Space picks the next, "
    "Delete removes it, and A takes the proposed box. The wheel zooms."
)
