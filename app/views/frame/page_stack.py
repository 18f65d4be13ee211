"""The pages, each built when first wanted and brought up to date only while in sight."""

from functools import partial
from typing import cast

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from handful.app.controller import Controller
from handful.app.pages import PAGES
from handful.app.views.page import Page
from handful.app.views.start.page import StartPage
from handful.app.widgets.turns import in_own_turn
from handful.core.common.snapshots import Snapshot

_ENTRIES = {entry.key: entry for entry in PAGES}
BUILT_AHEAD = ("teach", "quality", "classify")  # building and showing one at once would stall


class PageStack(QStackedWidget):
    room_wanted = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.entry = PAGES[0]
        self._controller = controller
        self._pages: dict[str, Page] = {}
        self._drawn: dict[str, Snapshot] = {}
        controller.snapshot_changed.connect(self._draw)

    def page(self, key: str) -> Page:
        if key not in self._pages:
            page = self._pages[key] = _ENTRIES[key].load()(self._controller)
            for child in page.findChildren(QWidget):
                child.setAcceptDrops(False)  # a text field would swallow a dropped file's path
            page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            page.room_wanted.connect(self.room_wanted)
            self.addWidget(page)
        return self._pages[key]

    @property
    def shown(self) -> Page:
        return self.page(self.entry.key)

    @property
    def start(self) -> StartPage:
        return cast(StartPage, self.page("home"))

    def build_ahead(self) -> None:
        for key in BUILT_AHEAD:
            in_own_turn(self, partial(self.page, key))

    def bring_up(self, key: str) -> Page:
        page = self.page(key)
        self.entry = _ENTRIES[key]
        for other in self._pages.values():  # a page out of sight must not hold the window wide
            policy = QSizePolicy.Policy.Preferred if other is page else QSizePolicy.Policy.Ignored
            other.setSizePolicy(policy, policy)
        self._draw()
        self.setCurrentWidget(page)
        return page

    def untaught_pictures(self) -> dict[str, int]:
        """By the key of each page that holds some."""
        counts = {key: page.untaught_pictures() for key, page in self._pages.items()}
        return {key: count for key, count in counts.items() if count}

    def discard_project_pages(self) -> None:
        for key in [key for key in self._drawn if _ENTRIES[key].needs_project]:
            page = self._pages.pop(key)
            self.removeWidget(page)
            for timer in page.findChildren(QTimer):
                timer.stop()  # it could fall due before the page goes, and act on the next project
            page.deleteLater()
            if key in BUILT_AHEAD:
                in_own_turn(self, partial(self.page, key))
        self._drawn.clear()

    def _draw(self) -> None:
        key, snapshot = self.entry.key, self._controller.snapshot
        if snapshot is not None and self._drawn.get(key) is not snapshot:
            self._drawn[key] = snapshot
            self.page(key).show_snapshot(snapshot)
