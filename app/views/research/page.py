"""What the two research pages share: a form, one long job, and its progress."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QProgressBar, QWidget

from handful.app.controller import Controller
from handful.app.views.page import Page
from handful.app.views.research.fields import FORM_WIDTH
from handful.app.widgets.controls import button
from handful.app.widgets.layout import Card, column, holding, row, scrolling
from handful.app.widgets.notices import Banner
from handful.app.widgets.text import ElidedLabel, counted
from handful.app.worker import Task
from handful.core.common.results import Skipped
from handful.core.common.time_left import TimeLeft
from handful.core.errors import HandfulError
from handful.core.jobs import Job, Progress

BAR_STEPS = 1000


class ResearchPage(Page):
    def __init__(self, controller: Controller, action: str) -> None:
        super().__init__(controller)
        self.task: Task | None = None
        self.banner = Banner()
        self.start_button = button(action, self._start, icon="play", look="primary")
        self.stop_button = button("Stop", self._stop, icon="stop")
        self.status = ElidedLabel(look="small")
        self._bar = QProgressBar()
        self._progress = holding(column(self._bar, self.status, spacing=4))
        self._timer = TimeLeft()

    def start(self) -> None:
        """Read the form and call `run`. A `HandfulError` goes to the banner."""
        raise NotImplementedError

    def beside_form(self, form: QWidget, results: QWidget) -> QWidget:
        fields = scrolling(column(form))
        side = Card((fields, 1), self._progress, self.start_button, self.stop_button)
        side.setFixedWidth(FORM_WIDTH)
        self._show_running(False)
        return holding(row(side, (column(self.banner, (results, 1)), 1), spacing=10))

    def run(self, title: str, work: Callable[[Job], Any], on_done: Callable[[Any], None]) -> None:
        self._show_running(True)
        self._advance(Progress("Waiting to start", 0, 0))
        self.task = self.controller.run(
            title,
            work,
            on_done=on_done,
            on_progress=self._advance,
            on_error=self._fail,
            on_end=self.ended,
        )

    def ended(self) -> None:
        self.task = None
        self._show_running(False)

    def _start(self) -> None:
        self.banner.hide()
        try:
            self.start()
        except HandfulError as error:
            self._fail(error)

    def _stop(self) -> None:
        if self.task is not None:
            self.task.cancel()

    def _fail(self, error: HandfulError) -> None:
        self.banner.say(str(error), "danger")

    def _advance(self, progress: Progress) -> None:
        self._bar.setMaximum(BAR_STEPS if progress.total else 0)
        self._bar.setValue(BAR_STEPS * progress.done // max(progress.total, 1))
        self.status.setText(" · ".join(filter(None, (progress.stage, self._timer.text(progress)))))

    def _show_running(self, running: bool) -> None:
        self.start_button.setVisible(not running)
        self.stop_button.setVisible(running)
        self._progress.setVisible(running)


def skipped_text(skipped: tuple[Skipped, ...]) -> str:
    first = skipped[0]
    return f"Left out {counted(len(skipped), 'image')}. {Path(first.path).name}: {first.reason}"
