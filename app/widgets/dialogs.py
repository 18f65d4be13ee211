"""Questions and file dialogs. A question returns at once and answers through a callback."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QEvent, QStandardPaths, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from handful.app.settings import settings
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Part, column, row
from handful.app.widgets.text import Label
from handful.core.images.formats import READABLE_SUFFIXES

_PATTERNS = " ".join(f"*{suffix}" for suffix in sorted(READABLE_SUFFIXES))
IMAGE_FILES = f"Images, zips and tables ({_PATTERNS} *.zip *.tm *.csv *.tsv);;All files (*)"


class Dialog(QDialog):
    """A title, a body, and a button named for what it does."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        action: str,
        *body: Part,
        tone: str = "",
        width: int = 460,
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Handful")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.action_button = button(action, self.accept, look="primary", tone=tone)
        self.action_button.setDefault(True)
        self.cancel_button = button("Cancel", self.reject)
        buttons = row(STRETCH, self.cancel_button, self.action_button)
        heading = Label(title, "title", wrap=True)
        self.setLayout(column(heading, *body, 6, buttons, spacing=12, margins=22))
        self.setFixedWidth(width)
        self.resize(width, self.heightForWidth(width))

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest:  # Qt makes no room for text that wraps
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        return handled

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Growing downwards only could push the buttons off the screen."""
        super().resizeEvent(event)
        room = self.screen().availableGeometry()
        if self.isVisible() and (excess := self.frameGeometry().bottom() - room.bottom()) > 0:
            self.move(self.x(), max(self.y() - excess, room.top()))


def main_window(widget: QWidget) -> QWidget:
    window = widget.window()
    while (owner := window.parentWidget()) is not None:
        window = owner.window()
    return window


def confirm(
    parent: QWidget,
    title: str,
    text: str,
    action: str,
    on_yes: Callable[[], object],
    tone: str = "",
) -> Dialog:
    dialog = Dialog(parent, title, action, Label(text, wrap=True), tone=tone)
    dialog.accepted.connect(on_yes)
    dialog.open()
    return dialog


def show_lines(parent: QWidget, title: str, lines: Iterable[str]) -> Dialog:
    text = QPlainTextEdit("\n".join(lines), readOnly=True)
    text.setMinimumHeight(300)
    dialog = Dialog(parent, title, "Close", text, width=720)
    dialog.cancel_button.hide()
    dialog.open()
    return dialog


def ask_text(
    parent: QWidget, title: str, text: str, action: str, on_text: Callable[[str], object]
) -> Dialog:
    field = QLineEdit(text)
    field.selectAll()
    dialog = Dialog(parent, title, action, field)
    dialog.action_button.setEnabled(bool(text.strip()))
    field.textChanged.connect(lambda now: dialog.action_button.setEnabled(bool(now.strip())))
    dialog.accepted.connect(lambda: on_text(field.text()))
    dialog.open()
    return dialog


def documents_folder() -> Path:
    folder = Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    )
    return folder if folder.is_dir() else Path.home()


def choose_images(parent: QWidget) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, "Choose images", _last_folder(), IMAGE_FILES)
    return [path for name in names if (path := _chosen(name))]


def choose_folder(parent: QWidget, title: str = "Choose a folder") -> Path | None:
    return _chosen(QFileDialog.getExistingDirectory(parent, title, _last_folder()))


def choose_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    return _chosen(QFileDialog.getOpenFileName(parent, title, _last_folder(), kinds)[0])


def choose_destination(
    parent: QWidget, title: str, name: str, *, may_replace: bool = True
) -> Path | None:
    """Where to save a file that is called `name` by default. Qt asks before replacing one."""
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, _last_folder(), f"{suffix[1:].upper()} files (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not may_replace)  # refused later
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    chosen = _chosen(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def _last_folder() -> str:
    return str(settings().value("folder", str(documents_folder())))


def _chosen(name: str) -> Path | None:
    if not name:
        return None
    settings().setValue("folder", str(Path(name).parent))
    return Path(name)
