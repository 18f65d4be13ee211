"""What the window asks of a page."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.widgets.layout import Part, column, row
from handful.app.widgets.text import ElidedLabel, Label
from handful.core.common.snapshots import Snapshot

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike


class Page(QWidget):
    """Built when first shown. A page that needs a project is deleted when that project closes."""

    drop_hint = ""  # such as "Drop to evaluate": drops and pastes then go to `receive`
    room_wanted = Signal()  # `wants_room` may have changed

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Called while the page is in sight, or as it comes into sight, if the project changed."""

    def show_part(self, part: str) -> None:
        """Bring forward one part of a page that has several, as in `go_to("quality/heatmap")`."""

    def focus_search(self) -> bool:
        """For Ctrl+F. False if the page has no search in sight; the class list's is used then."""
        return False

    def receive(self, images: "list[ImageLike]") -> None:
        """Dropped, pasted or chosen paths (of files or folders) and pictures in memory."""

    def receive_text(self, text: str) -> bool:
        """Pasted text. False if the page has no use for it."""
        return False

    def wants_room(self) -> bool:
        """Whether the list of classes beside it should give way for now."""
        return False

    def untaught_pictures(self) -> int:
        """How many the page holds that would go if the project closed."""
        return 0

    def arrange(self, title: str, subtitle: str, *body: Part, tools: tuple[Part, ...] = ()) -> None:
        """Lay the page out like every other: a heading with `tools` on its right, over `body`."""
        words = column(Label(title, "title"), ElidedLabel(subtitle, "muted"), spacing=0)
        self.setLayout(column(row((words, 1), *tools), *body, spacing=12, margins=(20, 14, 20, 16)))
