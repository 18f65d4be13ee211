"""A user's first two weeks in the window: from a folder of photos to an answer for a till."""

import json
import shlex
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from handful.app.settings import settings
from handful.app.views.review.discover import OFFERED
from handful.app.widgets import dialogs
from handful.core.review.results import Status
from tests.support import looks
from tests.support.review import COLOURS, write_swatches
from tests.support.window import class_names, click, dialog_of, drop, menu_entry, settle, wait_until
from tests.support.windows import require_program

PRODUCTS = 10


@pytest.fixture(params=["swatches", "photos"])
def material(request, tmp_path):
    """A backbone, and each week's pictures by their true class."""
    if request.param == "swatches":
        drawn = {
            colour: write_swatches(tmp_path / "drawn", colour, 24, seed)
            for seed, colour in enumerate(COLOURS)
        }
        weeks = [
            {name: paths[part] for name, paths in drawn.items()}
            for part in (slice(18), slice(18, None))
        ]
        return request.getfixturevalue("tiny_backbone"), *weeks
    request.getfixturevalue("quick_backbone")
    grocery = request.getfixturevalue("real_data")("grocery")
    products = [one for one in sorted((grocery / "train").iterdir()) if len([*one.iterdir()]) >= 36]
    found = {
        one.name: sorted(one.iterdir()) for one in products[:: len(products) // PRODUCTS][:PRODUCTS]
    }
    return "quick", *(
        {name: paths[part] for name, paths in found.items()} for part in (slice(30), slice(30, 36))
    )


class User:
    def __init__(self, window, monkeypatch):
        self.window, self._monkeypatch = window, monkeypatch
        self.truth = {}  # by file name

    @property
    def page(self):
        return self.window.pages.shown

    def brings(self, folder, pictures):
        folder.mkdir()
        for name, paths in pictures.items():
            for path in paths:
                file = f"IMG_{len(self.truth):04}{path.suffix}"
                shutil.copy(path, folder / file)
                self.truth[file] = name
        return folder

    def will_choose(self, folder):
        self._monkeypatch.setattr(dialogs, "choose_folder", lambda *_: folder)

    def presses(self, button):
        self.looks()
        click(button)
        settle(self.window)

    def looks(self):
        settle(self.window)
        top = QApplication.activeModalWidget() or self.window
        assert looks.clipped(top) == looks.jargon(top) == []
        assert top.width() <= 1024
        assert top.height() <= 640
        assert not (
            self.window.toast.isVisible() and self.window.toast.property("tone") == "danger"
        )

    def share_right(self, answers):
        return sum(one.best == self.truth[Path(one.path).name] for one in answers) / len(answers)


def sort_from_nothing(user, folder, backbone):
    window = user.window
    user.will_choose(folder)
    user.presses(window.start_page.sort_card)
    dialog = dialog_of(window)
    dialog.more.backbone.other.setText(backbone)
    user.presses(dialog.action_button)
    wait_until(lambda: any(one.isVisible() for one in window.findChildren(QDialog)))
    discover = dialog_of(window)
    for place, group in enumerate(discover.groups):
        discover.list.select_row(place)
        names = [user.truth[Path(path).name] for path in group.paths]
        ((name, _),) = Counter(names).most_common(1)
        for tile, true_name in enumerate(names[:OFFERED]):
            if true_name != name:
                discover.toggle(tile)
        discover.field.setText(name)
        discover.field.textEdited.emit(name)
    user.presses(discover.action_button)


def test_two_weeks(window, material, tmp_path, monkeypatch):
    backbone, first, second = material
    settings().setValue("projects", str(tmp_path))
    window.resize(1024, 640)
    user = User(window, monkeypatch)

    sort_from_nothing(user, user.brings(tmp_path / "week 1", first), backbone)
    page, total = user.page, len(user.truth)
    assert user.share_right(list(page.results)) >= 0.85

    window.show_page("quality")
    user.looks()
    moved = (tmp_path / "week 1").rename(tmp_path / "archive")
    user.will_choose(moved)
    window.show_page("classify")
    settle(window)
    user.presses(page.banner.offer_button)
    assert [Path(one.path).parent for one in page.results] == [moved] * total

    batch = user.brings(tmp_path / "week 2", second)
    drop(window, batch)
    user.presses(page.filters.more)
    page.filters.panel.batch.setCurrentIndex(1)
    page.filters.panel.batch.activated.emit(1)
    page.filters.panel.stacks.setChecked(False)
    page.filters.panel.hide()
    assert {Path(one.path) for one in page.grid.shown()} == set(batch.iterdir())

    taught = sum(one.examples for one in window.controller.snapshot.classes)
    page.accept_action.trigger()
    settle(window)
    assert "can't tell" in dialog_of(window).wrong.text()  # Discover gives no accuracy figure
    assert dialog_of(window).check_button.isDefault()
    user.presses(dialog_of(window).action_button)
    wait_until(lambda: page.results.count(Status.ACCEPTED))
    accepted = [one for one in page.results if one.status == "accepted"]
    assert {Path(one.path).parent for one in accepted} == {batch}
    assert user.share_right(accepted) >= 0.85
    assert sum(one.examples for one in window.controller.snapshot.classes) == taught

    (out := tmp_path / "out").mkdir()
    user.will_choose(out)
    page.exports.actions()[0].trigger()
    settle(window)
    user.presses(dialog_of(window).change_button)
    user.presses(dialog_of(window).action_button)
    copies = {path.name: path.parent.name for path in out.rglob("IMG_*")}
    assert copies.keys() == {path.name for path in batch.iterdir()}
    assert all(copies[Path(one.path).name] == one.label for one in accepted)

    window.show_page("teach")
    before, classes = class_names(window), window.classes.list
    classes.select_row(0)
    QTest.keyClick(classes, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    merged = [one.name for one in classes.selected_items()]
    user.looks()
    window.classes.merge_action.trigger()
    dialog_of(window).name.setCurrentText("Both")
    user.presses(dialog_of(window).action_button)
    assert set(class_names(window)) == set(before) - set(merged) | {"Both"}

    menu_entry(window, "Answer other programs").trigger()
    panel = window.serving.panel
    user.presses(panel.switch.buttons[1])
    user.presses(panel.copy_button)
    user.presses(dialog_of(window).action_button)
    user.looks()
    assert window.serving.sign.isVisible()
    shutil.copy(first[merged[0]][0], tmp_path / "photo.jpg")
    curl = shlex.split(QApplication.clipboard().text())
    require_program("curl")
    answer = subprocess.run(curl, cwd=tmp_path, capture_output=True, timeout=60).stdout
    assert json.loads(answer)["label"] == "Both"
