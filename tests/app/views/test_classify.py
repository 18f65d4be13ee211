import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from handful.app.views.classify.answers import verdict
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
    return [verdict(answer.prediction) for answer in page.grid.items]


def one(tmp_path, colour):
    return write_swatches(tmp_path / "queries", colour, 1, 77)[0]


def test_each_image_gets_its_matches_and_the_newest_drop_comes_first(window, page, tmp_path):
    (tmp_path / "empty.png").touch()
    drop(window, one(tmp_path, "red"), tmp_path / "empty.png", one(tmp_path, "blue"))
    drop(window, one(tmp_path, "green"))
    settle(window)
    assert verdicts(page) == ["green", "red", "Unreadable", "Unknown"]
    assert [match.name for match in page.grid.items[0].prediction.matches] == ["green", "red"]
    unknown = page.grid.items[3]
    assert page.grid.describe(unknown).endswith(f"The nearest is “{unknown.prediction.best}”.")
    assert page.summary.text() == "4 pictures: 2 recognised, 1 unknown, 1 unreadable"
    assert class_names(window) == ["green", "red"]


def test_the_slider_shows_its_effect_and_changes_the_answers(window, page, tmp_path):
    drop(window, one(tmp_path, "blue"))
    settle(window)
    page.strictness.slider.setValue(0)
    assert page.strictness.effect.text().startswith("Answers 100% of known images")
    wait_until(lambda: window.controller.snapshot.strictness == 0)
    settle(window)
    assert verdicts(page) in (["red"], ["green"])
    assert page.summary.text() == "1 picture: 1 recognised"


def test_an_unknown_image_can_be_taught_and_its_answer_follows(window, page, tmp_path):
    drop(window, *write_swatches(tmp_path / "blue", "blue", 4, 3))
    settle(window)
    page.grid.selectAll()
    click(page.teach_button)
    settle(window)
    click(window.pages.page("teach").teach_button)
    settle(window)
    window.show_page("classify")
    settle(window)
    assert verdicts(page) == ["blue"] * 4


def test_a_drag_says_what_the_drop_will_do(window, page, tmp_path):
    mime, hints = carrying(one(tmp_path, "red")), []
    for key, x in (("teach", 900), ("classify", 900), ("heatmap", 200), ("heatmap", 1100)):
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


def test_without_classes_a_drop_is_offered_to_teach(window, tiny_backbone, tmp_path):
    window.controller.create_project(tmp_path / "empty.handful", backbone=tiny_backbone)
    settle(window)
    window.show_page("classify")
    drop(window, one(tmp_path, "red"))
    click(window.toast.offer_button)
    settle(window)
    assert len(window.pages.page("teach").editor.grid.items) == 1


def test_a_card_opens_its_explanation(window, page, tmp_path):
    drop(window, one(tmp_path, "red"), one(tmp_path, "green"))
    settle(window)
    page.grid.select_row(1)
    QTest.keyClick(page.grid, Qt.Key.Key_Return)
    settle(window)
    assert dialog_of(window).place == 1
