"""What a review needs of the project that it belongs to."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from handful.core.actions.contents import Contents
from handful.core.backbones.backbone import Backbone
from handful.core.common.answers import Prediction
from handful.core.common.arrays import Floats
from handful.core.common.detections import Annotation
from handful.core.common.results import Lesson, TeachReport
from handful.core.common.snapshots import ExampleInfo, Snapshot
from handful.core.images.labelling import Images, Labelled
from handful.core.images.sources import ImageLike
from handful.core.jobs import Job
from handful.core.learning.head import Head


class Host(Protocol):
    store: Contents

    @property
    def head(self) -> Head | None: ...

    def snapshot(self) -> Snapshot: ...

    def load_backbone(self, job: Job) -> Backbone: ...

    def classify(self, images: Images, job: Job, *, glance: bool) -> list[Prediction]: ...

    def prepare(self, images: Labelled, name: str | None, job: Job) -> Lesson: ...

    def correct(self, images: Lesson, name: str | None, job: Job) -> TeachReport: ...

    def annotate(
        self, pictures: Iterable[tuple[ImageLike, Annotation]], job: Job, *, correcting: bool
    ) -> TeachReport: ...

    def embed_words(self, texts: Sequence[str], job: Job) -> Floats: ...

    def propose_names(self, embeddings: Floats) -> tuple[str | None, ...]: ...

    def patch_map(self, image: ImageLike, job: Job) -> Floats | None: ...

    def nearest_examples(
        self, embedding: Floats, count: int
    ) -> tuple[tuple[ExampleInfo, float], ...]: ...
