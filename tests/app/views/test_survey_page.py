"""A camera card in the window: its empty frames, and the Totals page."""

import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from handful.app.widgets import dialogs
from handful.app.widgets.boxes import box_tone
from tests.core.review.test_survey import surveyed
from tests.support.looks import clipped, jargon
from tests.support.window import click, dialog_of, settle

__all__ = ["surveyed"]


@pytest.fixture
def survey(window, surveyed, tmp_path):
    window.open_file(shutil.copy(surveyed[0] / "survey.handful", tmp_path / "mine.handful"))
    settle(window)
    return window


def shown(window, key):
    window.show_page(key)
    settle(window)
    return window.pages.shown


def test_empty_frames_are_looked_over_and_brought_back(survey):
    page = shown(survey, "classify")
    assert "36 frames" in page.banner.label.text()
    assert {box_tone(one, ()) for one in page.grid.shown() if one.label} == {"classify"}
    click(page.banner.offer_button)
    assert {one.status for one in page.grid.shown()} == {"empty"} and len(page.grid.items) == 12
    click(page.panes.bar.not_empty_button)
    settle(survey)
    assert len(page.grid.items) == 11


def test_totals_narrow_to_a_site_and_follow_a_corrected_count(survey, tmp_path, monkeypatch):
    page = shown(survey, "totals")
    assert page.lists["site"].items == [("pond", 4), ("ridge", 1)]
    assert page.plots["hour"].counts == {6: 1, 7: 2, 11: 1, 12: 1}
    assert clipped(survey) == jargon(survey) == []
    sites = page.lists["site"]
    at = sites.visualRect(sites.model().index(1, 0)).center()
    QTest.mouseClick(sites.viewport(), Qt.MouseButton.LeftButton, pos=at)
    settle(survey)
    assert page.headline.text() == "1 event · ridge"

    click(page.view.buttons[2])
    page.grid.activated.emit(page.grid.model().index(0, 0))
    settle(survey)
    dialog = dialog_of(survey)
    dialog.counts["wild boar"].setValue(3)
    dialog.other.activated.emit(0)
    assert clipped(dialog) == []
    click(dialog.action_button)
    settle(survey)
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_, **__: tmp_path / "out.csv")
    page.exports.actions()[0].trigger()
    settle(survey)
    rows = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1:]
    assert rows == ["fox,ridge,2024-05-06,1,1,0", "wild boar,ridge,2024-05-06,1,3,3"]


def test_a_site_is_renamed_and_its_clock_moved(survey):
    page = shown(survey, "totals")
    click(page.sites_button)
    dialog = dialog_of(survey)
    dialog.site.setCurrentIndex(1)
    dialog.name.setText("<b>Hill")
    dialog.starts.setDateTime(dialog.starts.dateTime().addDays(3))
    click(dialog.action_button)
    settle(survey)
    assert ("wild boar", "<b>Hill", "2024-05-09", 1, 1, 3) in page.figures.table.rows
