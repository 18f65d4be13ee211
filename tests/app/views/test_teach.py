import shutil

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support.review import write_swatches
from tests.support.window import class_names, click, drop, settle, wait_until


@pytest.fixture
def page(project_window):
    return project_window.pages.page("teach")


@pytest.fixture
def blue(tmp_path):
    return write_swatches(tmp_path / "new" / "blue", "blue", 5, 1)


def teach(window, page):
    click(page.teach_button)
    settle(window)


def examples_of(window, name):
    return next(info.examples for info in window.controller.snapshot.classes if info.name == name)


def test_a_dropped_folder_becomes_a_class_only_once_confirmed(window, page, blue):
    event = drop(window, blue[0].parent)
    settle(window)
    assert event.dropAction() == Qt.DropAction.CopyAction  # a move would delete the originals
    assert page.editor.name.text() == "blue"
    assert len(page.editor.grid.items) == 5
    assert class_names(window) == ["green", "red"]
    teach(window, page)
    assert class_names(window) == ["blue", "green", "red"]
    assert "“blue”, from 5 examples" in page.learned.label.text()
    assert page.charts.heatmap.plot.image.image.shape == (3, 3)
    assert len(page.charts.accuracy.plot.curves["all"].getData()[0]) == 2


def test_several_folders_make_one_session(window, page, blue, tmp_path):
    write_swatches(tmp_path / "new" / "yellow", "yellow", 4, 2)
    drop(window, tmp_path / "new")
    settle(window)
    assert page.teach_button.text() == "Teach 2 classes"
    QTest.keyClick(page.editor.name, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    settle(window)
    sessions = {info.name: info.session for info in window.controller.snapshot.classes}
    assert sessions["blue"] == sessions["yellow"] == sessions["red"] + 1


def test_strays_are_removed_by_their_cross_or_by_key(window, page, blue):
    drop(window, *blue)
    settle(window)
    grid = page.editor.grid
    cell = grid.visualRect(grid.model().index(0))
    QTest.mouseClick(
        grid.viewport(), Qt.MouseButton.LeftButton, pos=cell.topRight() + QPoint(-20, 20)
    )
    grid.setFocus()
    grid.select_row(3)
    QTest.keyClick(grid, Qt.Key.Key_Delete)
    assert [shot.source for shot in grid.items] == [str(path) for path in blue[1:4]]
    teach(window, page)
    assert examples_of(window, "blue") == 3


def test_an_existing_name_offers_to_add_to_that_class(window, page, tmp_path):
    drop(window, *write_swatches(tmp_path / "camera", "red", 2, 99))
    settle(window)
    page.editor.name.setText("RED ")
    assert page.teach_button.text() == "Add to class"
    assert "“red” is already a class" in page.editor.fate.text()
    teach(window, page)
    assert class_names(window) == ["green", "red"]
    assert examples_of(window, "red") == 8


def test_a_drop_on_a_class_in_the_list_adds_to_it_from_any_page(window, page, tmp_path):
    window.show_page("classify")
    settle(window)
    view = window.classes.list
    first_row = view.viewport().mapTo(window, QPoint(60, 20))
    drop(window, *write_swatches(tmp_path / "camera", "green", 2, 99), at=first_row)
    settle(window)
    assert page.editor.name.text() == "green"
    teach(window, page)
    assert examples_of(window, "green") == 8


def test_pasted_images_gather_in_one_class_that_needs_a_name(window, page, blue):
    for path in blue[:2]:
        QApplication.clipboard().setImage(QImage(str(path)))
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
        settle(window)
    QApplication.clipboard().clear()
    assert len(page.editor.grid.items) == 2
    assert not page.teach_button.isEnabled()
    QTest.keyClicks(page.editor.name, "sky")
    QTest.keyClick(page.editor.name, Qt.Key.Key_Return)
    settle(window)
    assert examples_of(window, "sky") == 2


def test_an_unreadable_file_is_named_and_the_rest_go_on(window, page, blue):
    (blue[0].parent / "cut short.jpg").write_bytes(b"\xff\xd8\xff nothing")
    drop(window, blue[0].parent)
    settle(window)
    assert page.skipped.isVisible()
    assert "cut short.jpg" in page.skipped.label.text()
    assert len(page.editor.grid.items) == 5


def test_advice_marks_a_duplicate_before_confirming(window, page, blue):
    shutil.copy(blue[0], blue[0].with_name("copy.png"))
    drop(window, blue[0].parent)
    wait_until(page.editor.advice.isVisible)
    click(page.editor.advice.offer_button)
    digests = [shot.digest for shot in page.editor.grid.items]
    assert 0 < len(digests) == len(set(digests))


def test_a_class_that_lost_accuracy_is_named_afterwards(window, page, tmp_path):
    drop(window, *write_swatches(tmp_path / "also red", "red", 6, 99))
    settle(window)
    teach(window, page)
    assert page.lost.isVisible()
    assert "“red” 100% →" in page.lost.label.text()


def test_discarding_teaches_nothing(window, page, blue):
    drop(window, *blue)
    settle(window)
    click(page.discard_button)
    assert not page.editor.isVisible()
    assert class_names(window) == ["green", "red"]


def test_a_web_address_and_an_empty_folder_each_get_a_message(window, page, tmp_path):
    mime = QMimeData()
    mime.setUrls([QUrl("https://pictures.invalid/cat.jpg")])
    drop(window, mime)
    assert "web address" in window.toast.label.text()
    (tmp_path / "nothing").mkdir()
    drop(window, tmp_path / "nothing")
    settle(window)
    assert "no pictures" in window.toast.label.text()
