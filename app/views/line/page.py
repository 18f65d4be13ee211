"""The Line page: what to expect of an inspection, starting it, and its record."""

from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHeaderView,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
)

from handful.app.controller import Controller
from handful.app.views.camera.loading import load_feed
from handful.app.views.line.duty import Duty, interrupted
from handful.app.views.line.region import RegionDialog
from handful.app.views.line.station import Station
from handful.app.views.page import Page
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, holding, row
from handful.app.widgets.lazy_pictures import preview_of
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, Label, tooltip
from handful.core.common.boxes import Box
from handful.core.common.snapshots import Snapshot
from handful.core.common.verdicts import PASS, Totals
from handful.core.errors import HandfulError
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.app.views.camera.feed import Feed
    from handful.core.project import Project

DAYS_SHOWN = 366
COLUMNS = ("Shift", "Parts", "Pass", "Check", "Fail", "Defects")
NOT_YET = (
    "An inspection looks closely, and has a class that passes. Teach five good parts or more as "
    "one class. Among several, edit the class of good parts and tick that they pass."
)
HANDS_FREE = "Hands free, each part that comes to rest is inspected. Start with none in view."


def _good_part(project: "Project", job: Job) -> QImage:
    passing = (one.name for one in project.snapshot().classes if one.verdict == PASS)
    if not (examples := [example for name in passing for example in project.examples(name)]):
        raise HandfulError("The project has no picture of a good part to draw on. Teach one.")
    return preview_of(project.picture(examples[0].id).content)


class LinePage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.station: Station | None = None
        self.outlook, self.view = Label(wrap=True), Label(look="muted", wrap=True)
        self.shifts = ElidedLabel(look="muted")
        self.folder_button = button(
            "Watch a folder…", self._choose_folder, icon="folder", look="primary"
        )
        self.camera_button = button("Use the camera…", self._choose_camera, icon="camera")
        self.region_button = button("Region…", self._choose_region, icon="mark")
        self.shifts_button = button("Shifts…", self._choose_shifts, look="flat")
        self.export_button = button("Export parts…", self._export, icon="export")
        self.table = QTreeWidget()
        self.table.setAccessibleName("Totals by shift")
        self.table.setHeaderLabels(COLUMNS)
        self.table.setRootIsDecorated(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self._no_parts = Label("Each part that is inspected will be counted here.", "muted")
        self._lay_out()

    def _lay_out(self) -> None:
        teach = button("Teach good parts", partial(self.controller.go_to, "teach"), look="primary")
        expect = Card(
            Label("What to expect", "heading"),
            self.outlook,
            STRETCH,
            row((self.view, 1), self.region_button),
        )
        about = "It fills the screen, teaches nothing, and comes back after a restart."
        start = Card(
            Label("Operator's screen", "heading"),
            Label(about, wrap=True),
            STRETCH,
            row(self.folder_button, self.camera_button, STRETCH),
        )
        self._top = QStackedWidget()
        self._top.addWidget(Card(EmptyState("line", "This is no inspection yet", NOT_YET, teach)))
        self._top.addWidget(holding(row((expect, 1), (start, 1), spacing=12)))
        tools = (self.shifts, 1), self.shifts_button, self.export_button
        heading = row(Label("Record", "heading"), 6, *tools)
        self._record = Card(heading, self._no_parts, (self.table, 1))
        subtitle = "Pass or fail parts as they go by, and keep the record."
        self.arrange("Line", subtitle, self._top, (self._record, 1))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        inspection = snapshot.inspection
        self._top.setCurrentIndex(int(inspection is not None))
        self.shifts_button.setVisible(inspection is not None)
        if inspection:
            self.outlook.setText(inspection.outlook)
            self.view.setText(inspection.view)
            self.shifts.setText(f"Shifts begin at {', '.join(inspection.shifts)}")

    def showEvent(self, event: QShowEvent) -> None:
        self._count()

    def show_part(self, part: str) -> None:
        """ "resume" goes back to the operator's screen."""
        if self.station is None and (duty := interrupted(self.controller.open_snapshot.path)):
            self.start(duty)

    def start(self, duty: Duty) -> None:
        self.controller.stop_long_work()  # parts must not wait behind it
        self.station = Station(self.window(), self.controller, duty)
        self.station.stopped.connect(self._stopped)
        self.station.resize(self.screen().size())
        self.station.showFullScreen()
        self.station.activateWindow()

    def _stopped(self) -> None:
        self.station = None
        self._count()

    def _duty(self) -> Duty:
        return Duty(str(self.controller.open_snapshot.path))

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose the folder that the pictures come to"):
            self.start(replace(self._duty(), folder=str(folder)))

    def _choose_camera(self) -> None:
        def ask(feed: "type[Feed]") -> None:
            cameras, hands_free = QComboBox(), QCheckBox("Hands free")
            cameras.setAccessibleName("Camera")
            cameras.addItems([one.description() for one in feed.cameras()] or ["None was found"])
            about = Label(HANDS_FREE, "muted", wrap=True)
            dialog = dialogs.Dialog(self, "Use the camera", "Start", cameras, hands_free, about)
            dialog.action_button.setEnabled(bool(feed.cameras()))
            dialog.accepted.connect(lambda: start(cameras.currentIndex(), hands_free.isChecked()))
            dialog.open()

        def start(camera: int, hands_free: bool) -> None:
            self.start(replace(self._duty(), camera=camera, hands_free=hands_free))

        load_feed(self.controller, ask, partial(self.controller.notify, tone="danger"))

    def _choose_region(self) -> None:
        def ask(picture: QImage) -> None:
            inspection = self.controller.open_snapshot.inspection
            RegionDialog(self, picture, inspection.region if inspection else None, save).open()

        def save(region: Box) -> None:
            self.controller.submit(
                "Looking at the pictures again",
                lambda project, job: project.configure(region=region, job=job),
            )

        self.controller.submit("", _good_part, on_done=ask)

    def _choose_shifts(self) -> None:
        def save(shifts: str) -> None:
            self.controller.submit(
                "", lambda project, job: project.configure(shifts=shifts), saves=True
            )

        if inspection := self.controller.open_snapshot.inspection:
            title, now = "When do the shifts begin?", ", ".join(inspection.shifts)
            dialogs.ask_text(self, title, now, "Save", save)

    def _export(self) -> None:
        name = f"{self.controller.open_snapshot.path.stem} record.csv"
        if path := dialogs.choose_destination(self, "Export every part", name):
            self.controller.submit(
                "Exporting the record",
                lambda project, job: project.line.save_table(path),
                on_done=lambda _: self.controller.notify(f"Saved {path.name}."),
            )

    def _count(self) -> None:
        since = date.today() - timedelta(DAYS_SHOWN)
        self.controller.submit(
            "", lambda project, _: project.line.totals(since), on_done=self._show
        )

    def _show(self, shifts: list[Totals]) -> None:
        self.table.clear()
        for one in reversed(shifts):
            counts = (f"{count:,}" for count in (one.parts, one.passed, one.checked, one.failed))
            item = QTreeWidgetItem(self.table, [one.shift, *counts, one.listed_defects])
            item.setToolTip(len(COLUMNS) - 1, tooltip(one.listed_defects))
        self._no_parts.setVisible(not shifts)
