"""What the quality page asks of each of its parts."""

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.core.common.snapshots import Snapshot

SIDE_WIDTH = 270  # of the column on the right


class QualityPart(QWidget):
    """Built when first shown."""

    drop_hint = ""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Called while the part is in sight, or as it comes into sight, if the project changed."""
