"""Qt's application, and the project that the system asks it to open."""

import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from handful.app.association import DESKTOP_NAME


class Application(QApplication):
    def __init__(self) -> None:
        self._waiting: Path | None = None
        self._open: Callable[[Path], object] | None = None
        super().__init__(sys.argv[:1])
        self.setApplicationName("Handful")
        self.setDesktopFileName(DESKTOP_NAME)  # by which Wayland finds the icon

    def request(self, project: Path) -> None:
        """Open it now, or else as soon as the window can."""
        if self._open is None:
            self._waiting = project
        else:
            self._open(project)

    def open_requests_with(self, open_file: Callable[[Path], object]) -> None:
        self._open = open_file
        if self._waiting is not None:
            open_file(self._waiting)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():  # macOS gives no argument
            self.request(Path(event.file()))
            return True
        return super().event(event)
