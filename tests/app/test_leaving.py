"""Pictures that wait to be taught are not discarded unasked."""

import shutil

import pytest

from tests.support.projects import class_folders
from tests.support.window import click, dialog_of, drop, settle


@pytest.fixture
def drafting(project_window, tmp_path):
    drop(project_window, class_folders(tmp_path / "new", ["blue"], 3) / "blue")
    settle(project_window)
    return project_window


@pytest.mark.parametrize("way", ["quit", "close", "open another"])
def test_each_way_out_asks_and_cancel_keeps_the_pictures(drafting, tmp_path, way):
    controller, path = drafting.controller, drafting.controller.snapshot.path
    other = shutil.copy(path, tmp_path / "other.handful")
    leave = {
        "quit": drafting.close,
        "close": controller.close_project,
        "open another": lambda: drafting.open_file(other),
    }[way]

    def still_there():
        return drafting.isVisible() and getattr(controller.snapshot, "path", None) == path

    drafting.show_page("home")
    leave()
    settle(drafting)
    click(dialog_of(drafting).cancel_button)
    settle(drafting)
    assert still_there()
    assert drafting.pages.entry.key == "teach"
    assert drafting.pages.untaught_pictures() == {"teach": 3}

    leave()
    settle(drafting)
    click(dialog_of(drafting).action_button)
    if way != "quit":
        settle(drafting)
    assert not still_there()


def test_pictures_that_are_being_taught_need_no_question(drafting, open_window):
    path = drafting.controller.snapshot.path
    click(drafting.pages.page("teach").teach_button)
    assert drafting.close()
    again = open_window()
    again.open_file(path)
    settle(again)
    assert "blue" in [one.name for one in again.controller.snapshot.classes]
