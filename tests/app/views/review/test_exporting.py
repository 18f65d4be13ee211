import csv
import errno
import shutil

import pytest

from handful.app.views.review.exporting import ExportMenu
from handful.app.views.review.watching import WatchButton
from handful.app.widgets import dialogs
from handful.core.outputs import logs, watching
from handful.core.project import Project
from handful.core.review.filters import Filter
from tests.support.looks import clipped, jargon
from tests.support.review import EACH
from tests.support.window import click, dialog_of, settle


@pytest.fixture
def export(project_window, two_colours, pile):
    """Chooses an entry of the menu while a filter is in force, and returns what was said."""
    with Project.open(two_colours) as project:
        project.review.sort([pile])
    notices = []
    project_window.controller.notice.connect(lambda text, *_: notices.append(text))

    def choose(entry, wanted, in_dialog=None):
        menu = ExportMenu(project_window, project_window.controller, lambda: wanted)
        next(action for action in menu.actions() if entry in action.text()).trigger()
        settle(project_window)
        if in_dialog is not None:
            dialog = dialog_of(project_window)
            in_dialog(dialog)
            assert clipped(dialog) + jargon(dialog) == []
            click(dialog.action_button)
            settle(project_window)
        return notices.pop()

    return choose


def test_a_second_export_adds_to_the_first(export, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path / "pile")
    monkeypatch.setattr(dialogs, "choose_destination", lambda *given: tmp_path / given[-1])
    out = tmp_path / "pile" / "colours sorted"
    export("folder per class", Filter(name="red"), lambda dialog: click(dialog.change_button))
    assert [len([*folder.iterdir()]) for folder in out.glob("[!.]*")] == [EACH]
    notes = []
    said = export("folder per class", Filter(), lambda dialog: notes.append(dialog.note.text()))
    assert notes[0].startswith("An earlier export")
    assert said.startswith(f"Copied {3 * EACH} pictures into “{out.name}”. Already there: {EACH}.")

    export("CSV", Filter(name="green"))
    with (tmp_path / "colours results.csv").open(encoding="utf-8-sig") as stream:
        copies = {row["copy"] for row in csv.DictReader(stream)}
    assert copies == set(map(str, (out / "green").iterdir()))
    export("Report", Filter())
    assert "<svg" in (tmp_path / "colours report.html").read_text(encoding="utf-8")


def test_keywords_are_written_for_what_is_shown(export, pile):
    assert "nothing to export" in export("XMP", Filter(file_name="no such"))
    export("XMP", Filter(name="red"), lambda dialog: None)
    assert sorted(pile.glob("*.xmp")) == [pile / f"red {n}.png.xmp" for n in range(EACH)]


def test_a_watched_folder_feeds_the_review(
    project_window, two_colours, pile, tmp_path, monkeypatch, qtbot
):
    monkeypatch.setattr(watching, "STILL_SECONDS", 0.01)
    (inbox := tmp_path / "inbox").mkdir()
    control = WatchButton(project_window.controller)
    control.setParent(project_window)
    control.show()
    control.watch(inbox)
    with qtbot.waitSignal(control.arrived, timeout=60_000):
        shutil.copy(pile / "red 0.png", inbox)
    assert control.stop_button.text() == "Watching inbox"
    project_window.controller.close_project()
    assert not control.isVisible()
    with Project.open(two_colours) as project:
        assert [one.label for one in project.review.sort()] == ["red"]


def test_a_watched_folder_is_logged_and_outlasts_a_full_disk(
    project_window, two_colours, pile, tmp_path, monkeypatch, qtbot
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(watching, "STILL_SECONDS", 0.01)
    monkeypatch.setattr("handful.app.views.review.watching.RETRY_SECONDS", 0.01)
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: inbox)
    (inbox := tmp_path / "inbox").mkdir()
    notices = []
    project_window.controller.notice.connect(lambda text, *_: notices.append(text))
    control = WatchButton(project_window.controller)
    control.setParent(project_window)
    control.choose()
    dialog = dialog_of(project_window)
    assert clipped(dialog) + jargon(dialog) == []
    click(dialog.action_button)
    with monkeypatch.context() as patch:
        patch.setattr(logs, "_append", full)
        for colour in ("red", "green"):
            with qtbot.waitSignal(control.arrived, timeout=60_000):
                shutil.copy(pile / f"{colour} 0.png", inbox / "latest.png")
        (inbox / "latest.png").unlink()
    qtbot.waitUntil(lambda: "written now" in notices[-1], timeout=60_000)
    control.stop()
    assert sum("No space left" in text for text in notices) == 1
    with (tmp_path / "colours log.csv").open(encoding="utf-8-sig") as stream:
        assert [row["label"] for row in csv.DictReader(stream)] == ["red", "green"]
