"""Opening the window, or saying why it can't open."""

import gc
import logging
import os
import signal
import sys
from functools import partial
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, cast

from handful.app import libraries
from handful.core.common.places import log_dir

if TYPE_CHECKING:
    from handful.app.application import Application
    from handful.app.window import MainWindow

log = logging.getLogger(__name__)

MOST_QT_CLASSES = 2000  # about twice what the pages and their libraries define

WITHOUT_WINDOW = "The command line works without a window: see `handful --help`."
NO_DISPLAY = (
    "Handful found no display to open its window on. Start it from a desktop session, "
    f"or connect with `ssh -X`. {WITHOUT_WINDOW}"
)


def missing_library(cause: object) -> str:
    return f"Handful's window {libraries.lack(cause, libraries.WINDOW)}\n{WITHOUT_WINDOW}"


def open_window(project: Path | None) -> int:
    try:
        window = build_window()
    except ImportError as error:
        print(missing_library(error), file=sys.stderr)
        return 1
    from handful.app.application import Application
    from handful.app.views.line.duty import interrupted
    from handful.app.widgets.turns import in_own_turn

    application = cast(Application, Application.instance())
    if project is not None:
        application.request(project)
    elif duty := interrupted():
        application.request(Path(duty.project))
    open_requests = partial(application.open_requests_with, window.open_file)
    window.pages_imported.connect(lambda: in_own_turn(window, open_requests))
    window.painted.connect(lambda: log.info("The window is up."))
    window.show()
    return application.exec()


def build_window() -> "MainWindow":
    """Set this process up for the window, and make it."""
    application = _start_qt()
    make_room_for_qt_classes()
    from PySide6.QtGui import QPixmapCache

    from handful.app.collector import Collector
    from handful.app.theme import theme
    from handful.app.window import MainWindow
    from handful.app.worker import unexpected

    # Painting takes the interpreter lock back hundreds of times a frame. At the usual 5 ms
    # a busy worker would make every one of those a wait.
    # Windows waits in whole milliseconds, and would spin on anything less.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0002)
    QPixmapCache.setCacheLimit(96 * 1024)  # kilobytes: a 4K screen full of thumbnails
    _keep_log()
    theme.install()
    collector = Collector(application)
    window = MainWindow()

    def report(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        log.error("Unexpected error in the window", exc_info=error)
        window.controller.notify(str(unexpected(error)), "danger")

    sys.excepthook = report
    # Every change is already saved, and Python's own handler can't run while Qt is waiting.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()  # modules stay for good, and would take a collection 70 ms to walk
    window.pages_imported.connect(gc.freeze)
    window.controller.project_closed.connect(collector.sweep_soon)  # its pages may go
    return window


def make_room_for_qt_classes() -> None:
    """Grow PySide's table of classes now, which it never shrinks.

    The worker defines classes as it imports the pages, while Qt reads that table without the
    interpreter's lock. If the table grew just then, the program would crash.
    """
    from PySide6.QtCore import QPoint

    stand_ins = [type("StandIn", (QPoint,), {}) for _ in range(MOST_QT_CLASSES)]
    stand_ins.clear()
    gc.collect()


def _start_qt() -> "Application":
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler

    from handful.app.application import Application

    def starting(kind: QtMsgType, _: object, message: str) -> None:
        # Qt aborts as soon as this returns from a fatal message.
        if kind == QtMsgType.QtFatalMsg:
            print(_why_no_window(), file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(starting)
    application = Application()
    qInstallMessageHandler(lambda _kind, _context, message: log.warning("Qt: %s", message))
    return application


def _why_no_window() -> str:
    if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        try:
            libraries.load_plugin("platforms/libqxcb.so")
        except OSError as error:
            return missing_library(error)
    return NO_DISPLAY


def _keep_log() -> None:
    logger = logging.getLogger("handful")
    try:
        log_dir().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            log_dir() / "handful.log", maxBytes=1 << 20, backupCount=1, encoding="utf-8"
        )
    except OSError as error:
        logger.warning("Running without a log: %s", error)
        return
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
