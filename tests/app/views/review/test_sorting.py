import shutil
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QMenu

from handful.app.views.review import corrections
from handful.app.widgets import dialogs
from handful.core.project import Project
from handful.core.review.results import Status
from tests.support import looks
from tests.support.backbones import save_tiny_dinov2
from tests.support.review import EACH, colour_of, write_burst, write_swatches
from tests.support.window import click, dialog_of, drop, settle, wait_until


def opened(window, path):
    window.controller.open_project(path)
    settle(window)
    window.show_page("classify")
    settle(window)
    return window.pages.page("classify")


@pytest.fixture
def page(window, two_colours, pile):
    page = opened(window, two_colours)
    drop(window, pile)
    settle(window)
    return page


def shown(page):
    return page.grid.shown()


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
    wait_until(lambda: page.grid.thumbnail(page.grid.items[0]))
    page.filters.choose("red")
    assert [colour_of(result.path) for result in shown(page)] == ["red"] * EACH
    page.controller.submit("", lambda project, _: project.rename("red", "scarlet"))
    settle(page.window())
    assert len(shown(page)) == 4 * EACH + 1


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
    assert page.corrections.current().path == third.path
    window.menus.undo.trigger()
    settle(window)
    assert page.results.count(Status.DECIDED) == 1
    assert page.grid.deciding == {}


def test_a_large_selection_is_taught_only_after_asking(window, page, monkeypatch):
    monkeypatch.setattr(corrections, "WORTH_ASKING", EACH)
    page.filters.choose("red")
    page.grid.selectAll()
    click(page.panes.bar.confirm_button)
    settle(window)
    assert page.results.count(Status.DECIDED) == 0
    click(dialog_of(window).action_button)
    settle(window)
    assert page.results.count(Status.DECIDED) == EACH


def test_an_unreadable_file_shows_its_cause(page):
    page.filters.choose((Status.UNREADABLE,))
    assert "damaged" in page.panes.bar.hint.text()
    assert not page.panes.bar.confirm_button.isEnabled()


def test_the_preview_explains_and_its_matches_can_be_chosen(window, page):
    page.filters.narrow(file_name="red")
    path = page.corrections.current().path
    QTest.mouseClick(page.panes.bar.matches, Qt.MouseButton.LeftButton, pos=QPoint(10, 10))
    settle(window)
    assert [(one.label, one.status) for one in page.results.only([path])] == [("red", "decided")]
    press(page, Qt.Key.Key_Space)
    preview = dialog_of(window).preview
    wait_until(lambda: preview.neighbours.items and not preview.viewer.picture.isNull())
    plain, second = preview.viewer.picture, preview.path
    assert {one.name for one in preview.neighbours.items} == {"red"}
    click(preview.why)
    wait_until(lambda: preview.viewer.picture != plain)
    QTest.mouseClick(preview.matches, Qt.MouseButton.LeftButton, pos=QPoint(20, 50))
    settle(window)
    assert [result.label for result in page.results.only([second])] == ["green"]
    assert preview.path not in (path, second)


def test_the_viewer_steps_through_a_burst_and_keeps_its_zoom(window, two_colours, tmp_path):
    frames = [*map(str, write_burst(tmp_path / "trap", "red", range(12), 1))]
    write_burst(tmp_path / "trap", "green", [900], 2)
    page = opened(window, two_colours)
    drop(window, tmp_path / "trap")
    settle(window)
    page.grid.select_only([colour_of(one.path) for one in shown(page)].index("red"))
    press(page, Qt.Key.Key_Space)
    large, seen = dialog_of(window), []
    viewer = large.preview.viewer
    large.activateWindow()
    wait_until(lambda: viewer.hasFocus() and not viewer.picture.isNull())
    QTest.keyClick(viewer, Qt.Key.Key_Plus)
    for _ in frames:
        QTest.keyClick(viewer, Qt.Key.Key_Down)
        seen.append(large.preview.path)
    assert (sorted(seen), viewer.zoom > 1) == (sorted(frames), True)
    QTest.keyClick(viewer, Qt.Key.Key_Right if large.place == 0 else Qt.Key.Key_Left)
    assert (colour_of(large.preview.path), viewer.zoom) == ("green", 1)
    assert not large.preview.burst.isVisible()


def test_discovered_groups_are_taught_as_one_session(window, page):
    page.discover_action.trigger()
    settle(window)
    dialog = dialog_of(window)
    dialog.toggle(0)
    for group in dialog.groups:
        QTest.keyClicks(dialog.field, colour_of(group.paths[0]) + "\r")
    settle(window)
    assert page.results.class_counts() == dict.fromkeys(["red", "green", "blue", "yellow"], EACH)
    assert page.results.count(Status.DECIDED) == 2 * EACH - 1
    assert len(window.controller.snapshot.sessions) == 2


def test_escape_in_discover_keeps_the_names_until_they_are_discarded(window, page):
    page.discover_action.trigger()
    settle(window)
    dialog = dialog_of(window)
    QTest.keyClicks(dialog.field, "Unknown")
    QTest.keyClick(dialog.field, Qt.Key.Key_Escape)
    (question,) = dialog.findChildren(dialogs.Dialog)
    QTest.keyClick(question, Qt.Key.Key_Escape)
    click(dialog.action_button)
    assert (dialog.isVisible(), dialog.names[0]) == (True, "Unknown")
    assert "can't be called" in dialog.problem.label.text()
    dialog.reject()
    click(next(one for one in dialog.findChildren(dialogs.Dialog) if one.isVisible()).action_button)
    assert not dialog.isVisible()


def test_select_all_and_enter_leaves_unknown_pictures_alone(window, page):
    press(page, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    press(page, Qt.Key.Key_Return)
    settle(window)
    decided = [one for one in page.results if one.status == "decided"]
    assert sorted(colour_of(one.path) for one in decided) == ["green"] * EACH + ["red"] * EACH


def test_the_right_click_menu_corrects_ignores_and_reopens(window, page):
    def choose(text):
        page.grid.customContextMenuRequested.emit(QPoint(20, 20))
        (menu,) = [one for one in page.panes.findChildren(QMenu) if one.isVisible()]
        next(one for one in menu.actions() if one.text().startswith(text)).trigger()
        menu.close()
        settle(window)

    page.filters.choose("red")
    choose("It is green")
    assert page.results.class_counts()["green"] == EACH + 1
    choose("Ignore")
    assert len(shown(page)) == EACH - 2
    page.filters.choose((Status.IGNORED,))
    choose("Let Handful answer")
    assert page.results.count(Status.IGNORED) == 0


def test_accepting_follows_the_filter_and_the_threshold_and_can_be_undone(window, page):
    taught = window.controller.snapshot.classes
    page.filters.choose("red")
    page.accept_action.trigger()
    dialog = dialog_of(window)
    dialog.slider.setValue(50)
    assert dialog.taken.text() == f"Takes {EACH} of {EACH} undecided answers"
    assert dialog.wrong.text().startswith("Likely to be wrong")
    assert dialog.action_button.isDefault()
    assert looks.clipped(dialog) + looks.jargon(dialog) == []
    click(dialog.action_button)
    settle(window)
    assert page.summary.text() == f"{EACH} of 33 pictures: {EACH} accepted"
    assert window.controller.snapshot.classes == taught
    click(window.toast.offer_button)
    settle(window)
    assert page.summary.text() == f"{EACH} of 33 pictures: {EACH} answered by Handful"


def test_a_spot_check_ends_in_a_figure(window, page):
    window.controller.go_to("classify/check")
    settle(window)
    assert len(shown(page)) == 2 * EACH
    press(page, Qt.Key.Key_I)
    settle(window)
    assert page.banner.label.text().startswith("Spot check: 1 of 16 verified.")
    page.grid.selectAll()
    press(page, Qt.Key.Key_Return)
    settle(window)
    assert page.banner.label.text().startswith("Spot check: 15 of 16 answers were right.")
    click(page.banner.offer_button)
    assert len(shown(page)) == 4 * EACH


def test_the_filters_find_a_batch_a_folder_and_a_name(window, page, tmp_path):
    drop(window, write_swatches(tmp_path / "later", "red", 2, 40)[0].parent)
    settle(window)
    filters, panel = page.filters, page.filters.panel
    click(filters.more)
    panel.batch.setCurrentIndex(1)
    panel.batch.activated.emit(1)
    assert (len(shown(page)), filters.more.text()) == (2, "Filters (1)")
    click(panel.reset_button)
    click(filters.more)
    panel.folder.setCurrentIndex(panel.folder.values.index(str(tmp_path / "pile")))
    panel.folder.activated.emit(0)
    panel.hide()
    QTest.keyClicks(filters.search, "RED")
    wait_until(lambda: len(shown(page)) == EACH)


def test_pictures_like_the_selected_one_come_first(window, page):
    page.grid.select_only([colour_of(one.path) for one in shown(page)].index("blue"))
    press(page, Qt.Key.Key_L)
    settle(window)
    assert [colour_of(one.path) for one in shown(page)[:EACH]] == ["blue"] * EACH


def test_enter_in_the_search_field_looks_for_what_the_words_describe(
    window, tiny_worded_backbone, tmp_path, pile
):
    with Project.create(tmp_path / "worded.handful", backbone=tiny_worded_backbone) as project:
        project.review.sort(pile)
        expected = [result.path for result, _ in project.review.find(text="the sky")]
    page = opened(window, tmp_path / "worded.handful")
    assert page.focus_search()
    QTest.keyClicks(page.filters.search, "the sky\r")
    settle(window)
    assert [one.path for one in shown(page)] == expected


def test_a_burst_is_one_tile_and_is_decided_together(window, two_colours, tmp_path):
    write_burst(tmp_path / "trap", "blue", range(7), 1)
    write_burst(tmp_path / "trap", "red", [600, 601, 602, 900, 901, 902], 2)
    page = opened(window, two_colours)
    drop(window, tmp_path / "trap")
    settle(window)
    assert [colour_of(one.path) for one in shown(page)] == ["blue", "red", "red"]
    page.grid.select_only(0)
    assert len(page.grid.current_frames()) == 7
    press(page, Qt.Key.Key_N)
    dialog_of(window).findChild(QLineEdit).setText("sky")
    dialog_of(window).accept()
    settle(window)
    assert (page.results.count(Status.DECIDED), len(shown(page))) == (7, 3)
    page.filters.panel.stacks.setChecked(False)
    assert len(shown(page)) == 13


def test_a_marked_picture_is_taught_with_its_mark_which_can_then_be_changed(window, page):
    def marks():
        return page.results.examples[page.results.digests[page.grid.items[0]]].boxes

    def edit_marks(key):
        page.grid.select_only(0)
        press(page, Qt.Key.Key_B)
        settle(window)
        QTest.keyClick(dialog_of(window).editor, key)
        click(dialog_of(window).action_button)

    edit_marks(Qt.Key.Key_N)
    dialog_of(window).field.setText("spot")
    dialog_of(window).accept()
    settle(window)
    assert (shown(page)[0].label, marks()) == ("spot", ((0.4, 0.4, 0.6, 0.6),))
    edit_marks(Qt.Key.Key_Delete)
    settle(window)
    assert (shown(page)[0].label, marks()) == ("spot", ())


def test_a_moved_folder_is_noticed_and_located(window, page, pile, monkeypatch):
    window.show_page("teach")
    moved = Path(shutil.move(pile, pile.with_name("moved")))
    window.show_page("classify")
    settle(window)
    assert shown(page) == []
    assert page.banner.label.text().startswith(f"33 pictures are no longer in {pile}")
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: moved)
    click(page.banner.offer_button)
    settle(window)
    assert {one.folder for one in shown(page)} == {str(moved)}
    assert not page.banner.isVisible()


def test_corrections_that_wait_survive_a_change_of_backbone(window, page, tmp_path):
    narrow, busy = str(save_tiny_dinov2(tmp_path / "narrow", width=32)), threading.Event()
    page.filters.choose("red")
    window.controller.submit("", lambda *_: busy.wait(60))
    for _ in range(3):
        press(page, Qt.Key.Key_Return)
    window.controller.stop_long_work()
    window.controller.submit("", lambda project, job: project.change_backbone(narrow, job))
    busy.set()
    settle(window)
    assert (page.results.count(Status.DECIDED), page.results.count(Status.WAITING)) == (3, 0)


def test_a_folder_dropped_on_an_empty_project_leads_to_discover(
    window, tiny_backbone, tmp_path, pile
):
    window.controller.create_project(tmp_path / "empty.handful", backbone=tiny_backbone)
    settle(window)
    window.show_page("classify", [pile])
    settle(window)
    assert len(dialog_of(window).groups) == 4


def test_an_unfinished_review_goes_on_when_the_page_opens(window, two_colours, pile):
    with Project.open(two_colours) as project:
        project.review.add([pile])
    assert len(shown(opened(window, two_colours))) == 4 * EACH + 1


def test_waiting_tiles_in_view_come_first_after_a_scroll_or_a_filter(window, two_colours, tmp_path):
    paths = [*map(str, write_swatches(tmp_path / "many", "red", 150, 3))]
    page = opened(window, two_colours)
    page.feed.paused = True
    window.controller.submit("", lambda project, _: project.review.add(paths))
    page.feed.refresh()
    settle(window)
    assert (len(page.grid.items), page.feed.first[0]) == (150, paths[0])
    page.grid.scrollToBottom()
    assert paths[-1] in page.feed.first[: page.feed.first.index(paths[0])]
    page.filters.narrow(file_name="red 9")
    assert {*page.feed.first} == {paths[9], *paths[90:100]}


def test_a_cancelled_run_waits_to_be_resumed(window, two_colours, pile):
    with Project.open(two_colours) as project:
        project.review.add([pile])
    window.controller.open_project(two_colours)
    settle(window)
    page = window.pages.page("classify")
    worker = window.controller.worker
    submit = worker.submit
    worker.submit = lambda task: (task.cancel(), submit(task))[1]
    window.show_page("classify")
    worker.submit = submit
    settle(window)
    assert page.results.count(Status.WAITING) == 4 * EACH + 1
    click(page.resume_button)
    settle(window)
    assert page.results.count(Status.WAITING) == 0
    page.errands.clear()
    settle(window)
    assert (len(page.results), page.grid.items) == (0, [])
