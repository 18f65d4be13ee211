import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from handful.app.widgets.marks import MarkDialog, MarkEditor
from handful.core.common.boxes import Box

LEFT = Qt.MouseButton.LeftButton


def picture():
    image = QImage(800, 400, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.gray)
    return image


@pytest.fixture
def editor(qtbot):
    widget = MarkEditor(picture())
    qtbot.addWidget(widget)
    widget.resize(408, 408)
    widget.show()
    return widget


def point(editor, x, y):
    frame = editor.frame
    return QPoint(round(frame.x() + x * frame.width()), round(frame.y() + y * frame.height()))


def drag(editor, start, end):
    QTest.mousePress(editor, LEFT, pos=point(editor, *start))
    QTest.mouseRelease(editor, LEFT, pos=point(editor, *end))


def test_a_box_is_drawn_in_any_direction_then_moved_and_resized(editor):
    drag(editor, (0.5, 0.6), (0.2, 0.1))
    assert editor.boxes == (pytest.approx((0.2, 0.1, 0.5, 0.6)),)
    drag(editor, (0.35, 0.35), (1.0, 0.35))
    assert editor.boxes == (pytest.approx((0.7, 0.1, 1.0, 0.6)),)
    drag(editor, (0.7, 0.6), (0.6, 1.3))
    assert editor.boxes == (pytest.approx((0.6, 0.1, 1.0, 1.0)),)


def test_a_click_or_a_drag_beside_the_picture_makes_no_mark(editor, qtbot):
    with qtbot.assertNotEmitted(editor.changed):
        drag(editor, (0.5, 0.5), (0.5, 0.5))
        drag(editor, (0.2, -0.4), (0.6, -0.1))
    assert editor.boxes == ()


def test_the_keyboard_does_all_that_the_mouse_does(editor):
    QTest.keyClick(editor, Qt.Key.Key_N)
    QTest.keyClick(editor, Qt.Key.Key_Left)
    QTest.keyClick(editor, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    assert editor.boxes == (pytest.approx((0.39, 0.4, 0.59, 0.61)),)
    editor.propose(Box(0, 0, 0.1, 0.1))
    for key in Qt.Key.Key_A, Qt.Key.Key_Space, Qt.Key.Key_Delete:
        QTest.keyClick(editor, key)
    assert editor.boxes == (Box(0, 0, 0.1, 0.1),)


def test_a_proposal_is_saved_only_once_it_is_accepted(qtbot):
    parent, saved, box = QWidget(), [], Box(0.1, 0.1, 0.3, 0.3)
    qtbot.addWidget(parent)
    for accepted in False, True:
        dialog = MarkDialog(parent, "crack", picture(), (), saved.append)
        dialog.open()
        dialog.propose(box)
        if accepted:
            drag(dialog.editor, (0.2, 0.2), (0.2, 0.2))
        dialog.accept()
    assert saved == [(box,)]
