import shutil
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from handful.core.backbones.downloads import weights
from handful.core.project import Project
from tests.support.looks import clipped, jargon
from tests.support.review import write_swatches
from tests.support.window import class_names, click, dialog_of, drop, settle, wait_until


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
    assert page.charts.heatmap.plot.heatmap.cosines.shape == (3, 3)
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


def test_a_drop_on_a_class_in_the_list_adds_to_it(window, page, tmp_path):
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
    assert "“red” fell from 100% to" in page.lost.label.text()
    assert "“also red” now takes" in page.lost.label.text()
    red = next(one for one in window.controller.snapshot.classes if one.name == "red")
    click(page.lost.offer_button)
    dialog = dialog_of(window)
    assert {one.class_id for one in dialog.pictures.items} == {red.id}
    assert clipped(dialog) == jargon(dialog) == []
    click(dialog.undo_button)
    settle(window)
    assert class_names(window) == ["green", "red"]


def test_a_class_can_be_merged_with_the_one_that_took_its_pictures(window, page, tmp_path):
    drop(window, *write_swatches(tmp_path / "also red", "red", 6, 99))
    settle(window)
    teach(window, page)
    click(page.lost.offer_button)
    click(dialog_of(window).merge_button)
    dialog_of(window).name.setCurrentText("red")
    click(dialog_of(window).action_button)
    settle(window)
    assert class_names(window) == ["green", "red"]
    assert examples_of(window, "red") == 12


def choose_layout(window, page, layout):
    box = page.layout_bar.box
    box.setCurrentIndex(box.findData(layout))
    box.activated.emit(box.currentIndex())
    settle(window)


def drafted(page):
    return {draft.name: len(draft.shots) for draft in page.editor.drafts}


def test_a_doubtful_folder_shows_how_it_was_read_and_can_be_read_again(window, page, tmp_path):
    window.resize(1024, 640)
    drop(window, write_swatches(tmp_path / "earlier", "blue", 2, 5)[0].parent)
    for seed, folder in enumerate(("shop/a", "shop/b", "shop")):
        write_swatches(tmp_path / folder, "yellow", 3 if folder == "shop" else 2, seed)
    drop(window, tmp_path / "shop")
    settle(window)
    assert drafted(page) == {"earlier": 2, "a": 2, "b": 2}
    assert "3 pictures of its own" in page.layout_bar.doubt.text()
    assert "3 files were left out" in page.skipped.label.text()
    assert (window.width(), window.height(), clipped(window)) == (1024, 640, [])
    choose_layout(window, page, "folders")
    assert drafted(page) == {"earlier": 2, "shop": 7}
    assert not page.skipped.isVisible()
    assert not page.layout_bar.doubt.isVisible()
    window.resize(1280, 800)
    wait_until(page.charts.isVisible)
    choose_layout(window, page, "subfolders")
    teach(window, page)
    assert class_names(window) == ["a", "b", "earlier", "green", "red"]


def test_the_column_of_labels_can_be_chosen(window, page, blue):
    rows = "".join(f"{one.name},<b>toy</b>,{'ab'[n % 2]}\n" for n, one in enumerate(blue))
    (table := blue[0].with_name("shelf.csv")).write_text(f"filename,category,product\n{rows}")
    drop(window, table)
    settle(window)
    assert drafted(page) == {"<b>toy</b>": 5}
    assert "'category' gives the classes" in page.layout_bar.box.currentText()
    assert "'category', 'product'" in page.layout_bar.doubt.text()
    choose_layout(window, page, "table:product")
    assert drafted(page) == {"a": 3, "b": 2}


def test_folders_that_join_a_names_words_otherwise_make_one_draft(window, page, tmp_path):
    for seed, name in enumerate(("sky blue", "sky_blue")):
        write_swatches(tmp_path / "shop" / name, "blue", 2, seed)
    drop(window, tmp_path / "shop")
    settle(window)
    assert drafted(page) == {"sky blue": 4}


def test_a_folder_called_unknown_needs_another_name(window, page, tmp_path):
    drop(window, write_swatches(tmp_path / "Unknown", "blue", 2, 5)[0].parent)
    settle(window)
    assert not page.teach_button.isEnabled()
    assert "another name" in page.editor.fate.text()
    page.editor.name.setText("Other")
    teach(window, page)
    assert examples_of(window, "Other") == 2


def test_marks_come_from_a_table_and_from_the_user(window, page, blue):
    table = blue[0].with_name("labels.csv")
    rows = f"{blue[0].name},sky,0,0,.5,.5\n{blue[1].name},sky\n"
    table.write_text(f"path,label,left,top,right,bottom\n{rows}")
    drop(window, table)
    settle(window)
    click(page.editor.mark_button)
    dialog = dialog_of(window)
    wait_until(dialog.accept_button.isVisible)
    click(dialog.accept_button)
    drawn = dialog.editor.boxes
    click(dialog.action_button)
    teach(window, page)
    with Project.open(window.controller.snapshot.path) as project:
        assert [one.boxes for one in project.examples("sky")] == [((0, 0, 0.5, 0.5),), drawn]
    assert len(drawn) == 1


@pytest.fixture
def worded(window, tmp_path, tiny_worded_backbone):
    Project.create(tmp_path / "words.handful", backbone=tiny_worded_backbone).close()
    window.open_file(tmp_path / "words.handful")
    settle(window)
    return window.pages.page("teach")


def test_a_list_of_names_becomes_classes_without_pictures(window, worded):
    click(worded.names_button)
    settle(window)
    dialog = dialog_of(window)
    dialog.field.setPlainText("Mango\nunknown")
    assert not dialog.action_button.isEnabled()
    dialog.field.setPlainText("Mango\nKiwi: brown and furry\n")
    assert clipped(dialog) == jargon(dialog) == []
    click(dialog.action_button)
    settle(window)
    classes = window.controller.snapshot.classes
    assert [(one.name, one.description, one.examples) for one in classes] == [
        ("Mango", "", 0),
        ("Kiwi", "brown and furry", 0),
    ]


@pytest.mark.parametrize("height", [640, 900])
def test_charts_with_nothing_to_show_never_crowd_the_pictures(window, worded, blue, height):
    window.resize(1024, height)
    drop(window, *blue)
    settle(window)
    teach(window, worded)
    drop(window, *blue[:3])
    wait_until(worded.editor.advice.isVisible)
    shown = {QApplication.processEvents() or worded.charts.isVisible() for _ in range(20)}
    assert shown == {height == 900}
    assert worded.editor.grid.height() >= worded.editor.grid.gridSize().height()
    assert clipped(window) == []


def test_a_dropped_product_list_is_shown_and_then_taught(window, worded, tmp_path):
    (file := tmp_path / "products.csv").write_text("name;code;price\nMango;0412;1,20\n")
    drop(window, file)
    settle(window)
    dialog = dialog_of(window)
    assert dialog.reading.text() == "1 new class: “Mango”. 1 code will be kept."
    click(dialog.action_button)
    settle(window)
    (mango,) = window.controller.snapshot.classes
    assert (mango.name, mango.code) == ("Mango", "0412")


def test_typed_names_outlive_a_closed_dialog(window, worded):
    worded.receive_text("Mango")
    settle(window)
    dialog_of(window).reject()
    click(worded.names_button)
    settle(window)
    assert dialog_of(window).field.toPlainText() == "Mango"


def test_a_network_without_words_says_so_before_any_name_is_typed(window, page):
    click(page.names_button)
    settle(window)
    assert "knows pictures only" in window.toast.label.text()


def test_pictures_are_taught_while_the_words_download(window, worded, blue, monkeypatch):
    arrived = threading.Event()
    monkeypatch.setattr(weights, "needs_download", lambda spec: not arrived.is_set())
    monkeypatch.setattr(weights, "missing_bytes", lambda spec: 565_000_000)
    monkeypatch.setattr(weights, "fetch", lambda spec, job: arrived.wait(60))
    worded.receive_text("Mango")
    settle(window)
    window.controller.snapshot = replace(window.controller.snapshot, words_missing=True)
    click(dialog_of(window).action_button)
    settle(window)
    assert any("565 MB" in label.text() for label in dialog_of(window).findChildren(QLabel))
    click(dialog_of(window).action_button)
    drop(window, *blue)
    wait_until(lambda: worded.editor.drafts and worded.teach_button.isEnabled())
    click(worded.teach_button)
    wait_until(lambda: class_names(window) == ["blue"])
    arrived.set()
    settle(window)
    assert class_names(window) == ["Mango", "blue"]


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
