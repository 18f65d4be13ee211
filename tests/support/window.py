"""A real main window, and the things that a person does to it."""

import threading
from pathlib import Path

import pytest
from PySide6 import QtCore, QtGui
from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from handful.app.collector import Collector
from handful.app.settings import settings
from handful.app.theme import theme
from handful.app.widgets import turns

PATIENCE_SECONDS = 120


@pytest.fixture(scope="session")
def collector(qapp):
    return Collector(qapp)


@pytest.fixture(autouse=True)
def collected_as_in_the_program(collector):
    """For every test, since any test's threads could come upon an earlier test's widgets."""
    yield
    collector.collect()


@pytest.fixture(scope="session")
def made_on_other_threads():
    """Collects the name of each Qt object that is made off the window's thread."""
    made = []

    def watch(kind):
        make = kind.__init__

        def watched(self, *arguments, **options):
            if threading.current_thread() is not threading.main_thread():
                made.append(type(self).__name__)
            make(self, *arguments, **options)

        patch.setattr(kind, "__init__", watched)

    with pytest.MonkeyPatch.context() as patch:
        for module in (QtCore, QtGui):
            for kind in (getattr(module, name) for name in dir(module)):
                if isinstance(kind, type) and issubclass(kind, QtCore.QObject | QtGui.QPixmap):
                    watch(kind)
        watch(QWidget)
        yield made


@pytest.fixture
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    leaked = [thread for thread in threading.enumerate() if thread not in before]
    for thread in leaked:
        thread.join(timeout=2)
    assert [thread.name for thread in leaked if thread.is_alive()] == []


@pytest.fixture
def open_window(qtbot, caplog, no_leaked_threads, made_on_other_threads):
    """Opens windows that share their settings, as runs of the program do."""
    from handful.app.window import MainWindow

    made_on_other_threads.clear()
    settings().clear()
    theme.install()
    windows = []

    def opened():
        window = MainWindow()
        windows.append(window)
        with qtbot.waitSignal(window.pages_imported, timeout=PATIENCE_SECONDS * 1000):
            window.show()
        window.showNormal()
        window.activateWindow()
        return window

    yield opened
    for window in windows:
        window.close_without_asking()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # The worker turns a bug into a message for the user, which a test might not look at.
    assert [record.message for record in caplog.get_records("call") if record.exc_info] == []
    assert made_on_other_threads == []


@pytest.fixture
def window(open_window):
    """On the start page. `window.controller.open_project(path)`, then `settle`, opens one."""
    window = open_window()
    window.resize(1280, 720)
    return window


def wait_until(condition):
    pause = threading.Event()
    for _ in range(PATIENCE_SECONDS * 200):
        QApplication.processEvents()
        if condition():
            return
        pause.wait(0.005)  # unlike QTest.qWait, this lets the worker have the interpreter
    raise TimeoutError


def settle(window):
    """Wait until the window and both workers have nothing left to do."""
    controller = window.controller
    wait_until(
        lambda: not (controller.worker.tasks or controller.side_worker.tasks or turns.waiting)
    )


def carrying(*paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(Path(path)) for path in paths])
    return mime


def drag(window, mime, at=None):
    """Bring `mime` over the window, by default over the middle of the page."""
    at = at or window.pages.mapTo(window, window.pages.rect().center())
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    how = (actions, mime, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
    # Sent to the native window, so that Qt picks the widget as it does for a real drag.
    QApplication.sendEvent(window.windowHandle(), QDragEnterEvent(QPointF(at), *how))
    return QDropEvent(QPointF(at), *how)


def drop(window, *what, at=None):
    """Drop paths, or one QMimeData, and return the event."""
    mime = what[0] if isinstance(what[0], QMimeData) else carrying(*what)
    event = drag(window, mime, at)
    QApplication.sendEvent(window.windowHandle(), event)
    return event


def click(button):
    assert button.isVisible()
    assert button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def dialog_of(window):
    (dialog,) = [dialog for dialog in window.findChildren(QDialog) if dialog.isVisible()]
    return dialog


@pytest.fixture
def project_window(window, two_colours):
    """On the Teach page of a project that knows red and green."""
    window.open_file(two_colours)
    settle(window)
    return window


def class_names(window):
    return sorted(info.name for info in window.classes.list.items)


def menu_entry(window, text):
    actions = window.menuBar().findChildren(QAction)
    return next(action for action in actions if action.text().replace("&", "").startswith(text))
