import sys
from pathlib import Path

import pytest

from handful.app import association
from handful.app.cli.main import main
from tests.support.window import menu_entry

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="would change the user's registry")


@pytest.fixture
def shared(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.setattr(association, "_program", lambda: Path("/my apps/$5 shop/handful"))
    return tmp_path / "share"


def test_the_command_makes_an_entry_and_a_type_and_takes_them_back(shared):
    assert main(["associate"]) == 0
    entry = (shared / "applications" / "handful.desktop").read_text().splitlines()
    assert r'Exec="/my apps/\\$5 shop/handful" %f' in entry
    assert "MimeType=application/x-handful;" in entry
    assert '"*.handful"' in (shared / "mime" / "packages" / "handful.xml").read_text()
    assert association.is_associated()
    assert main(["associate", "--remove"]) == 0
    assert not [*shared.rglob("*handful*")]
    assert not association.is_associated()


def test_a_copy_that_was_moved_is_no_longer_associated(shared, monkeypatch):
    association.associate()
    monkeypatch.setattr(association, "_program", lambda: Path("/elsewhere/handful"))
    assert not association.is_associated()


def test_the_window_changes_nothing_until_it_is_asked(shared, window, qtbot):
    entry = menu_entry(window, "Open projects by double click")
    entry.parent().aboutToShow.emit()
    assert not entry.isChecked()
    assert not shared.exists()
    for associated in (True, False):
        with qtbot.waitSignal(window.controller.notice, timeout=30_000):
            entry.trigger()
        assert association.is_associated() == associated
