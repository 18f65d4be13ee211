"""Boxing, teaching, counting and correcting objects, as a person does it in the window."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from handful.app.views.objects.boxing import Boxing
from handful.app.widgets import dialogs
from handful.app.widgets.boxes import rectangle
from handful.app.widgets.lazy_pictures import as_qimage
from handful.app.window import LEAST_SIZE
from handful.core.common.answers import Region
from handful.core.common.boxes import Box
from tests.support.looks import clipped, jargon
from tests.support.objects import save_trays, tray
from tests.support.window import class_names, click, dialog_of, drop, settle, wait_until

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


@pytest.fixture
def counting(window, counting_file, tmp_path):
    """The smallest window, on a project that knows cherries and peas."""
    window.resize(LEAST_SIZE)
    window.controller.open_project(Path(shutil.copy(counting_file, tmp_path)))
    settle(window)
    return window


def photo(tmp_path, seed, **options):
    image, truth = tray(seed, **options)
    image.save(tmp_path / f"{seed}.png")
    return tmp_path / f"{seed}.png", truth.objects


def draw(canvas, box):
    area = rectangle(canvas.frame, box).toRect()
    QTest.mousePress(canvas, LEFT, pos=area.topLeft())
    QTest.mouseMove(canvas, area.bottomRight())
    QTest.mouseRelease(canvas, LEFT, pos=area.bottomRight())


def click_on(canvas, box, button=LEFT):
    QTest.mouseClick(canvas, button, pos=rectangle(canvas.frame, box).center().toPoint())


def answer(window, name):
    picker = dialog_of(window)
    picker.field.setText(name)
    click(picker.action_button)


def names(things):
    return Counter(one.name for one in things)


def test_a_first_class_is_boxed_named_and_taught(window, tiny_backbone, tmp_path):
    path = tmp_path / "new.handful"
    window.controller.create_project(path, backbone=tiny_backbone, look="objects")
    settle(window)
    picture, objects = photo(tmp_path, 1, names=("plum",), count=3)
    drop(window, picture)
    settle(window)
    bench = window.pages.shown.bench
    assert not (bench.teach_button.isEnabled() or window.classes.isVisible())
    draw(bench.editor.canvas, objects[0].box)
    answer(window, "plum")
    for one in objects[1:]:
        draw(bench.editor.canvas, one.box)
    assert window.pages.untaught_pictures() == {"teach": 1}
    click(bench.teach_button)
    settle(window)
    assert [(one.name, one.marks) for one in window.classes.list.items] == [("plum", 3)]
    assert window.classes.isVisible()


def test_proposals_are_removed_renamed_and_accepted_and_a_class_is_added(counting, tmp_path):
    picture, objects = photo(tmp_path, 20, count=6)
    drop(counting, picture)
    settle(counting)
    bench = counting.pages.shown.bench
    editor, canvas = bench.editor, bench.editor.canvas
    assert names(editor.boxing.proposed) == {"cherry": 3, "pea": 3}
    assert clipped(counting) == jargon(counting) == []
    click_on(canvas, objects[0].box, RIGHT)
    click_on(canvas, objects[1].box)
    QTest.keyClick(canvas, Qt.Key.Key_R)
    answer(counting, "lime")
    click(editor.accept_button)
    assert names(editor.boxing.kept) == {"cherry": 2, "pea": 2, "lime": 1}
    assert len(editor.boxing.annotation().rejected) == 1
    click(editor.new_button)
    answer(counting, "PEA")
    assert (canvas.brush, editor.new_names) == ("pea", ["lime"])
    click(bench.teach_button)
    settle(counting)
    assert class_names(counting) == ["cherry", "lime", "pea"]


def test_a_folder_is_counted_corrected_and_exported(counting, tmp_path, monkeypatch):
    save_trays(tmp_path / "inbox", range(20, 23))
    counting.show_page("classify", [tmp_path / "inbox"])
    settle(counting)
    page = counting.pages.shown
    assert [(one.name, one.number) for one in page.totals.legend.items] == [
        ("cherry", 9),
        ("pea", 6),
    ]
    page.grid.select_only(0)
    assert clipped(counting) == jargon(counting) == []
    path = page.corrections.current().path
    click(page.panes.bar.boxes_button)
    settle(counting)
    dialog = dialog_of(counting)
    click_on(dialog.editor.canvas, dialog.editor.canvas.boxes[0], RIGHT)
    click(dialog.save_button)
    settle(counting)
    (corrected,) = page.results.only([path])
    assert (corrected.status, sum(corrected.counts.values())) == ("decided", 4)
    click(counting.toast.offer_button)
    settle(counting)
    assert page.totals.total.text() == "15"
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_, **__: tmp_path / "objects.csv")
    next(one for one in page.exports.actions() if "each object" in one.text()).trigger()
    settle(counting)
    assert len((tmp_path / "objects.csv").read_text().splitlines()) == 1 + 15


def test_a_table_of_boxes_is_scored_and_the_camera_counts(counting, tmp_path):
    table = save_trays(tmp_path / "test", [20, 21], names=("cherry", "pea", "plum"), count=6)
    counting.show_page("quality/tests", [table])
    settle(counting)
    part = counting.pages.shown.part("tests")
    scored = {part.table.item(line, 0).text(): part.table.item(line, 4).text() for line in (0, 1)}
    assert scored == {"cherry": "4", "pea": "4"}
    assert "“plum”" in part.banner.label.text()
    assert clipped(counting) == jargon(counting) == []

    class Still:
        def frame(self) -> QImage:
            return as_qimage(tray(20)[0])

        def stop(self) -> None:
            pass

    counting.show_page("camera")
    camera = counting.pages.shown
    camera.feed = Still()
    camera._frame_arrived()
    wait_until(lambda: camera.legend.items)
    assert camera.verdict.text() == "5 objects"


def test_a_removed_proposal_stays_away_unless_it_is_boxed_again():
    box, boxing = Box(0.1, 0.1, 0.3, 0.3), Boxing(0)
    found = [Region(label="pea", confidence=0.9, box=box)]
    boxing.propose(found)
    boxing.remove(0)
    boxing.propose(found)
    assert (boxing.proposed, boxing.annotation().rejected) == ([], (box,))
    boxing.add("pea", Box(0.1, 0.1, 0.32, 0.3))
    assert boxing.annotation().rejected == ()
    boxing.travel(back=True)
    assert (boxing.kept, boxing.annotation().rejected) == ([], (box,))
