import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from handful.app.views.charts.overview import ChartOverview
from handful.app.views.classes.class_list import class_figure
from handful.app.widgets.class_picker import ClassPicker
from handful.app.widgets.marks import MarkDialog
from handful.core.actions import naming
from handful.core.common.arrays import unit
from handful.core.project import Project
from tests.core.project.test_figures import photo
from tests.support.looks import clipped, jargon
from tests.support.projects import picture
from tests.support.review import colour_of, write_swatches
from tests.support.window import class_names, click, dialog_of, settle


@pytest.fixture
def panel(project_window):
    return project_window.classes


def sizes(window):
    return {one.name: one.examples for one in window.controller.snapshot.classes}


def do(window, work):
    window.controller.submit("", lambda project, job: work(project))
    settle(window)


def opened(window, action):
    action.trigger()
    settle(window)
    dialog = dialog_of(window)
    assert clipped(dialog) + jargon(dialog) == []
    return dialog


def test_many_classes_are_deleted_as_one_step(window, panel):
    panel.list.selectAll()
    assert not panel.edit_action.isEnabled()
    panel.delete_action.trigger()
    settle(window)
    assert class_names(window) == []
    click(window.toast.offer_button)
    settle(window)
    assert class_names(window) == ["green", "red"]


def test_two_classes_are_merged_and_split_again(window, panel):
    panel.list.selectAll()
    dialog = opened(window, panel.merge_action)
    assert [colour_of(strip.examples[0].source) for strip in dialog.strips] == ["green", "red"]
    dialog.name.setEditText("both")
    click(dialog.action_button)
    settle(window)
    assert sizes(window) == {"both": 12}
    assert window.toast.label.text() == "Merged into “both”."

    panel.list.select_row(0)
    dialog = opened(window, panel.split_action)
    for card in dialog.cards:
        card.name.setText("same")
    assert not dialog.action_button.isEnabled()
    for card in dialog.cards:
        card.name.setText(colour_of(card.grid.items[0].source))
    giver, taker = sorted(dialog.cards, key=lambda card: card.name.text())
    giver.grid.select_row(0)
    click(taker.take_button)
    click(dialog.action_button)
    settle(window)
    assert sizes(window) == {"green": 5, "red": 7}


def test_typed_names_outlast_another_number_of_groups(window, panel):
    do(window, lambda project: project.merge(["red"], "green"))
    panel.list.select_row(0)
    dialog = opened(window, panel.split_action)
    for card in dialog.cards:
        card.name.setText(colour_of(card.grid.items[0].source))
    click(dialog.counts.buttons[1])
    settle(window)
    assert sorted(card.name.text() for card in dialog.cards) == ["green", "green 2", "red"]


def test_one_class_is_merged_with_another_that_is_picked(window, panel):
    panel.list.select_row(0)
    click(opened(window, panel.merge_action).action_button)
    settle(window)
    click(dialog_of(window).action_button)
    settle(window)
    assert sizes(window) == {"red": 12}


def test_the_heatmap_offers_to_merge_a_pair(project_window):
    window = project_window
    window.show_page("quality/heatmap")
    settle(window)
    click(window.pages.page("quality").part("heatmap").pair.merge_button)
    click(dialog_of(window).action_button)
    settle(window)
    assert list(sizes(window).values()) == [12]


def test_examples_move_and_a_refusal_shows_in_their_dialog(window, panel):
    panel.list.select_row(0)
    dialog = opened(window, panel.open_action)
    for select, green in ((lambda: dialog.grid.select_row(0), 5), (dialog.grid.selectAll, 5)):
        select()
        click(dialog.move_button)
        (picker,) = [one for one in dialog.findChildren(ClassPicker) if one.isVisible()]
        QTest.keyClicks(picker.field, "red")
        click(picker.action_button)
        settle(window)
        assert sizes(window)["green"] == green
    assert "no example" in dialog.banner.label.text()
    assert dialog.banner.isVisible()


def test_marks_are_accepted_drawn_and_undone(window, panel):
    panel.list.select_row(0)
    dialog = opened(window, panel.open_action)
    dialog.grid.select_row(1)
    click(dialog.mark_button)
    settle(window)
    marks = dialog.findChild(MarkDialog)
    assert not marks.editor.picture.isNull()
    click(marks.accept_button)
    QTest.keyClick(marks.editor, Qt.Key.Key_N)
    click(marks.action_button)
    settle(window)
    assert [len(one.boxes) for one in dialog.grid.items] == [0, 2, 0, 0, 0, 0]
    click(dialog.banner.offer_button)
    settle(window)
    assert not any(one.boxes for one in dialog.grid.items)


def test_a_mislabelled_example_is_shown_and_moved(window, panel, tmp_path):
    stray = write_swatches(tmp_path / "more", "red", 1, 99)
    do(window, lambda project: project.teach(stray, "green"))
    panel.list.select_row(0)
    dialog = opened(window, panel.open_action)
    assert dialog.doubts.text() == "1 example probably mislabelled."
    dialog.accept()
    window.show_page("quality/labels")
    settle(window)
    part = window.pages.page("quality").part("labels")
    assert [strip.info.name for strip in part.strips] == ["green", "red"]
    click(part.accept_button)
    settle(window)
    assert sizes(window) == {"green": 6, "red": 7}
    assert part.empty.isVisible()


def test_what_has_no_figure_says_why(window, tmp_path, tiny_worded_backbone):
    for colour in ("red", "green"):
        (tmp_path / "bursts" / colour).mkdir(parents=True)
        for quality in (80, 85, 90):
            frame = photo(colour, 0)
            frame.save(tmp_path / "bursts" / colour / f"{quality}.jpg", quality=quality)
    with Project.create(tmp_path / "p.handful", backbone=tiny_worded_backbone) as project:
        project.teach(tmp_path / "bursts")
        project.teach_names("blue")
    window.open_file(tmp_path / "p.handful")
    settle(window)
    listed = window.classes.list
    assert [class_figure(one)[0] for one in listed.items] == ["", "one scene", "one scene"]
    assert "No pictures" in listed.describe(listed.items[0])
    overview = window.findChild(ChartOverview)
    assert overview.unmeasured.isVisible()
    assert overview.unmeasured.text.text().startswith("One scene only")
    window.show_page("quality")
    settle(window)
    empty = window.pages.page("quality").part("accuracy").empty
    assert empty.isVisible()
    assert empty.text.text().startswith("One scene only")


def test_a_figure_names_the_class_that_it_leaves_out(project_window):
    do(project_window, lambda project: project.teach([picture("blue", 0)], "blue"))
    caveat = project_window.findChild(ChartOverview).caveat
    assert caveat.text() == "The figure leaves out “blue”, with one scene only."


def test_a_change_that_costs_another_class_accuracy_says_so(window, panel, tmp_path):
    reds, blues = (write_swatches(tmp_path / "more", colour, 6, 50) for colour in ("red", "blue"))
    do(window, lambda project: project.teach(reds + blues, "mixed"))
    panel.list.select_row(0)
    click(opened(window, panel.split_action).action_button)
    settle(window)
    assert window.toast.label.text().startswith("Split “mixed”. “red” fell from")
    click(window.toast.offer_button)
    assert dialog_of(window).loss.taker.startswith("mixed")


def test_a_rename_that_costs_accuracy_says_so_and_can_be_undone(
    window, tmp_path, tiny_worded_backbone, monkeypatch
):
    path, colours = tmp_path / "names.handful", ("red", "green")
    tests = {name: write_swatches(tmp_path / "tests" / name, name, 6, 1) for name in colours}
    with Project.create(path, backbone=tiny_worded_backbone) as project:
        width, meanings = project.backbone_spec.widths[0], {}
        for group in project.prepare(tests).groups:
            meanings[group.name] = group.shots[0].embedding[:width]
        meanings["teal"] = -meanings["red"]
        # The tiny network's own words mean nothing.
        monkeypatch.setattr(naming, "name_vector", lambda embed, name, _: unit(meanings[name]))
        project.teach_names(colours)
        project.evaluate(tests, keep=True)
    window.open_file(path)
    settle(window)
    before = window.controller.snapshot.classes
    window.classes.list.select_classes({one.id for one in before if one.name == "red"})
    dialog = opened(window, window.classes.edit_action)
    dialog.name.setText("teal")
    click(dialog.action_button)
    settle(window)
    assert window.toast.label.text().startswith("Saved “teal”. “teal” fell from 100% to 0%")
    click(window.toast.offer_button)
    assert dialog_of(window).loss.taker == "green"
    click(dialog_of(window).undo_button)
    settle(window)
    assert window.controller.snapshot.classes == before
