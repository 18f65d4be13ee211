"""Drawing the region of each picture that is inspected."""

from collections.abc import Callable

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from handful.app.widgets.controls import button
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import STRETCH, row
from handful.app.widgets.marks import MarkEditor
from handful.app.widgets.text import Label
from handful.core.common.boxes import WHOLE_PICTURE, Box


class RegionDialog(Dialog):
    def __init__(
        self, parent: QWidget, picture: QImage, region: Box | None, chosen: Callable[[Box], object]
    ) -> None:
        editor = MarkEditor(picture, [region] if region else [])
        editor.setMinimumHeight(min(420, parent.window().height() - 260))
        about = Label(
            "Nothing outside it is looked at, in any picture. Leave room for the part to shift.",
            "muted",
            wrap=True,
        )
        whole = button("Use the whole picture", editor.remove_current, icon="fit")
        body = about, (editor, 1), row(whole, STRETCH)
        super().__init__(parent, "Drag a box around what to inspect", "Save", *body, width=720)
        self.editor = editor
        editor.changed.connect(self._keep_newest)
        self.accepted.connect(lambda: chosen(editor.boxes[0] if editor.boxes else WHOLE_PICTURE))
        editor.setFocus()

    def _keep_newest(self) -> None:
        if len(self.editor.boxes) > 1:
            self.editor.set_picture(self.editor.picture, self.editor.boxes[-1:])
