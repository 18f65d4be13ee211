import os
import subprocess
import sys

import pytest

from handful.core.common.places import log_dir
from tests.support.data import CHECKOUT
from tests.support.windows import on_windows

OPEN = "from handful.app.launch import open_window; sys.exit(open_window({project}))"
# Runs `then` with the window as soon as `signal` fires.
HOOK = """
from handful.app.window import MainWindow
show = MainWindow.show
def hooked(window):
    window.{signal}.connect(lambda *_: then(window))
    show(window)
MainWindow.show = hooked
"""


def launch(before="", project=None, **environment):
    script = f"import sys, main\nfrom pathlib import Path\n{before}\n" + OPEN.format(
        project=project and f"Path({str(project)!r})"
    )
    merged = {key: value for key, value in (os.environ | environment).items() if value is not None}
    return subprocess.run(
        [sys.executable, "-c", script],
        cwd=CHECKOUT,
        env=merged,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_gets_a_remedy_not_an_abort():
    result = launch(QT_QPA_PLATFORM=None, DISPLAY=None, WAYLAND_DISPLAY=None, XDG_SESSION_TYPE=None)
    assert result.returncode == 1
    assert result.stderr.startswith("Handful found no display")
    assert "handful --help" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="breaks a library as Linux loads them")
@pytest.mark.parametrize(
    ("library", "package"), [("libEGL.so.1", "libegl1"), ("libxcb-cursor.so.0", "libxcb-cursor0")]
)
def test_a_system_library_that_does_not_load_is_named(tmp_path, library, package):
    (tmp_path / library).touch()
    result = launch(LD_LIBRARY_PATH=str(tmp_path), QT_QPA_PLATFORM="xcb", DISPLAY="none")
    assert result.returncode == 1
    assert library in result.stderr
    assert f"sudo apt install {package}\n" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="breaks a library as Linux loads them")
@pytest.mark.parametrize(
    ("libraries", "packages"),
    [
        (["libva-drm.so.2", "libpulse.so.0"], "libpulse0 libva-drm2"),
        (["libXrandr.so.2"], "libxrandr2"),  # only a plugin needs it, so the import succeeds
    ],
)
def test_the_camera_names_every_package_that_it_lacks(tmp_path, two_colours, libraries, packages):
    for library in libraries:
        (tmp_path / library).touch()
    then = """
def then(window):
    window.show_page("camera")
    page = window.pages.page("camera")
    page.start_camera()
    window.controller.run_briefly(
        "", lambda job: None, on_end=lambda: (print(page.idle.text.text()), window.close())
    )
"""
    hook = HOOK.format(signal="controller.project_changed")
    result = launch(then + hook, two_colours, LD_LIBRARY_PATH=str(tmp_path))
    assert result.stdout.endswith(f"sudo apt install {packages}\n")


def test_nothing_heavy_is_imported_before_the_first_paint():
    then = """
from handful.app.window import MainWindow
def paint(window, event):
    print(sorted({"numpy", "pyqtgraph", "torch", "PIL", "onnxruntime"} & set(sys.modules)))
    from PySide6.QtCore import QTimer
    QTimer.singleShot(0, window.close)
MainWindow.paintEvent = paint
"""
    result = launch(then)
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "[]")


@on_windows
def test_the_switch_interval_is_not_rounded_down_to_nothing():
    then = "def then(window): print(sys.getswitchinterval()); window.close()"
    assert float(launch(then + HOOK.format(signal="pages_imported")).stdout) >= 0.001


def test_closing_in_the_middle_of_a_job_exits_cleanly_and_keeps_a_log(two_colours):
    then = """
def endless(project, job):
    while True:
        job.step("Spinning")
def then(window):
    window.controller.submit("Failing", lambda project, job: 1 / 0)
    window.controller.submit("Endless", endless, on_progress=lambda _: window.close())
"""
    result = launch(then + HOOK.format(signal="controller.project_changed"), two_colours)
    assert (result.returncode, result.stderr) == (0, "")
    assert "ZeroDivisionError" in (log_dir() / "handful.log").read_text(encoding="utf-8")


def test_a_project_that_macos_hands_over_as_an_event_opens(two_colours):
    then = f"""
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication
def then(window):
    def leave():
        print(len(window.controller.snapshot.classes))
        window.close()
    window.controller.project_changed.connect(leave)
    QApplication.sendEvent(QApplication.instance(), QFileOpenEvent({str(two_colours)!r}))
"""
    result = launch(then + HOOK.format(signal="painted"))
    assert (result.returncode, result.stdout.split()[0]) == (0, "2")


def test_the_worker_may_define_qt_classes_while_the_window_paints():
    script = """
import os, threading
from PySide6.QtCore import QObject, QTimer
from shiboken6 import Shiboken
from handful.app.launch import MOST_QT_CLASSES

def family(kind):
    return {kind}.union(*map(family, type.__subclasses__(kind)))

def define():
    spare = MOST_QT_CLASSES - len(family(Shiboken.Object))
    print(len([type("Late", (QObject,), {}) for _ in range(spare)]), flush=True)
    os._exit(0)

def then(window):
    window.restless = QTimer(interval=0, timeout=window.update)
    window.restless.start()
    threading.Thread(target=define).start()
"""
    result = launch(script + HOOK.format(signal="pages_imported"))
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > 500
