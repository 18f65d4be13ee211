"""Pictures that wait to be taught are not discarded unasked."""

import shutil

import pytest
from PySide6.QtCore import QTimer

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


@pytest.mark.parametrize("key", ["teach", "classify", "camera"])
def test_a_closed_projects_pages_start_no_more_work(project_window, key):
    project_window.show_page(key)
    settle(project_window)
    timers = project_window.pages.page(key).findChildren(QTimer)
    assert timers
    for timer in timers:
        timer.start()
    project_window.controller.close_project()
    assert not any(timer.isActive() for timer in timers)


def test_work_that_is_asked_for_after_quitting_is_dropped(project_window):
    assert project_window.close()
    task = project_window.controller.submit("", lambda project, job: project.undo())
    assert task.abandoned
    assert task not in project_window.controller.worker.tasks
