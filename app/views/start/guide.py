"""The strip that takes a newcomer through the sample."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.widgets.layout import column
from handful.app.widgets.notices import Banner, Offer
from handful.core.common.snapshots import Snapshot

if TYPE_CHECKING:
    from handful.core.images.sample import Sample

STEPS = 4


class Guide(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._sample: Sample | None = None
        self.step = 0
        self.banner = Banner()
        self.setLayout(column(self.banner, margins=(20, 14, 20, 0)))
        self.banner.dismissed.connect(self._end)
        controller.project_changed.connect(self._end)
        controller.snapshot_changed.connect(self._notice_teaching)
        self.hide()

    def begin(self, sample: "Sample") -> None:
        self._sample = sample
        self._say(
            1,
            "This project knows the drawings on the left, but has never seen a rocket. "
            "With your own pictures, you would drop them on this page.",
            ("Bring five rockets", self._bring_examples),
        )

    def _bring_examples(self) -> None:
        assert self._sample is not None
        self._controller.go_to("teach", [self._sample.new_class])
        self._say(
            2, "The class is named after the folder. Look the examples over, then press Teach."
        )

    def _notice_teaching(self, snapshot: Snapshot) -> None:
        if self.step in (1, 2) and any(info.session > 0 for info in snapshot.classes):
            self._say(
                3,
                "That is all it takes. The charts show how the new class does, and whether the "
                "old ones suffered. Now try pictures that it has not seen.",
                ("Classify six pictures", self._bring_queries),
            )

    def _bring_queries(self) -> None:
        assert self._sample is not None
        self._controller.go_to("classify", [self._sample.queries])
        self._say(
            4,
            "Each picture gets its best matches. One that fits no class is answered “Unknown”, "
            "and the slider sets how readily.",
            ("Start my own project", self._leave),
        )

    def _leave(self) -> None:
        self._end()
        self._controller.go_to("home")

    def _say(self, step: int, text: str, offer: Offer | None = None) -> None:
        self.step = step
        self.banner.say(f"Step {step} of {STEPS}.  {text}", "classify", offer)
        self.show()

    def _end(self) -> None:
        self.step = 0
        self.hide()
