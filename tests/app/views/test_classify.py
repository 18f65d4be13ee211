import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QLineEdit

from handful.app.views.review.cards import verdict
from tests.support.review import write_swatches
from tests.support.window import (
    carrying,
    class_names,
    click,
    dialog_of,
    drag,
    drop,
    settle,
    wait_until,
)


@pytest.fixture
def page(project_window):
    project_window.show_page("classify")
    return project_window.pages.page("classify")


def verdicts(page):
    return [verdict(answer) for answer in page.grid.shown()]


def one(tmp_path, colour):
    return write_swatches(tmp_path / "queries", colour, 1, 77)[0]


def test_each_image_gets_its_matches_and_the_newest_drop_comes_first(window, page, tmp_path):
    (tmp_path / "empty.png").touch()
    drop(window, one(tmp_path, "red"), tmp_path / "empty.png", one(tmp_path, "blue"))
    drop(window, one(tmp_path, "green"))
    settle(window)
    assert verdicts(page) == ["green", "red", "Unreadable", "Unknown"]
    assert [match.name for match in page.grid.shown()[0].matches] == ["green", "red"]
    nearest = page.grid.shown()[3].best
    assert page.grid.describe(page.grid.items[3]).endswith(f"The nearest is “{nearest}”.")
    assert (page.grid.as_cards, page.filters.isVisible()) == (True, False)
    assert page.summary.text() == "4 pictures: 2 answered by Handful, 1 unknown, 1 unreadable"
    assert class_names(window) == ["green", "red"]


def test_the_slider_shows_its_effect_and_changes_the_answers(window, page, tmp_path):
    drop(window, one(tmp_path, "blue"))
    settle(window)
    page.strictness.slider.setValue(0)
    assert page.strictness.effect.text().startswith("Of things that it knows, 100% get an answer")
    wait_until(lambda: window.controller.snapshot.strictness == 0)
    settle(window)
    assert verdicts(page) in (["red"], ["green"])
    assert page.summary.text() == "1 picture: 1 answered by Handful"


def test_an_unknown_image_can_be_taught_and_its_answer_follows(window, page, tmp_path):
    drop(window, *write_swatches(tmp_path / "blue", "blue", 4, 3))
    settle(window)
    page.grid.selectAll()
    click(page.panes.bar.new_button)
    dialog_of(window).findChild(QLineEdit).setText("blue")
    dialog_of(window).accept()
    settle(window)
    assert verdicts(page) == ["blue"] * 4


def test_a_drag_says_what_the_drop_will_do(window, page, tmp_path):
    mime, hints = carrying(one(tmp_path, "red")), []
    for key, x in (
        ("teach", 900),
        ("classify", 900),
        ("quality/heatmap", 200),
        ("quality/heatmap", 1100),
    ):
        window.show_page(key)
        settle(window)
        drag(window, mime, QPoint(x, 300))
        assert window.overlay.isVisible()
        hints.append(window.overlay.aimed_at.hint)
    assert hints == ["Drop to teach", "Drop to classify"] * 2
    drop(window, mime, at=QPoint(1100, 300))
    settle(window)
    assert not window.overlay.isVisible()
    assert page.isVisible()
    assert verdicts(page) == ["red"]


def test_a_picture_that_is_dropped_again_comes_first_and_is_listed_once(window, page, tmp_path):
    for colour in ("red", "green", "red"):
        drop(window, one(tmp_path, colour))
        settle(window)
    assert verdicts(page) == ["red", "green"]


def test_a_pasted_picture_is_answered_explained_and_there_after_a_restart(
    window, page, two_colours, tmp_path
):
    QApplication.clipboard().setImage(QImage(str(one(tmp_path, "red"))))
    window.paste()
    settle(window)
    window.controller.close_project()
    window.open_file(two_colours)
    settle(window)
    window.show_page("classify")
    settle(window)
    page = window.pages.page("classify")
    assert (verdicts(page), page.grid.as_cards) == (["red"], True)
    page.grid.select_only(0)
    page.panes.enlarge()
    preview = dialog_of(window).preview
    wait_until(lambda: preview.neighbours.items and not preview.viewer.picture.isNull())


def test_without_classes_a_drop_says_how_to_begin(window, tiny_backbone, tmp_path):
    window.controller.create_project(tmp_path / "empty.handful", backbone=tiny_backbone)
    settle(window)
    window.show_page("classify", [one(tmp_path, "red")])
    settle(window)
    page = window.pages.page("classify")
    assert verdicts(page) == ["No class yet"]
    assert page.banner.label.text().startswith("Nothing is taught yet")


def test_a_card_opens_its_explanation(window, page, tmp_path):
    drop(window, one(tmp_path, "red"), one(tmp_path, "green"))
    settle(window)
    page.grid.select_row(1)
    page.grid.doubleClicked.emit(page.grid.currentIndex())
    settle(window)
    assert dialog_of(window).place == 1
