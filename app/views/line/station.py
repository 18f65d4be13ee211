"""The operator's screen. It has no menus, takes no drops and teaches nothing."""

from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QImage, QShortcut
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.line.duty import Duty, remember
from handful.app.views.line.intake import CameraIntake, FolderIntake
from handful.app.views.line.panels import Counters, HeatPicture, Sign, heat_image
from handful.app.widgets import dialogs
from handful.app.widgets.answer_parts import Picture
from handful.app.widgets.controls import button
from handful.app.widgets.layout import column, row
from handful.app.widgets.lazy_pictures import preview_of
from handful.app.widgets.text import ElidedLabel, counted
from handful.app.widgets.verdicts import LOOKS
from handful.app.worker import Task
from handful.core.common.verdicts import PASS, Part, Totals
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.outputs.watching import RETRY_SECONDS

if TYPE_CHECKING:
    from handful.core.project import Project

SHIFT_MILLISECONDS = 5000  # how soon a new shift shows, or parts that another program recorded


class Inspected(NamedTuple):
    part: Part
    picture: QImage | None
    heat: QImage | None
    totals: Totals


def _inspected(project: "Project", source: Source, job: Job) -> Inspected:
    (part,), picture, heat = project.line.inspect([source], job), None, None
    with suppress(HandfulError):  # the verdict stands, even if the file has been taken away
        picture = preview_of(source.read())
        if part.box and (values := project.patch_map(source, job)) is not None:
            heat = heat_image(values)
    return Inspected(part, picture, heat, project.line.this_shift())


class Station(QWidget):
    stopped = Signal()

    def __init__(self, window: QWidget, controller: Controller, duty: Duty) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self.setWindowTitle(f"{Path(duty.project).stem} – Handful")
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self._window, self._controller, self._running = window, controller, True
        self._queue: deque[Source] = deque()
        self._task: Task | None = None
        self._trouble = ""
        self._idle = "For the next part" if duty.folder or duty.hands_free else "Press Space"
        self.picture, self.live = HeatPicture(), Picture()
        self.sign, self.counters = Sign(), Counters()
        self.caption, self.shift = ElidedLabel(look="title"), ElidedLabel(look="title")
        self.defects = ElidedLabel(look="heading")
        self.stop_button = button("Stop…", self._ask_to_stop, icon="stop")
        self.capture_button = button("Inspect (Space)", icon="camera", look="primary")
        self._lay_out(duty)
        QShortcut("Esc", self).activated.connect(self._ask_to_stop)

        self.intake = (FolderIntake if duty.folder else CameraIntake)(self, controller, duty)
        self.intake.arrived.connect(self._take)
        self.intake.troubled.connect(self._show_trouble)
        self.intake.stirred.connect(self._wait)
        self.intake.seen.connect(self.live.set_image)
        if isinstance(self.intake, CameraIntake):
            self.capture_button.clicked.connect(self.intake.capture)
            QShortcut("Space", self, autoRepeat=False).activated.connect(self.intake.capture)
        self._retry = QTimer(self, singleShot=True, interval=round(1000 * RETRY_SECONDS))
        self._retry.timeout.connect(self._inspect_next)
        self._clock = QTimer(self, interval=SHIFT_MILLISECONDS)
        self._clock.timeout.connect(self._count)
        self._clock.start()
        remember(duty)
        self._wait()
        self._count()

    def _lay_out(self, duty: Duty) -> None:
        side = column((self.sign, 6), self.shift, (self.counters, 2), self.defects, spacing=10)
        side.addWidget(self.live, 3)
        where = ElidedLabel(f"Watching {duty.folder}" if duty.folder else "Camera", "muted")
        body = row((column(self.caption, (self.picture, 1)), 3), (side, 2), spacing=18)
        foot = row((where, 1), self.capture_button, self.stop_button)
        self.setLayout(column((body, 1), foot, spacing=12, margins=18))
        for camera_only in (self.live, self.capture_button):
            camera_only.setVisible(not duty.folder)
        self.setFocus()

    def stop(self) -> None:
        remember(None)
        self._end()
        self.stopped.emit()
        self.deleteLater()

    def closeEvent(self, event: QCloseEvent) -> None:
        """As at a shutdown. The program ends, and comes back to this screen."""
        if self._running:
            self._end()
            QTimer.singleShot(0, self._window, self._window.close)

    def _end(self) -> None:
        self._running = False
        self.intake.stop()
        self._clock.stop()
        self._retry.stop()
        if self._task is not None:
            self._task.abandon()
        self.hide()

    def _ask_to_stop(self) -> None:
        text = "Parts that go by after this get no verdict."
        dialog = dialogs.confirm(self, "Stop inspecting?", text, "Stop", self.stop, "danger")
        dialog.cancel_button.setDefault(True)

    def _take(self, sources: list[Source]) -> None:
        self._queue += sources
        if self._task is None and not self._retry.isActive():
            self.sign.say("WAIT", "Looking")
            self._inspect_next()

    def _inspect_next(self) -> None:
        def ended() -> None:
            self._task = None
            if self._queue and not self._retry.isActive():
                self._inspect_next()

        def unrecorded(error: HandfulError) -> None:
            self._retry.start()
            self._halt(str(error))

        source = self._queue[0]
        self._task = self._controller.submit(
            "",
            lambda project, job: _inspected(project, source, job),
            on_done=self._show,
            on_error=unrecorded,
            on_end=ended,
        )

    def _show(self, found: Inspected) -> None:
        part, inspection = found.part, self._controller.open_snapshot.inspection
        self._queue.popleft()
        self.picture.heat, self.picture.region = (
            found.heat,
            inspection.region if inspection else None,
        )
        self.picture.set_image(found.picture, part.box, LOOKS[part.verdict][0])
        behind = f"{len(self._queue):,} more waiting" * bool(self._queue)
        facts = f"Part {part.number:,}", part.time[11:19], Path(part.path).name, behind
        self.caption.setText("  ·  ".join(filter(None, facts)))
        if not self._trouble:
            self.sign.show_verdict(part.verdict, "" if part.verdict == PASS else part.finding)
        self._show_totals(found.totals)

    def _wait(self) -> None:
        if not (self._trouble or self._queue):
            self.sign.say("WAIT", self._idle)

    def _halt(self, why: str) -> None:
        self.sign.say("STOPPED", why, "text", "stop")

    def _show_trouble(self, trouble: str) -> None:
        before, self._trouble = self._trouble, trouble
        if trouble:
            self.live.set_image(None)
            self._halt(trouble)
        elif before:
            self._wait()

    def _count(self) -> None:
        def show(totals: Totals) -> None:
            if self._running:
                self._show_totals(totals)

        self._controller.submit(
            "", lambda project, _: project.line.this_shift(), on_done=show, on_error=lambda _: None
        )

    def _show_totals(self, totals: Totals) -> None:
        self.counters.show_totals(totals)
        self.shift.setText(f"{counted(totals.parts, 'part')} since {totals.shift[-5:]}")
        self.defects.setText(totals.listed_defects or " ")
