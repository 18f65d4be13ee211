import json
import shlex
import subprocess

import pytest
from PySide6.QtWidgets import QApplication

from handful.app.server import address
from handful.app.views import endpoint
from handful.app.views.endpoint import EndpointPanel
from handful.app.widgets.dialogs import Dialog
from tests.support.looks import clipped, jargon
from tests.support.window import click, settle
from tests.support.windows import require_program

NOBODY_LISTENS = 7  # curl's exit status


@pytest.fixture
def panel(project_window, monkeypatch):
    with address.listen(0) as free:
        for module in (address, endpoint):
            monkeypatch.setattr(module, "USUAL_PORT", free.getsockname()[1])
    panel = EndpointPanel(project_window.controller)
    Dialog(project_window, "Endpoint", "Close", panel).show()
    yield panel
    panel.stop()


def switch_on(panel, window):
    click(panel.switch.buttons[1])
    settle(window)


def test_the_copied_line_works_until_the_project_closes(panel, project_window, pile):
    require_program("curl")
    (pile / "red 0.png").rename(pile / "photo.jpg")
    switch_on(panel, project_window)
    assert clipped(panel.window()) + jargon(panel.window()) == []
    click(panel.copy_button)
    curl = shlex.split(QApplication.clipboard().text())
    assert json.loads(subprocess.run(curl, cwd=pile, capture_output=True).stdout)["label"] == "red"
    project_window.controller.close_project()
    assert (panel.switch.current, panel.line.toPlainText()) == (0, "")
    assert subprocess.run(curl, cwd=pile, capture_output=True).returncode == NOBODY_LISTENS


def test_the_address_is_new_each_time_unless_it_is_kept(panel, project_window):
    addresses = []
    for keep in (False, False, True, True, False):
        panel.keep.setChecked(keep)
        switch_on(panel, project_window)
        addresses.append(panel.address)
        click(panel.switch.buttons[0])
    assert (len(set(addresses)), addresses[2]) == (4, addresses[3])


def test_a_kept_port_that_is_taken_is_told(panel, project_window):
    panel.keep.setChecked(True)
    with address.listen(address.USUAL_PORT):
        switch_on(panel, project_window)
    assert (panel.switch.current, "in use" in panel.state.text()) == (0, True)
    panel.keep.setChecked(False)


def test_switching_off_while_it_starts_leaves_nothing_listening(panel, project_window):
    click(panel.switch.buttons[1])
    click(panel.switch.buttons[0])
    settle(project_window)
    with address.listen(address.USUAL_PORT):
        assert panel.address == ""
