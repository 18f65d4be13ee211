import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from handful.app.views.review import corrections
from handful.app.widgets import dialogs
from handful.core.project import Project
from handful.core.review.results import Status
from tests.support.review import EACH, colour_of
from tests.support.window import click, dialog_of, drop, settle, wait_until


def opened(window, path):
    window.controller.open_project(path)
    settle(window)
    window.show_page("review")
    settle(window)
    return window.pages.page("review")


@pytest.fixture
def page(window, two_colours, pile):
    page = opened(window, two_colours)
    drop(window, pile)
    settle(window)
    return page


def shown(page):
    return [page.results.at(row) for row in page.grid.items]


def press(page, key, modifier=Qt.KeyboardModifier.NoModifier):
    page.window().activateWindow()
    page.grid.setFocus()
    wait_until(page.grid.hasFocus)
    QTest.keyClick(page.grid, key, modifier)


def test_a_dropped_folder_fills_the_grid_least_certain_first(page):
    *answered, broken = shown(page)
    confidences = [result.confidence for result in answered[2 * EACH :]]
    assert {result.status for result in answered[: 2 * EACH]} == {"unknown"}
    assert (len(answered), broken.status) == (4 * EACH, "unreadable")
    assert confidences == sorted(confidences)
    wait_until(lambda: page.grid.thumbnails.get(answered[0].path))
    page.filters.choose("red")
    assert [colour_of(result.path) for result in shown(page)] == ["red"] * EACH


def test_the_keyboard_confirms_moves_and_goes_on(window, page):
    page.grid.select_row(0)
    first, second, third = shown(page)[:3]
    press(page, Qt.Key.Key_1)
    press(page, Qt.Key.Key_M)
    picker = dialog_of(window)
    picker.activateWindow()
    wait_until(picker.field.hasFocus)
    QTest.keyClicks(picker.field, "<b>\r")
    settle(window)
    assert [(r.path, r.label, r.status) for r in shown(page)[:2]] == [
        (first.path, first.best, "decided"),
        (second.path, "<b>", "decided"),
    ]
    assert page.preview.path == third.path
    window.menus.undo.trigger()
    settle(window)
    assert page.results.count(Status.DECIDED) == 1
    assert page.grid.deciding == {}


def test_a_large_selection_is_taught_only_after_asking(window, page, monkeypatch):
    monkeypatch.setattr(corrections, "WORTH_ASKING", EACH)
    page.filters.choose("red")
    page.grid.selectAll()
    click(page.corrections.confirm_button)
    settle(window)
    assert page.results.count(Status.DECIDED) == 0
    click(dialog_of(window).action_button)
    settle(window)
    assert page.results.count(Status.DECIDED) == EACH


def test_an_unreadable_file_shows_its_cause(page):
    page.filters.choose((Status.UNREADABLE,))
    assert "damaged" in page.preview.note.text()
    assert not page.corrections.confirm_button.isEnabled()


def test_the_preview_explains_and_its_matches_can_be_chosen(window, page):
    page.filters.choose("red")
    wait_until(lambda: page.preview.neighbours.neighbours and page.preview.picture.image)
    plain, path = page.preview.picture.image, page.preview.path
    assert {one.name for one in page.preview.neighbours.neighbours} == {"red"}
    press(page, Qt.Key.Key_E)
    wait_until(lambda: page.preview.picture.image != plain)
    press(page, Qt.Key.Key_2)
    settle(window)
    assert [result.label for result in page.results.only([path])] == ["green"]
    press(page, Qt.Key.Key_Space)
    assert dialog_of(window).preview.path == page.preview.path != path


def test_discovered_groups_are_taught_as_one_session(window, page):
    page.discover()
    settle(window)
    dialog = dialog_of(window)
    dialog.toggle(0)
    for group in dialog.groups:
        QTest.keyClicks(dialog.field, colour_of(group.paths[0]) + "\r")
    settle(window)
    assert page.results.class_counts() == dict.fromkeys(["red", "green", "blue", "yellow"], EACH)
    assert page.results.count(Status.DECIDED) == 2 * EACH - 1
    assert len(window.controller.snapshot.sessions) == 2


def test_results_go_out_as_a_table_and_as_folders(window, page, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "choose_destination", lambda *given: tmp_path / given[-1])
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path)
    (tmp_path / "Sorted").mkdir()
    for action in page.exports.actions():
        action.trigger()
    settle(window)
    with (tmp_path / "colours results.csv").open(encoding="utf-8-sig") as stream:
        assert sum(row["label"] == "red" for row in csv.DictReader(stream)) == EACH
    assert len(list((tmp_path / "Sorted (2)" / "green").iterdir())) == EACH
    assert (tmp_path / "colours results.jsonl").read_text().count("\n") == 4 * EACH + 1
    assert "<svg" in (tmp_path / "colours report.html").read_text(encoding="utf-8")


def test_an_unfinished_review_goes_on_when_the_page_opens(window, two_colours, pile):
    with Project.open(two_colours) as project:
        project.review.add([pile])
    assert len(shown(opened(window, two_colours))) == 4 * EACH + 1


def test_a_cancelled_run_waits_to_be_resumed(window, two_colours, pile):
    with Project.open(two_colours) as project:
        project.review.add([pile])
    window.controller.open_project(two_colours)
    settle(window)
    page = window.pages.page("review")
    worker = window.controller.worker
    submit = worker.submit
    worker.submit = lambda task: (task.cancel(), submit(task))[1]
    window.show_page("review")
    worker.submit = submit
    settle(window)
    assert page.results.count(Status.WAITING) == 4 * EACH + 1
    click(page.resume_button)
    settle(window)
    assert page.results.count(Status.WAITING) == 0
    page.clear()
    settle(window)
    assert (len(page.results), page.grid.items) == (0, [])
