"""What holds on every page, in the smallest window, with long names."""

from pprint import pformat

import pytest
from PySide6.QtWidgets import QCompleter, QLineEdit, QMenu

from handful.app.pages import PAGES
from handful.app.theme import theme
from handful.app.widgets.text import Label
from handful.app.window import LEAST_SIZE
from tests.support.looks import JARGON, clipped, each_part, jargon, unseen_focus
from tests.support.projects import class_folders
from tests.support.window import drop, settle

LONG_NAME = "Extra large free-range organic brown eggs, box of twelve, from the farm shop"


@pytest.fixture
def small(project_window):
    project_window.resize(LEAST_SIZE)
    project_window.controller.submit("", lambda project, job: project.rename("red", LONG_NAME))
    settle(project_window)
    return project_window


def faults(window, everyday):
    settle(window)
    least = window.minimumSizeHint()
    found = {
        "size": []
        if window.size() == LEAST_SIZE == LEAST_SIZE.expandedTo(least)
        else [least.toTuple()],
        "lost the keyboard": not window.isActiveWindow(),  # to a part shown with no parent
        "clipped": clipped(window),
        "jargon": jargon(window) if everyday else [],
        "focus": unseen_focus(window),
    }
    return {kind: what for kind, what in found.items() if what}


@pytest.mark.parametrize("entry", PAGES, ids=lambda entry: entry.key)
def test_a_page_fits_speaks_plainly_and_shows_the_focus(small, tmp_path, entry):
    small.show_page(entry.key)
    page, found = small.pages.page(entry.key), {}
    everyday = not entry.research
    for part in each_part(page):
        found[part, "as it opens"] = faults(small, everyday)
        if entry.needs_project and page.drop_hint:
            drop(small, class_folders(tmp_path / "more", ("green", "blue"), 3, first=40))
            found[part, "after a drop"] = faults(small, everyday)
    if any(found.values()):
        pytest.fail(pformat(found, width=150), pytrace=False)


def test_the_menus_speak_plainly(small):
    menus = [one for one in small.menuBar().findChildren(QMenu) if one.title() != "&Research"]
    entries = [action.text().replace("&", "") for menu in menus for action in menu.actions()]
    assert "Quit" in entries
    assert list(filter(JARGON.search, entries)) == []


def test_nothing_in_the_window_can_widen_it(small):
    small.pages.page("teach").layout().addWidget(Label(LONG_NAME * 5))
    assert clipped(small) != []
    assert small.size() == LEAST_SIZE


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_suggestions_are_readable(window, mode):
    theme.set_mode(mode)
    field = QLineEdit(window)
    field.setCompleter(QCompleter(["mango", "melon"], field))
    field.show()
    field.completer().complete()
    popup = field.completer().popup()
    image = popup.grab().toImage()
    popup.hide()
    assert image.pixelColor(image.width() - 6, image.height() - 6) == theme.colour("surface")
    assert popup.palette().text().color() == theme.colour("text")
