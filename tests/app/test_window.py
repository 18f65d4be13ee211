import json
import threading
import weakref
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QBuffer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from handful.app.pages import PAGES
from handful.app.settings import settings
from handful.app.views.start import page as start
from handful.app.views.start.purposes import PURPOSES
from handful.app.widgets import dialogs
from handful.core.backbones.catalogue import CATALOGUE
from handful.core.backbones.downloads import weights
from handful.core.backbones.spec import ModelFile
from handful.core.errors import HandfulError
from tests.support.looks import clipped, jargon
from tests.support.review import write_swatches
from tests.support.window import class_names, click, dialog_of, drop, menu_entry, settle, wait_until


@pytest.fixture(autouse=True)
def projects_folder(open_window, tmp_path):
    settings().setValue("projects", str(tmp_path))


def test_images_dropped_on_the_start_page_are_taught_in_a_new_project(
    window, tmp_path, tiny_backbone
):
    drop(window, *write_swatches(tmp_path / "blue", "blue", 1, 0))
    dialog = dialog_of(window)
    dialog.name.setText("Paints")
    dialog.more.backbone.other.setText(tiny_backbone)
    dialog.more.method.setCurrentIndex(dialog.more.method.findData("cosine"))
    click(dialog.action_button)
    settle(window)
    click(window.pages.page("teach").teach_button)
    settle(window)
    snapshot = window.controller.snapshot
    assert (snapshot.path, snapshot.method) == (tmp_path / "Paints.handful", "cosine")
    assert class_names(window) == ["blue"]
    for entry in PAGES:  # one class of one image is a whole project
        window.show_page(entry.key)
        settle(window)
    assert not window.toast.isVisible()
    click(window.status.engine_button)
    assert " on CPU, with the cosine method" in window.toast.label.text()


@pytest.mark.parametrize("purpose", PURPOSES)
def test_what_the_user_wants_to_do_sets_the_look(window, tiny_backbone, purpose):
    click(window.start_page.ways_in[purpose])
    dialog = dialog_of(window)
    assert not dialog.choice.isVisible()
    dialog.more.backbone.other.setText(tiny_backbone)
    click(dialog.action_button)
    settle(window)
    looks = {"recognise": "whole", "inspect": "close", "card": "close", "count": "objects"}
    assert window.controller.snapshot.look == looks[purpose]
    assert window.pages.entry.key == PURPOSES[purpose].page
    assert window.guide.isVisible() == bool(PURPOSES[purpose].tour)


def test_the_guide_ends_when_the_user_finds_its_last_page(project_window):
    guide, tour = project_window.guide, PURPOSES["inspect"].tour
    for steps, page, goes_on in (
        (tour, "line", True),
        (tour[1:], "classify", True),
        (tour[1:], "line", False),
    ):
        guide.begin(steps)
        project_window.rail.chosen.emit(page)
        assert guide.isVisible() == goes_on


def test_the_proposed_name_follows_the_purpose_until_one_is_typed(window):
    menu_entry(window, "New project").trigger()
    dialog = dialog_of(window)
    click(dialog.choice.options["count"])
    assert (dialog.name.text(), dialog.choices()["look"]) == ("My counts", "objects")
    QTest.keyClicks(dialog.name, "Bolts")
    click(dialog.choice.options["inspect"])
    assert (dialog.name.text(), dialog.choices()["look"]) == ("Bolts", "close")
    assert clipped(dialog) == []


@pytest.mark.parametrize("name", ["colours", "a/b", " "])
def test_a_new_project_needs_a_name_that_is_free(window, two_colours, name):
    window.start_page.start_project()
    dialog = dialog_of(window)
    assert dialog.action_button.isEnabled()
    dialog.name.setText(name)
    assert not dialog.action_button.isEnabled()


def test_a_base_is_built_from_a_folder_exported_and_built_on(
    window, tmp_path, tiny_backbone, monkeypatch
):
    for seed, colour in enumerate(("red", "green")):
        write_swatches(tmp_path / "paints" / colour, colour, 4, seed)
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path / "paints")
    click(window.start_page.folder_card)
    dialog_of(window).more.backbone.other.setText(tiny_backbone)
    click(dialog_of(window).action_button)
    settle(window)
    base = tmp_path / "shared.handful"
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: base)
    menu_entry(window, "Share as a base").trigger()
    click(dialog_of(window).action_button)
    settle(window)
    exported = base.read_bytes()
    drop(window, base)
    settle(window)
    click(dialog_of(window).action_button)
    settle(window)
    assert window.controller.snapshot.path == tmp_path / "My shared.handful"
    assert class_names(window) == ["green", "red"]
    assert base.read_bytes() == exported


def test_a_base_whose_folders_read_two_ways_asks_which(
    window, tmp_path, tiny_backbone, monkeypatch
):
    for seed, (folder, colour) in enumerate((("r", "red"), ("g", "green"), ("", "blue"))):
        write_swatches(tmp_path / "paints" / folder, colour, 4 + seed, seed)
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path / "paints")
    click(window.start_page.folder_card)
    dialog_of(window).more.backbone.other.setText(tiny_backbone)
    click(dialog_of(window).action_button)
    settle(window)
    assert window.controller.snapshot is None
    click(dialog_of(window).action_button)
    settle(window)
    assert class_names(window) == ["g", "r"]


def test_onnx_is_exported_from_the_menu(project_window, tmp_path, monkeypatch):
    import onnx

    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: tmp_path / "model.onnx")
    menu_entry(project_window, "Export ONNX").trigger()
    settle(project_window)
    metadata = {
        entry.key: entry.value for entry in onnx.load(tmp_path / "model.onnx").metadata_props
    }
    assert sorted(json.loads(metadata["classes"])) == ["green", "red"]


@pytest.mark.parametrize(
    ("missing", "proposed", "size"),
    [
        ({"quick": 88e6, "default": 460e6}, "quick", "88 MB download"),
        ({"quick": 0, "default": 372e6}, "default", "372 MB download"),
        ({"quick": 0, "default": 0}, "default", ""),
    ],
)
def test_start_states_downloads_and_spares_a_newcomer_the_large_one(
    open_window, monkeypatch, missing, proposed, size
):
    monkeypatch.setattr(start, "missing_bytes", lambda spec: missing.get(spec.name, 1))
    window = open_window()
    settle(window)
    cards = window.start_page.ways_in
    assert cards["recognise"].aside.text() == size
    assert window.start_page.sample_card.aside.text() == (
        "88 MB download" if missing["quick"] else ""
    )
    click(cards["recognise"])
    dialog = dialog_of(window)
    assert dialog.choices() == {"backbone": proposed, "method": "default", "look": "whole"}
    assert clipped(dialog) == jargon(dialog) == []


def test_a_file_of_another_kind_is_refused_and_the_project_stays(project_window, tmp_path):
    (tmp_path / "notes.handful").write_text("shopping list")
    drop(project_window, tmp_path / "notes.handful")
    settle(project_window)
    assert "notes.handful" in project_window.toast.label.text()
    assert class_names(project_window) == ["green", "red"]


def test_the_layout_and_recent_projects_are_remembered(open_window, two_colours):
    first = open_window()
    first.open_file(two_colours)
    settle(first)
    first.resize(first.width(), 670)
    first.close()
    second = open_window()
    assert second.height() == 670
    click(second.start_page.recent.itemAt(0).widget())
    settle(second)
    assert class_names(second) == ["green", "red"]
    menu_entry(second, "Close project").trigger()
    assert second.start_page.isVisible()
    assert not second.rail.buttons["teach"].isEnabled()


def test_an_error_goes_when_what_is_asked_next_succeeds(project_window):
    controller, toast = project_window.controller, project_window.toast

    def refused(project, job):
        raise HandfulError("No.")

    controller.submit("Failing", refused)
    controller.submit("Asked before the error showed", lambda project, job: None)
    settle(project_window)
    controller.submit("", lambda project, job: None)  # as the window's own look for changes
    settle(project_window)
    assert toast.isVisible()
    controller.submit("Asked after it", lambda project, job: None)
    settle(project_window)
    assert not toast.isVisible()


def test_a_qt_object_made_by_a_task_is_noticed(window, made_on_other_threads):
    window.controller.run_briefly("", lambda job: QBuffer().size())
    settle(window)
    assert made_on_other_threads == ["QBuffer"]
    made_on_other_threads.clear()


def test_the_work_in_hand_shows_its_progress_and_can_be_cancelled(project_window):
    def endless(project, job):
        while True:
            job.step("Counting", 3, 10)

    status = project_window.status
    project_window.controller.submit("Working", endless)
    wait_until(lambda: status.activity.text() == "Working · Counting · 3 of 10")
    click(status.cancel_button)
    wait_until(lambda: status.activity.text().startswith("All changes saved"))
    assert not project_window.toast.isVisible()


def test_a_finished_task_lets_go_of_what_its_work_held(window):
    frame = threading.Event()
    held = weakref.ref(frame)
    task = window.controller.run_briefly("", lambda job, frame=frame: None)
    del frame
    settle(window)
    assert task not in window.controller.worker.tasks
    assert held() is None


class TestDownloads:
    """Against a stand-in for the model hub."""

    @pytest.fixture
    def hub(self, window, monkeypatch):
        spec = ModelFile("Tiny", "0" * 64, "maker/tiny", size=88_000_000)
        hub = SimpleNamespace(downloads=[], reachable=True, log=[])

        def download(spec, job):
            if not hub.reachable:
                raise HandfulError("Could not download the backbone.")
            hub.downloads.append(spec)

        def work(job):
            if not hub.downloads:
                raise weights.NeedsDownload(spec)
            return "done"

        monkeypatch.setattr(weights, "fetch", download)
        window.controller.run(
            "Working", work, on_done=hub.log.append, on_end=lambda: hub.log.append("end")
        )
        settle(window)
        return hub

    def test_the_work_goes_on_after_the_user_agrees(self, window, hub):
        dialog = dialog_of(window)
        assert any("88 MB" in label.text() for label in dialog.findChildren(QLabel))
        assert hub.downloads == hub.log == []
        click(dialog.action_button)
        settle(window)
        assert hub.log == ["done", "end"]

    def test_nothing_is_downloaded_if_the_user_declines(self, window, hub):
        click(dialog_of(window).cancel_button)
        settle(window)
        assert (hub.downloads, hub.log) == ([], ["end"])

    def test_no_network_is_explained_with_what_works_without_one(self, window, hub):
        hub.reachable = False
        click(dialog_of(window).action_button)
        settle(window)
        assert window.toast.label.text() == "Could not download the backbone."
        click(window.toast.offer_button)
        click(dialog_of(window).action_button)
        wait_until(lambda: window.controller.snapshot)
        assert window.controller.snapshot.backbone not in CATALOGUE
        assert hub.log == ["end"]
