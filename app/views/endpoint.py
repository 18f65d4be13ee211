"""The switch for the local endpoint, with a line to try it."""

import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase, QTextOption
from PySide6.QtWidgets import QApplication, QCheckBox, QPlainTextEdit, QWidget

from handful.app.controller import Controller
from handful.app.server.address import USUAL_PORT, curl_line, kept_secret
from handful.app.widgets.controls import Segments, button
from handful.app.widgets.layout import STRETCH, column, row
from handful.app.widgets.text import Label, set_tone
from handful.app.worker import Task
from handful.core.common.places import settings_dir
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.core.project import Project

_SECRET_FILE = "endpoint-secret"
_ABOUT = (
    "A till, a production line or a script on this computer can send a picture and get the answer. "
    "It follows what you teach. Other computers and web pages can't reach it."
)


class _Service:
    """Started on the worker and stopped from the window's thread, in either order.

    It opens the project a second time, so that no request waits for the window's work.
    """

    def __init__(self, keep_address: bool) -> None:
        self._keep_address = keep_address
        self._lock = threading.Lock()
        self._running: ExitStack | None = ExitStack()

    def start(self, shown: "Project", job: Job) -> str:
        from handful.app.server.endpoint import Endpoint

        port, secret = None, ""
        if self._keep_address:
            settings_dir().mkdir(parents=True, exist_ok=True)
            port, secret = USUAL_PORT, kept_secret(settings_dir() / _SECRET_FILE)
        with ExitStack() as parts:
            project = parts.enter_context(shown.open(shown.snapshot().path, may_download=False))
            project.load_backbone(job)
            with self._lock:
                if self._running is None:
                    raise Cancelled
                endpoint = parts.enter_context(Endpoint(project, port, secret))
                self._running.push(parts.pop_all())
        return endpoint.address

    def stop(self) -> None:
        with self._lock:
            running, self._running = self._running, None
        if running is not None:
            running.close()


class EndpointPanel(QWidget):
    """It turns itself off with the project. Call `stop` before the window closes."""

    switched = Signal(bool)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.address = ""
        self._controller = controller
        self._service: _Service | None = None
        self._starting: Task | None = None
        self.switch = Segments(("Off", "On"))
        self.switch.chosen.connect(lambda on: self.start() if on else self.stop())
        self.state = Label(look="muted", wrap=True)
        self.line = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.line.setAccessibleName("A command to try it")
        self.line.setPlaceholderText("Switch it on for a command to try it with.")
        self.line.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.line.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.line.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.line.setFixedHeight(3 * self.line.fontMetrics().lineSpacing() + 28)
        self.copy_button = button("Copy", self._copy)
        self.keep = QCheckBox("Use the same address every time")
        self.keep.setChecked((settings_dir() / _SECRET_FILE).exists())
        self.keep.toggled.connect(self._keep_address)
        self.setLayout(
            column(
                Label(_ABOUT, wrap=True),
                row(self.switch, (self.state, 1), spacing=12),
                self.line,
                row(self.keep, STRETCH, self.copy_button),
                spacing=12,
            )
        )
        controller.project_closed.connect(self.stop)
        self._show("")

    def start(self) -> None:
        if self._service is not None:
            return
        if self._controller.snapshot is None:
            self._show("", "Open a project first.")
            return
        self._service = _Service(self.keep.isChecked())
        self.switch.buttons[1].setChecked(True)
        self.state.setText("Starting…")
        self._starting = self._controller.submit(
            "",
            self._service.start,
            on_done=self._show,
            on_error=self.stop,
            on_end=lambda: None if self.address else self.stop(),
        )

    def stop(self, error: HandfulError | None = None) -> None:
        if self._starting is not None:
            self._starting.abandon()
        if self._service is not None:
            self._service.stop()
        self._service = self._starting = None
        self._show("", str(error or ""))

    def _show(self, address: str, trouble: str = "") -> None:
        was_on, on, self.address = bool(self.address), bool(address), address
        self.switch.buttons[on].setChecked(True)
        answering = "Answering while this project is open." if on else "Not answering."
        self.state.setText(trouble or answering)
        set_tone(self.state, "danger" if trouble else "good" if on else "")
        self.line.setPlainText(curl_line(address) if on else "")
        self.copy_button.setEnabled(on)
        self.copy_button.setText("Copy")
        if on != was_on:
            self.switched.emit(on)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.line.toPlainText())
        self.copy_button.setText("Copied")

    def _keep_address(self, keep: bool) -> None:
        if not keep:
            (settings_dir() / _SECRET_FILE).unlink(missing_ok=True)
        if self._service is not None:
            self.stop()
            self.start()
