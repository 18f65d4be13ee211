"""The one facade that the window, the command line and Python callers use."""

import functools
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from handful.core.actions import (
    answering,
    committing,
    creating,
    evaluating,
    examples,
    heatmaps,
    lessons,
    summaries,
    teaching,
)
from handful.core.actions.refitting import Fitter
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.background import background_of
from handful.core.backbones.catalogue import CATALOGUE, BackboneSpec, resolve
from handful.core.backbones.embedding import embed_sources
from handful.core.backbones.loading import load_backbone
from handful.core.common.answers import Prediction
from handful.core.common.arrays import Floats, pack_vectors, unpack_vectors
from handful.core.common.results import Advice, Evaluation, Lesson, Skipped, TeachReport
from handful.core.common.snapshots import ExampleInfo, Heatmap, Snapshot, Stage
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.images.labelling import Images, Labelled, classes_in, listed
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.head import Head
from handful.core.learning.method import Method, method_named
from handful.core.storage.bases import SUFFIX, find_base
from handful.core.storage.store import Change, Store

if TYPE_CHECKING:
    from handful.core.review.review import Review

CHECKED_PICTURES = 24

PathLike = str | os.PathLike[str]


class Project:
    """An open project. Every change is saved at once. Use it from one thread at a time.

    A catalogue backbone is downloaded when it is first needed. Any other that the file names
    raises `NeedsDownload`, unless `may_download` is True. False forbids every download.
    """

    def __init__(self, path: PathLike, *, may_download: bool | None = None) -> None:
        self.store = Store(Path(path).expanduser().absolute())
        self.skipped: tuple[Skipped, ...] = ()  # what `create` could not read
        self._may_download = may_download
        self._backbone: Backbone | None = None
        self._snapshot: Snapshot | None = None
        self._rehearsed: teaching.Taught | None = None
        self._cover = functools.cache(self.store.thumbnail)

    @classmethod
    def open(cls, path: PathLike, *, may_download: bool | None = None) -> Self:
        return cls(path, may_download=may_download)

    @classmethod
    def create(
        cls,
        path: PathLike,
        *,
        base: PathLike | None = None,
        folder: "Labelled | None" = None,
        backbone: str | BackboneSpec | None = None,
        method: str | Method | None = None,
        credit: str = "",
        weights: bytes | None = None,
        projection: Floats | None = None,
        may_download: bool | None = None,
        job: Job = UNWATCHED,
    ) -> Self:
        """Start empty, from a `base` model, or with a `folder` of class folders as the base.

        `weights` and `projection` belong to a backbone trained from scratch.
        """
        path = Path(path).expanduser()
        creating.refuse_existing(path)
        if base is not None and folder is not None:
            raise HandfulError("Start from a base model or from a folder, not from both.")
        recipe = method_named(method) if isinstance(method, str) else method
        spec = resolve(backbone, job) if isinstance(backbone, str) else backbone
        loaded = None
        skipped: tuple[Skipped, ...] = ()
        if base is not None:
            with closing(Store(find_base(Path(base)))) as source:
                if spec is not None and spec.fingerprint != source.spec.fingerprint:
                    creating.refuse_other_backbone(source.spec)
                source.latest(creating.copy_as_base, path, recipe, job, is_base_model=False)
        else:
            spec, recipe = spec or resolve("default"), recipe or method_named("default")
            with creating.new_file(path, spec, recipe, credit, is_base_model=False) as store:
                store.commit(Change(arrays={"weights": weights}))
                if folder is not None:
                    classes = classes_in(folder, None, job)
                    allowed = may_download is not False
                    loaded = load_backbone(spec, job, weights=weights, may_download=allowed)
                    lesson = lessons.read_lesson(loaded, classes, job)
                    creating.found(store, loaded, lesson, projection, job)
                    skipped = lesson.skipped + teaching.homeless_tests(lesson, store.state)
        project = cls(path, may_download=may_download)
        project._backbone, project.skipped = loaded, skipped
        return project

    def close(self) -> None:
        self.store.close()
        self._backbone = self._rehearsed = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Looking

    def snapshot(self) -> Snapshot:
        self.store.refresh()
        if self._snapshot is None or self._snapshot.revision != self.store.stamp:
            self._snapshot = self.store.latest(summaries.snapshot_of, self._cover)
        return self._snapshot

    @property
    def head(self) -> Head | None:
        """Its classes are in the snapshot's order. None while there are none."""
        return self.store.latest(Store.head)

    @property
    def backbone_spec(self) -> BackboneSpec:
        return self.store.spec

    @functools.cached_property
    def review(self) -> "Review":
        from handful.core.review.review import Review

        return Review(self)

    def examples(self, name: str) -> tuple[ExampleInfo, ...]:
        """The class's images that have a picture, held-out ones included."""
        return self.store.latest(examples.of_class, name)

    def nearest_examples(
        self, embedding: Floats, count: int
    ) -> tuple[tuple[ExampleInfo, float], ...]:
        """The taught pictures most like an image, with their cosines."""
        return self.store.latest(examples.nearest, embedding, count)

    def decisions(self) -> dict[bytes, str]:
        """The class that the user gave each picture, by the digest of its file."""
        return self.store.latest(examples.decisions)

    def heatmap(
        self,
        stage: Stage = Stage.PROJECTION,
        session: int | None = None,
        job: Job = UNWATCHED,
        *,
        by_likeness: bool = False,
        most: int | None = None,
    ) -> Heatmap:
        """With `most`, a larger project shows only its newest classes and those most like them."""
        return self.store.latest(heatmaps.heatmap_of, Stage(stage), session, job, by_likeness, most)

    def load_backbone(self, job: Job = UNWATCHED, may_download: bool | None = None) -> Backbone:
        """Load it now rather than on first use."""
        self.store.refresh()
        spec = self.store.spec
        if self._backbone is None or self._backbone.spec.fingerprint != spec.fingerprint:
            allowed = self._may_download if may_download is None else may_download
            if allowed is None:
                allowed = spec in CATALOGUE.values()
            weights = self.store.array("weights")
            self._backbone = load_backbone(spec, job, weights=weights, may_download=allowed)
        return self._backbone

    # Teaching

    def prepare(self, images: Labelled, name: str | None = None, job: Job = UNWATCHED) -> Lesson:
        """Read and embed images, changing nothing. Without a `name`, folders name the classes."""
        classes = classes_in(images, name, job)
        return lessons.read_lesson(self.load_backbone(job), classes, job)

    def advise(self, lesson: Lesson, job: Job = UNWATCHED) -> tuple[Advice, ...]:
        """Strays, near-duplicates and likely confusions, found without teaching the lesson."""
        if not any(group.shots for group in lesson.groups):
            return ()
        earlier = self._rehearsed
        self._rehearsed = self.store.latest(
            lambda _: teaching.rehearse(self._fitter(job), lesson, job, earlier, correcting=False)
        )
        return self._rehearsed.report.advice

    def teach(
        self, images: "Labelled | Lesson", name: str | None = None, job: Job = UNWATCHED
    ) -> TeachReport:
        """One session. A name that the project knows adds to that class."""
        return self._learn(images, name, job, correcting=False)

    def correct(
        self, images: "Labelled | Lesson", name: str | None = None, job: Job = UNWATCHED
    ) -> TeachReport:
        """Teach, taking each image from any other class. Only a new class opens a session."""
        return self._learn(images, name, job, correcting=True)

    def rename(self, name: str, new_name: str) -> None:
        self.store.latest(committing.rename, name, new_name)

    def delete(self, name: str, job: Job = UNWATCHED) -> None:
        self.store.latest(committing.delete, name, job)

    def remove_examples(self, ids: Iterable[int], job: Job = UNWATCHED) -> None:
        self.store.latest(committing.remove_examples, set(ids), job)

    def undo(self, job: Job = UNWATCHED) -> None:
        self.store.latest(committing.travel, -1, job)

    def redo(self, job: Job = UNWATCHED) -> None:
        self.store.latest(committing.travel, 1, job)

    def clear_history(self) -> None:
        """Give up undo and redo, and wipe deleted pictures from the file."""
        self.store.clear_history()

    def set_strictness(self, strictness: float) -> None:
        """From 0, which never answers unknown, to 1. The default is 0.5."""
        if not 0 <= strictness <= 1:
            raise HandfulError("The strictness must lie from 0 to 1.")
        settings = {"strictness": float(strictness)}
        self.store.latest(lambda store: store.commit(Change(state=store.state, settings=settings)))

    def change_backbone(self, name: str, job: Job = UNWATCHED) -> None:
        """Embed the stored pictures again with another backbone."""
        if self.store.latest(Store.lacks_pictures):
            creating.refuse_other_backbone(self.store.spec)
        spec = resolve(name, job)
        if spec.fingerprint != self.store.spec.fingerprint:
            backbone = load_backbone(spec, job, may_download=self._may_download is not False)
            self.store.latest(creating.reembed, backbone, job)
            self._backbone = backbone

    # Answering

    def classify(
        self, images: Images, job: Job = UNWATCHED, *, cache: bool = True
    ) -> list[Prediction]:
        """Pictures that will never come again, such as a camera's frames, need no `cache`."""
        return [one for batch in self.stream(images, job, cache=cache) for one in batch]

    def stream(
        self, images: Images, job: Job = UNWATCHED, thumbnails: bool = False, *, cache: bool = True
    ) -> Iterator[list[Prediction]]:
        """Classify in small batches. The project is free for other use between them."""
        self.store.latest(answering.taught_head)
        sources = find_images(listed(images), job)
        backbone = self.load_backbone(job)
        batches = embed_sources(backbone, sources, job, thumbnails=thumbnails, cache=cache)
        with closing(batches):
            for batch in batches:
                predictions = self.rejudge(answering.unanswered(one, backbone) for one in batch)
                if self.store.spec.fingerprint != backbone.spec.fingerprint:
                    raise HandfulError("The backbone was changed meanwhile. Classify them again.")
                yield predictions

    def rejudge(self, predictions: Iterable[Prediction]) -> list[Prediction]:
        """The present answers for images that were classified earlier. No file is read."""
        return self.store.latest(answering.answered, list(predictions))

    def evaluate(self, folder: Labelled, keep: bool = False, job: Job = UNWATCHED) -> Evaluation:
        """Score a folder of class folders. With `keep` they join the project's test images."""
        folders = classes_in(folder, None, job)
        known, foreign = self.store.latest(evaluating.split_by_known, folders)
        lesson = lessons.read_lesson(self.load_backbone(job), known, job, pictures=keep)
        if keep:
            self.store.latest(committing.keep_tests, lesson, job)
        return self.store.latest(evaluating.evaluation_of, lesson, foreign)

    # Taking it away

    def export_base(self, path: PathLike, job: Job = UNWATCHED) -> None:
        """Write a base model that gives the same answers, with no pictures or paths in it."""
        target = creating.export_target(path, SUFFIX)
        self.store.latest(creating.copy_as_base, target, None, job, is_base_model=True)

    def export_onnx(self, path: PathLike, job: Job = UNWATCHED) -> int:
        """Write one ONNX file. Returns on how many pictures it was checked against the project."""
        from handful.core.export.exporting import export_onnx

        def export(store: Store) -> int:
            head, names = answering.taught_head(store), [row.name for row in store.state.classes]
            digests = sorted(image.digest for image in store.state.images if image.source)
            pictures = [store.picture(digest) for digest in digests[:CHECKED_PICTURES]]
            target = creating.export_target(path, ".onnx")
            backbone = self.load_backbone(job)
            return export_onnx(target, backbone, head, names, store.strictness, pictures, job)

        return self.store.latest(export)

    def _learn(
        self, images: "Labelled | Lesson", name: str | None, job: Job, *, correcting: bool
    ) -> TeachReport:
        self.store.refuse_base_model()
        lesson = images if isinstance(images, Lesson) else self.prepare(images, name, job)
        earlier, self._rehearsed = self._rehearsed, None
        return self.store.latest(
            lambda _: committing.learn(
                self._fitter(job), lesson, job, earlier, correcting=correcting
            )
        )

    def _fitter(self, job: Job) -> Fitter:
        """An empty start has no background until its first lesson, so it needs no backbone."""
        fitter = Fitter.of(self.store)
        if len(fitter.background):
            return fitter
        packed = pack_vectors(background_of(self.load_backbone(job), job))
        return replace(fitter, background=unpack_vectors(packed, self.store.spec.width))
