"""Quality: every measure of how good the project is, in one place."""

from typing import TYPE_CHECKING, NamedTuple, cast

from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from handful.app.controller import Controller
from handful.app.views.line.scores import VerdictsPart
from handful.app.views.page import Page
from handful.app.views.quality.accuracy import AccuracyPart
from handful.app.views.quality.counts import CountsPart
from handful.app.views.quality.evaluation import EvaluationPart
from handful.app.views.quality.heatmap import HeatmapPart
from handful.app.views.quality.labels import LabelsPart
from handful.app.views.quality.part import QualityPart
from handful.app.views.quality.scoring import ScoringPart
from handful.app.widgets.controls import Segments
from handful.core.common.snapshots import Snapshot

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike


class Entry(NamedTuple):
    title: str
    kind: type[QualityPart]


PARTS = {
    "accuracy": Entry("Accuracy", AccuracyPart),
    "heatmap": Entry("Heatmap", HeatmapPart),
    "tests": Entry("Test set", EvaluationPart),
    "labels": Entry("Labels", LabelsPart),
}


def _scorer_for(snapshot: Snapshot | None) -> type[QualityPart]:
    if snapshot and snapshot.inspection and len(snapshot.classes) == 1:
        return VerdictsPart
    return CountsPart if snapshot and snapshot.look == "objects" else EvaluationPart


class QualityPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.tabs = Segments([entry.title for entry in PARTS.values()])
        self._key = "accuracy"
        self._parts: dict[str, QualityPart] = {}
        self._snapshot: Snapshot | None = None
        self._drawn: set[str] = set()
        self._body = QStackedWidget()
        subtitle = "How good the answers are, and where they go wrong."
        self.arrange("Quality", subtitle, (self._body, 1), tools=(self.tabs,))
        self.tabs.chosen.connect(lambda place: self.show_part(list(PARTS)[place]))
        self.show_part(self._key)

    def part(self, key: str) -> QualityPart:
        if key not in self._parts:
            kind = _scorer_for(self.controller.snapshot) if key == "tests" else PARTS[key].kind
            part = self._parts[key] = kind(self.controller)
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._body.addWidget(part)
        return self._parts[key]

    def show_part(self, part: str) -> None:
        self._key, self.drop_hint = part, self.part(part).drop_hint
        self.tabs.buttons[list(PARTS).index(part)].setChecked(True)
        self._draw()
        self._body.setCurrentWidget(self.part(part))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        counts = snapshot.look == "objects"
        if "tests" in self._parts and type(self._parts["tests"]) is not _scorer_for(snapshot):
            self._parts.pop("tests").deleteLater()
        self.tabs.buttons[list(PARTS).index("labels")].setVisible(not counts)
        self._snapshot, self._drawn = snapshot, set()
        self.show_part("accuracy" if counts and self._key == "labels" else self._key)

    def receive(self, images: "list[ImageLike]") -> None:
        self.show_part("tests")
        cast(ScoringPart, self.part("tests")).receive(images)

    def _draw(self) -> None:
        if self._snapshot is not None and self._key not in self._drawn:
            self._drawn.add(self._key)
            self.part(self._key).show_snapshot(self._snapshot)
