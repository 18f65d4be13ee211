import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from handful.app.pages import PAGES
from handful.core.project import Project
from tests.support.looks import clipped
from tests.support.window import class_names, click, dialog_of, menu_entry, settle, wait_until


@pytest.fixture
def panel(project_window):
    project_window.classes.list.select_row(0)  # green
    return project_window.classes


def rename(window, name):
    window.classes.edit_action.trigger()
    dialog = dialog_of(window)
    dialog.name.setText(name)
    click(dialog.action_button)
    settle(window)


def test_search_ignores_case(window, panel):
    QTest.keyClicks(panel.search, "GRE")
    assert class_names(window) == ["green"]


def test_rename_undo_and_redo(window, panel):
    rename(window, "lime")
    assert class_names(window) == ["lime", "red"]
    window.menus.undo.trigger()
    settle(window)
    assert class_names(window) == ["green", "red"]
    window.menus.redo.trigger()
    settle(window)
    assert class_names(window) == ["lime", "red"]


def test_a_name_in_use_is_refused_in_words(window, panel):
    panel.edit_action.trigger()
    dialog = dialog_of(window)
    for name, problem in (("RED", "merge"), ("unknown", "can't be called"), (" ", "needs a name")):
        dialog.name.setText(name)
        assert problem in dialog.problem.text()
        assert not dialog.action_button.isEnabled()
        assert clipped(dialog) == []


def test_a_code_is_saved_with_the_description_and_can_be_searched_for(window, panel):
    panel.edit_action.trigger()
    dialog = dialog_of(window)
    dialog.code.setText("4471")
    dialog.description.setText("like grass")
    click(dialog.action_button)
    settle(window)
    QTest.keyClicks(panel.search, "447")
    assert [(one.name, one.description) for one in panel.list.items] == [("green", "like grass")]


def test_deleting_offers_undo_until_the_history_is_cleared(window, panel):
    panel.delete_action.trigger()
    settle(window)
    assert class_names(window) == ["red"]
    click(window.toast.offer_button)
    settle(window)
    assert class_names(window) == ["green", "red"]
    menu_entry(window, "Clear history").trigger()
    click(dialog_of(window).action_button)
    settle(window)
    assert not window.menus.undo.isEnabled()
    assert not window.menus.redo.isEnabled()


def test_examples_can_be_removed(window, panel):
    panel.open_action.trigger()
    settle(window)
    dialog = dialog_of(window)
    dialog.grid.select_row(2)
    click(dialog.remove_button)
    settle(window)
    assert len(dialog.grid.items) == panel.list.items[0].examples == 5


def test_a_change_by_another_program_shows_up(window, panel, two_colours):
    with Project.open(two_colours) as project:
        project.rename("red", "crimson")
    wait_until(lambda: class_names(window) == ["crimson", "green"])
    assert window.menus.undo.text() == "&Undo Rename red"


def test_markup_in_a_name_stays_text(window, panel):
    name = "<b>R&D</b>"
    rename(window, name)
    window.controller.submit("", lambda project, job: project.rename(name, f"{name}!"))
    for entry in PAGES:
        window.show_page(entry.key)
        settle(window)
    tips = (
        panel.list.model().index(0).data(Qt.ItemDataRole.ToolTipRole),
        window.menus.undo.toolTip(),
    )
    assert all(name in QTextDocumentFragment.fromHtml(tip).toPlainText() for tip in tips)
    assert "R&&D" in window.menus.undo.text()
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {
        Qt.TextFormat.PlainText
    }
