import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QImage

from handful.app.views.camera import captures, feed
from handful.core.images.capture import capture_time
from tests.support.review import COLOURS
from tests.support.window import click, settle, wait_until


@pytest.fixture
def page(window, two_colours):
    window.controller.open_project(two_colours)
    settle(window)
    window.show_page("camera")
    return window.pages.page("camera")


@pytest.fixture
def video(tmp_path):
    """Half a second of red and half of green, as an uncompressed video."""
    path = tmp_path / "clip.y4m"
    with path.open("wb") as stream:
        stream.write(b"YUV4MPEG2 W64 H48 F30:1 Ip A1:1 C420jpeg XCOLORRANGE=FULL\n")
        for colour in ("red", "green"):
            y, u, v = Image.new("RGB", (1, 1), COLOURS[colour]).convert("YCbCr").tobytes()
            stream.write(15 * (b"FRAME\n" + bytes([y] * 3072 + [u] * 768 + [v] * 768)))
    return path


def best(page):
    return page.matches.matches[0].name if page.matches.matches else None


def test_frames_are_classified_live_and_never_queue(window, page, video):
    worker, queued = window.controller.worker, []
    page.play(video)
    wait_until(lambda: best(page) == "red")
    worker.activity.connect(lambda: queued.append(len(worker.tasks)))
    wait_until(lambda: best(page) == "green")
    assert max(queued) <= 2  # one frame, and the window's own look for changes
    window.show_page("teach")
    assert page.feed.frame() is None


def test_a_close_look_draws_its_box_on_the_view(window, page, video):
    window.controller.submit("", lambda project, job: project.configure(look="close"))
    settle(window)
    page.play(video)
    wait_until(lambda: page.picture.box is not None)
    page.stop()
    assert page.picture.box is None


def test_captured_frames_go_to_teach(window, page, video):
    handed = []
    window.controller.page_requested.connect(lambda key, images: handed.append((key, len(images))))
    page.play(video)
    wait_until(page.capture_button.isVisible)
    click(page.capture_button)
    click(page.capture_button)
    assert window.pages.untaught_pictures() == {"camera": 2}
    click(page.captures.teach_button)
    settle(window)
    assert handed == [("teach", 2)]


def show(page, seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (48, 64, 3), np.uint8)
    page.picture.set_image(QImage(pixels.tobytes(), 64, 48, QImage.Format.Format_RGB888).copy())


def test_a_burst_is_one_view_and_carries_its_times(page):
    for seed in range(3):
        show(page, seed)
        page.capture()
    assert page.captures.count.text() == "Captured: 1 different view"
    assert page.captures.advice.text() == captures.SAME_VIEW
    times = [capture_time(one.source.content) for one in page.captures.grid.items]
    assert times[0] < times[1] < times[2]
    page.captures.grid.cross_clicked.emit(page.captures.grid.items[0])
    assert (page.untaught_pictures(), page.captures.views()) == (2, 1)


def test_a_series_takes_only_new_views_and_ends_at_five(page, monkeypatch):
    monkeypatch.setattr(captures, "BURST_SECONDS", -1)
    page.series_button.click()
    for seed in (0, 0, 1, 0, 2, 3, 3, 4):
        assert page.series_button.isChecked()
        show(page, seed)
        page._series.timeout.emit()
    assert (page.untaught_pictures(), page.captures.views()) == (5, 5)
    assert not page.series_button.isChecked()


def test_no_camera_no_permission_and_a_bad_file_each_say_so(page, video, tmp_path, monkeypatch):
    monkeypatch.setattr(feed.Feed, "cameras", staticmethod(list))
    application = QCoreApplication.instance()
    for status, words in (("Granted", "No camera"), ("Denied", "privacy settings")):
        answer = Qt.PermissionStatus[status]
        monkeypatch.setattr(application, "checkPermission", lambda _, answer=answer: answer)
        click(page.start_button)
        wait_until(lambda words=words: words in page.idle.text.text())
    (tmp_path / "notes.mp4").write_text("no video")
    page.play(tmp_path / "notes.mp4")
    wait_until(lambda: "notes.mp4 can't be played" in page.idle.text.text())
    assert page.idle.isVisible()
    page.play(video)
    wait_until(page.capture_button.isVisible)
    page.stop()
    assert page.idle.title.text() == "The camera is off"
