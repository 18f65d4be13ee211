import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtTest import QTest

from handful.app.theme import font
from handful.app.widgets.boxes import rectangle
from handful.app.widgets.lazy_pictures import PREVIEW_SIDE
from handful.app.widgets.text import fitted
from handful.app.widgets.viewer import Viewer
from handful.core.common.boxes import Box
from tests.support.window import wait_until


@pytest.fixture
def viewer(qtbot, tmp_path):
    night = Image.new("RGB", (2000, 1500), (12, 10, 8))
    night.paste((255, 255, 255), (0, 0, 200, 200))
    night.save(tmp_path / "night.bmp")
    viewer = Viewer()
    qtbot.addWidget(viewer)
    viewer.resize(400, 300)
    viewer.show()
    viewer.show_image(str(tmp_path / "night.bmp"))
    wait_until(lambda: not viewer.picture.isNull())
    return viewer


def test_zooming_to_the_box_brings_every_pixel_and_a_drag_pans(viewer):
    assert viewer.picture.width() == PREVIEW_SIDE
    viewer.box = Box(0.6, 0.6, 0.7, 0.7)
    QTest.keyClick(viewer, Qt.Key.Key_Z)
    wait_until(lambda: viewer.picture.width() == 2000)
    area = rectangle(viewer.frame, viewer.box)
    assert (area.center() - QRectF(viewer.rect()).center()).manhattanLength() < 1
    assert area.height() == pytest.approx(150)
    QTest.mousePress(viewer, Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    QTest.mouseMove(viewer, QPoint(140, 100))
    QTest.mouseRelease(viewer, Qt.MouseButton.LeftButton, pos=QPoint(140, 100))
    assert rectangle(viewer.frame, viewer.box).x() == pytest.approx(area.x() + 40)


def test_brightening_lifts_the_dark_and_keeps_colours_and_highlights(viewer):
    QTest.keyClick(viewer, Qt.Key.Key_G)
    red, green, blue, _ = viewer.picture.pixelColor(700, 700).getRgb()
    assert red > green > blue > 70
    assert viewer.picture.pixelColor(5, 5).name() == "#ffffff"
    QTest.keyClick(viewer, Qt.Key.Key_G)
    assert viewer.picture.pixelColor(700, 700).red() == 12


@pytest.mark.parametrize("joint", [" ", "-", "_"])
def test_a_long_name_is_whole_on_two_lines(qapp, joint):
    name = joint.join(["Yoggi", "Strawberry", "Vanilla", "Yoghurt"])
    assert fitted(name, font(), QSize(150, 34))[0] == name
    assert "…" in fitted(name * 9, font(), QSize(150, 34))[0]
