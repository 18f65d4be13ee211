"""Changing and sharing the open project, from the menus and from the offers."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QCheckBox, QDialog, QLabel

from handful.app.views.start.backbone_choice import BackboneChoice
from handful.app.views.start.choice import Choice
from handful.app.widgets import dialogs
from handful.app.widgets.boxes import NO_FINDING
from handful.core.backbones.catalogue import CATALOGUE
from handful.core.backbones.downloads import weights
from handful.core.common.boxes import Box
from handful.core.learning.method import METHODS
from handful.core.project import Project
from tests.support.backbones import save_tiny_dinov2
from tests.support.looks import clipped, jargon
from tests.support.review import write_swatches
from tests.support.window import class_names, click, dialog_of, menu_entry, settle, wait_until


def compare(window, backbone):
    menu_entry(window, "Change network").trigger()
    dialog = dialog_of(window)
    dialog.findChild(BackboneChoice).other.setText(str(backbone))
    click(dialog.action_button)
    settle(window)
    return dialog_of(window)


def test_both_accuracies_are_shown_before_the_network_changes(project_window, tmp_path):
    window, before = project_window, project_window.controller.snapshot
    other = save_tiny_dinov2(tmp_path / "other", seed=1)
    dialog = compare(window, other)
    figures = [one.text() for one in dialog.findChildren(QLabel) if one.text().endswith("%")]
    assert clipped(dialog) == jargon(dialog) == []
    click(dialog.cancel_button)
    settle(window)
    assert window.controller.snapshot == before

    click(compare(window, other).action_button)
    settle(window)
    after = window.controller.snapshot
    assert after.backbone != before.backbone
    assert figures == [f"{one.sessions[-1].all.value:.0%}" for one in (before, after)]
    assert class_names(window) == ["green", "red"]


@pytest.fixture
def arrived(project_window, monkeypatch):
    """A comparison waits for its download until this is set."""
    arrived = threading.Event()

    def compare_backbone(project, name, job):
        if not arrived.is_set():
            raise weights.NeedsDownload(CATALOGUE[name])
        return None, None

    monkeypatch.setattr(Project, "compare_backbone", compare_backbone)
    monkeypatch.setattr(weights, "fetch", lambda spec, job: arrived.wait(60))
    click(compare(project_window, "default").action_button)
    yield arrived
    arrived.set()


def test_teaching_goes_on_while_a_network_to_compare_downloads(window, arrived, tmp_path):
    blues = write_swatches(tmp_path / "more", "blue", 3, 50)
    window.controller.submit("", lambda project, job: project.teach(blues, "blue"))
    wait_until(lambda: "blue" in class_names(window))
    assert [task.title[:7] for task in window.controller.side_worker.tasks] == ["Getting"]
    arrived.set()
    settle(window)
    assert dialog_of(window).action_button.text() == "Change"


def test_a_project_closed_during_that_download_is_not_compared(window, arrived):
    window.controller.close_project()
    arrived.set()
    settle(window)
    assert not any(one.isVisible() for one in window.findChildren(QDialog))
    assert not window.toast.isVisible()


def test_no_way_back_is_promised_where_a_base_has_no_pictures(
    project_window, tmp_path, monkeypatch
):
    def promise():
        dialog = compare(window, "default")
        dialog.reject()
        return " ".join(one.text() for one in dialog.findChildren(QLabel))

    window, base = project_window, tmp_path / "base.handful"
    monkeypatch.setattr(Project, "compare_backbone", lambda *_: (None, None))
    assert "you can change back" in promise()
    window.controller.submit("", lambda project, job: project.export_base(base))
    window.controller.create_project(tmp_path / "on a base.handful", base=base)
    settle(window)
    assert "you can't change back" in promise()


def test_the_look_is_changed_later(project_window):
    menu_entry(project_window, "Change what it looks").trigger()
    dialog = dialog_of(project_window)
    assert not dialog.action_button.isEnabled()
    click(dialog.findChild(Choice).options["close"])
    assert clipped(dialog) == jargon(dialog) == []
    click(dialog.action_button)
    settle(project_window)
    assert project_window.controller.snapshot.look == "close"


def test_an_offer_stays_until_it_is_declined(project_window):
    window, controller, offers = project_window, project_window.controller, project_window.offers

    def publish(**facts):
        controller.snapshot = replace(controller.snapshot, **facts)
        controller.snapshot_changed.emit(controller.snapshot)

    publish(offered_backbone="default")
    click(offers.banner.offer_button)
    dialog = dialog_of(window)
    assert dialog.findChild(BackboneChoice).name() == "default"
    click(dialog.cancel_button)
    assert offers.banner.isVisible()
    offers.banner.dismissed.emit()
    publish(offered_backbone="default")
    assert not offers.isVisible()
    classes = controller.snapshot.classes
    for some in (classes[:2], classes[:1]):  # names help only to tell classes apart
        publish(words_missing=True, classes=some)
        assert offers.isVisible() == (len(some) > 1)
    publish(offered_look="Some examples are marked.", classes=classes)
    click(offers.banner.offer_button)
    assert dialog_of(window).findChild(Choice).chosen() == "close"


def test_a_copy_is_saved_and_the_original_stays_open(project_window, tmp_path, monkeypatch):
    before, copy = project_window.controller.snapshot, tmp_path / "copy.handful"
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_, **__: copy)
    menu_entry(project_window, "Save a copy").trigger()
    settle(project_window)
    assert project_window.controller.snapshot == before
    with Project.open(copy) as project:
        assert project.snapshot().classes == before.classes


@pytest.mark.parametrize("pictured", [False, True])
def test_a_shared_base_has_thumbnails_only_if_chosen(
    project_window, tmp_path, monkeypatch, pictured
):
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: tmp_path / "base.handful")
    menu_entry(project_window, "Share as a base").trigger()
    if pictured:
        dialog_of(project_window).findChild(QCheckBox).click()
    click(dialog_of(project_window).action_button)
    settle(project_window)
    with Project.create(tmp_path / "theirs.handful", base=tmp_path / "base.handful") as project:
        assert [bool(one.thumbnail) for one in project.snapshot().classes] == [pictured] * 2


def test_every_method_is_offered_in_everyday_words(window):
    click(window.start_page.ways_in["recognise"])
    dialog = dialog_of(window)
    click(dialog.more.unfold_button)
    methods = dialog.more.method
    assert [methods.itemData(place) for place in range(methods.count())] == [*METHODS]
    assert methods.isVisible()
    assert jargon(dialog) == []


def test_only_a_class_with_marks_has_its_box_drawn_as_a_finding(project_window, tmp_path):
    def mark_red(project, job):
        project.configure(look="close", strictness=0)
        project.mark(project.examples("red")[0].id, [Box(0.2, 0.2, 0.6, 0.6)])

    window = project_window
    window.controller.submit("", mark_red)
    asked = [write_swatches(tmp_path / "asked", colour, 1, 50)[0] for colour in ("red", "green")]
    window.show_page("classify", asked)
    settle(window)
    panes, tones = window.pages.shown.panes, {}
    for place, result in enumerate(panes.grid.shown()):
        panes.grid.select_only(place)
        panes.enlarge()
        tones[result.label] = dialog_of(window).preview.viewer.tone
        dialog_of(window).reject()
    assert tones == {"red": "classify", "green": NO_FINDING}
