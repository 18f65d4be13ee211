"""The Line page and the operator's screen."""

import pytest

from handful.app.views.line import duty
from handful.app.views.line.trigger import SIDE, STILL_LOOKS, Trigger
from handful.core.outputs import line, watching
from tests.core.project.test_close_look import inspection, part, parts
from tests.core.project.test_inspection import save
from tests.support.looks import clipped, jargon
from tests.support.window import click, dialog_of, drop, settle, wait_until

__all__ = ["inspection"]


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(watching, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(watching, "STILL_SECONDS", 0.02)
    monkeypatch.setattr(line, "PATIENCE_SECONDS", 0.3)


def opened(window, project):
    window.controller.open_project(project.store.path)
    settle(window)
    return window.pages.page("line")


def test_the_screen_shows_each_part_and_comes_back(open_window, inspection, tmp_path):
    window, folder = open_window(), save(tmp_path / "in", [part(1)])
    page = opened(window, inspection)
    window.show_page("line")
    assert "Of 100 good parts" in page.outlook.text()
    assert clipped(window) == jargon(window) == []
    page.start(duty.Duty(str(inspection.store.path), str(folder)))
    station = page.station
    wait_until(lambda: station.counters.counts == (1, 0, 0))
    assert (station.sign.word, station.picture.box, station.picture.heat) == ("PASS", None, None)
    part(60, "rust").save(folder / "next.png")
    wait_until(lambda: station.sign.word == "FAIL")
    assert station.picture.heat and station.picture.box and not station.acceptDrops()
    (folder / "torn.png").write_bytes(b"\x89PNG")
    wait_until(lambda: station.sign.word == "CHECK")
    folder.rename(tmp_path / "away")
    wait_until(lambda: station.sign.word == "STOPPED")
    (tmp_path / "away").rename(folder)
    station.close()  # as at a shutdown
    wait_until(lambda: not window.isVisible())

    part(61, "ink").save(folder / "meanwhile.png")
    window = open_window()
    window.controller.open_project(inspection.store.path)
    wait_until(lambda: window.pages.entry.key == "line")
    station = window.pages.shown.station
    wait_until(lambda: station.counters.counts == (1, 1, 2))
    click(station.stop_button)
    click(dialog_of(window).action_button)
    settle(window)
    assert duty.interrupted() is None and window.pages.shown.table.topLevelItemCount() == 1


def test_quality_counts_the_verdicts_of_each_folder(window, inspection, tmp_path):
    save(tmp_path / "test" / "good", parts(first=50))
    save(tmp_path / "test" / "rust", parts("rust", 60, 3))
    opened(window, inspection)
    window.show_page("quality/tests")
    drop(window, tmp_path / "test")
    settle(window)
    scores = window.pages.shown.part("tests")
    assert "Defects caught: 100.0% of 3" in scores.detail.text()
    scores.table.setCurrentCell(1, 3)
    assert len(scores.images.items) == 3


def test_a_part_fires_once_when_it_has_come_to_rest():
    trigger, (belt, one) = Trigger(), (bytes([level]) * 3 * SIDE**2 for level in (20, 200))
    rest = STILL_LOOKS + 3
    fired = [trigger.fires(view) for view in [belt] * rest + [one] * rest + [belt] * rest]
    assert [at for at, it in enumerate(fired) if it] == [rest + STILL_LOOKS]
