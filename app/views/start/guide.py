"""The strip that takes a newcomer through a sample, or a new project's first steps."""

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.start.tours import Tour
from handful.app.widgets.layout import column
from handful.app.widgets.notices import Banner
from handful.core.common.snapshots import Snapshot


class Guide(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._tour: Tour = ()
        self._place = 0
        self.banner = Banner()
        self.setLayout(column(self.banner, margins=(20, 14, 20, 0)))
        self.banner.dismissed.connect(self._end)
        controller.project_changed.connect(self._end)
        controller.snapshot_changed.connect(self._notice_teaching)
        self.hide()

    def begin(self, tour: Tour) -> None:
        self._tour = tour
        self._show(0)

    def notice_page(self, key: str) -> None:
        """The last step only points to a page, and the user may find it alone."""
        if [step.page for step in self._tour[self._place :]] == [key]:
            self._end()

    def _go_on(self) -> None:
        step = self._tour[self._place]
        self._show(self._place + 1)
        self._controller.go_to(step.page, [step.pictures] if step.pictures else None)

    def _notice_teaching(self, snapshot: Snapshot) -> None:
        if any(info.session > 0 for info in snapshot.classes):
            for place in range(self._place, len(self._tour)):
                if not self._tour[place].button:
                    self._show(place + 1)

    def _show(self, place: int) -> None:
        if place >= len(self._tour):
            self._end()
            return
        self._place, step = place, self._tour[place]
        offer = (step.button, self._go_on) if step.button else None
        self.banner.say(f"Step {place + 1} of {len(self._tour)}.  {step.text}", "classify", offer)
        self.show()

    def _end(self) -> None:
        self._tour = ()
        self.hide()
