"""The one facade that the window, the command line and Python callers use."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

import numpy as np

from handful.core.actions import creating, describing, edits, judging, lessons, teaching
from handful.core.actions.lessons import Images, Labelled
from handful.core.actions.refitting import Fitter, Refit
from handful.core.arrays import Floats
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.background import background_of
from handful.core.backbones.catalogue import CATALOGUE, BackboneSpec, resolve
from handful.core.backbones.embedding import embed_sources
from handful.core.backbones.loading import load_backbone
from handful.core.bases import SUFFIX, find_base
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.head import Head
from handful.core.learning.method import Method, method_named
from handful.core.results import Advice, Evaluation, Lesson, Prediction, Skipped, TeachReport
from handful.core.snapshots import ExampleInfo, Heatmap, Snapshot, Stage
from handful.core.storage import tensors
from handful.core.storage.state import ImageRow, Role, State
from handful.core.storage.store import Change, Outdated, Store

if TYPE_CHECKING:
    from handful.core.review.review import Review

CHECKED_PICTURES = 24

PathLike = str | os.PathLike[str]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _up_to_date(
    method: Callable[Concatenate["Project", Arguments], Result],
) -> Callable[Concatenate["Project", Arguments], Result]:
    """Run on the file's latest state, and start again if another process gets in first."""

    @functools.wraps(method)
    def run(project: "Project", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        while True:
            project.store.refresh()
            try:
                return method(project, *args, **kwargs)
            except Outdated:
                continue

    return run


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
        self._covers: dict[bytes, bytes] = {}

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
            with cls(find_base(Path(base))) as source:
                if spec is not None and spec.fingerprint != source.backbone_spec.fingerprint:
                    creating.refuse_other_backbone(source.backbone_spec)
                source._copy_as_base(path, recipe, job, is_base_model=False)
        else:
            spec, recipe = spec or resolve("default"), recipe or method_named("default")
            with creating.new_file(path, spec, recipe, credit, is_base_model=False) as store:
                store.commit(Change(arrays={"weights": weights}))
                if folder is not None:
                    classes = lessons.classes_in(folder, None, job)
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
        self._backbone = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Looking

    @_up_to_date
    def snapshot(self) -> Snapshot:
        if self._snapshot is None or self._snapshot.revision != self.store.stamp:
            self._snapshot = describing.snapshot_of(self.store, self._cover)
        return self._snapshot

    @property
    def head(self) -> Head | None:
        """Its classes are in the snapshot's order. None while there are none."""
        return _up_to_date(lambda project: project.store.head())(self)

    @property
    def backbone_spec(self) -> BackboneSpec:
        return self.store.spec

    @functools.cached_property
    def review(self) -> "Review":
        from handful.core.review.review import Review

        return Review(self)

    @_up_to_date
    def examples(self, name: str) -> tuple[ExampleInfo, ...]:
        """The class's images that have a picture, held-out ones included."""
        state = self.store.state
        class_id = state.named(name).id
        return tuple(
            self._example(row) for row in state.images if row.class_id == class_id and row.source
        )

    @_up_to_date
    def nearest_examples(
        self, embedding: Floats, count: int
    ) -> tuple[tuple[ExampleInfo, float], ...]:
        """The taught pictures most like an image, with their cosines."""
        state, head = self.store.state, judging.taught_head(self.store)
        images = [image for image in state.learned if image.source]
        vectors, _ = Fitter.of(self.store).labelled(state, images)
        cosines = head.features(vectors) @ head.features(embedding[None])[0]
        nearest = np.argsort(-cosines)[:count].tolist()
        return tuple((self._example(images[row]), float(cosines[row])) for row in nearest)

    @_up_to_date
    def decisions(self) -> dict[bytes, str]:
        """The class that the user gave each picture, by the digest of its file."""
        state = self.store.state
        names = {row.id: row.name for row in state.classes}
        return {image.digest: names[image.class_id] for image in state.learned if image.source}

    @_up_to_date
    def heatmap(
        self, stage: Stage = Stage.PROJECTION, session: int | None = None, job: Job = UNWATCHED
    ) -> Heatmap:
        return describing.heatmap_of(self.store, Stage(stage), session, job)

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
        classes = lessons.classes_in(images, name, job)
        return lessons.read_lesson(self.load_backbone(job), classes, job)

    @_up_to_date
    def advise(self, lesson: Lesson, job: Job = UNWATCHED) -> tuple[Advice, ...]:
        if not any(group.shots for group in lesson.groups):
            return ()
        return teaching.rehearse(self._fitter(job), lesson, job, correcting=False).report.advice

    def teach(
        self, images: "Labelled | Lesson", name: str | None = None, job: Job = UNWATCHED
    ) -> TeachReport:
        """One session. A name that the project knows adds to that class."""
        return self._learn(self._lesson(images, name, job), job, correcting=False)

    def correct(
        self, images: "Labelled | Lesson", name: str | None = None, job: Job = UNWATCHED
    ) -> TeachReport:
        """Teach, taking each image from any other class. Only a new class opens a session."""
        return self._learn(self._lesson(images, name, job), job, correcting=True)

    def add_tests(
        self, images: Labelled, name: str | None = None, job: Job = UNWATCHED
    ) -> Evaluation:
        """Evaluate on images, and keep them as test images behind the session chart."""
        return self._evaluate(images, name, True, job)

    def rename(self, name: str, new_name: str) -> None:
        self._edit(f"Rename {name}", lambda state: edits.renamed(state, name, new_name), None)

    def delete(self, name: str, job: Job = UNWATCHED) -> None:
        self._edit(
            f"Delete {name}", lambda state: state.without_classes({state.named(name).id}), job
        )

    def remove_examples(self, ids: Iterable[int], job: Job = UNWATCHED) -> None:
        chosen = set(ids)
        label = "Remove an example" if len(chosen) == 1 else f"Remove {len(chosen)} examples"
        self._edit(label, lambda state: edits.without_images(state, chosen), job)

    def undo(self, job: Job = UNWATCHED) -> None:
        self._travel(-1, job)

    def redo(self, job: Job = UNWATCHED) -> None:
        self._travel(1, job)

    def clear_history(self) -> None:
        """Give up undo and redo, and wipe deleted pictures from the file."""
        self.store.clear_history()

    @_up_to_date
    def set_strictness(self, strictness: float) -> None:
        """From 0, which never answers unknown, to 1. The default is 0.5."""
        if not 0 <= strictness <= 1:
            raise HandfulError("The strictness must lie from 0 to 1.")
        self.store.commit(Change(state=self.store.state, settings={"strictness": strictness}))

    @_up_to_date
    def change_backbone(self, name: str, job: Job = UNWATCHED) -> None:
        """Embed the stored pictures again with another backbone."""
        self.store.refuse_base_model()
        if self.store.lacks_pictures():
            creating.refuse_other_backbone(self.store.spec)
        spec = resolve(name, job)
        if spec.fingerprint != self.store.spec.fingerprint:
            backbone = load_backbone(spec, job, may_download=self._may_download is not False)
            creating.reembed(self.store, backbone, job)
            self._backbone = backbone

    # Answering

    def classify(self, images: Images, job: Job = UNWATCHED) -> list[Prediction]:
        return [one for batch in self.stream(images, job) for one in batch]

    def stream(
        self, images: Images, job: Job = UNWATCHED, thumbnails: bool = False
    ) -> Iterator[list[Prediction]]:
        """Classify in small batches. The project is free for other use between them."""
        _up_to_date(lambda project: judging.taught_head(project.store))(self)
        sources = find_images(lessons.listed(images), job)
        backbone = self.load_backbone(job)
        with closing(embed_sources(backbone, sources, job, thumbnails=thumbnails)) as batches:
            for batch in batches:
                predictions = self.rejudge(
                    Prediction(
                        one.source.path,
                        None,
                        None,
                        None,
                        one.error,
                        (),
                        one.embedding,
                        one.thumbnail,
                        backbone.spec.fingerprint,
                    )
                    for one in batch
                )
                if self.store.spec.fingerprint != backbone.spec.fingerprint:
                    raise HandfulError("The backbone was changed meanwhile. Classify them again.")
                yield predictions

    def rejudge(self, predictions: Iterable[Prediction]) -> list[Prediction]:
        """The present answers for images that were classified earlier. No file is read."""
        earlier = list(predictions)
        return _up_to_date(lambda project: judging.answered(project.store, earlier))(self)

    def evaluate(self, folder: Labelled, keep: bool = False, job: Job = UNWATCHED) -> Evaluation:
        """Score a folder of class folders. With `keep` it joins the project's test images."""
        return self._evaluate(folder, None, keep, job)

    # Taking it away

    def export_base(self, path: PathLike, job: Job = UNWATCHED) -> None:
        """Write a base model that gives the same answers, with no pictures or paths in it."""
        self._copy_as_base(creating.export_target(path, SUFFIX), None, job, is_base_model=True)

    @_up_to_date
    def export_onnx(self, path: PathLike, job: Job = UNWATCHED) -> int:
        """Write one ONNX file. Returns on how many pictures it was checked against the project."""
        from handful.core.export.exporting import export_onnx

        store, target = self.store, creating.export_target(path, ".onnx")
        head, names = judging.taught_head(store), [row.name for row in store.state.classes]
        digests = sorted(image.digest for image in store.state.images if image.source)
        pictures = [store.picture(digest) for digest in digests[:CHECKED_PICTURES]]
        strictness = store.strictness
        return export_onnx(target, self.load_backbone(job), head, names, strictness, pictures, job)

    def _lesson(self, images: "Labelled | Lesson", name: str | None, job: Job) -> Lesson:
        self.store.refuse_base_model()
        return images if isinstance(images, Lesson) else self.prepare(images, name, job)

    def _fitter(self, job: Job) -> Fitter:
        fitter = Fitter.of(self.store)
        if len(fitter.background):
            return fitter
        packed = tensors.pack_vectors(background_of(self.load_backbone(job), job))
        return replace(fitter, background=tensors.unpack_vectors(packed, self.store.spec.width))

    @_up_to_date
    def _learn(self, lesson: Lesson, job: Job, *, correcting: bool) -> TeachReport:
        fitter = self._fitter(job)
        taught = teaching.rehearse(fitter, lesson, job, correcting=correcting)
        if taught.report.created or taught.report.extended:
            taught.change.arrays["background"] = tensors.pack_vectors(fitter.background)
            self._save(taught.change, taught.refit, job)
        return taught.report

    @_up_to_date
    def _edit(self, label: str, edit: Callable[[State], State], job: Job | None) -> None:
        """Without a `job` the edit is one that leaves the head as it is."""
        self.store.refuse_base_model()
        state = edit(self.store.state)
        if state == self.store.state:
            return
        if job is None:
            self.store.commit(Change(label, state))
        else:
            self._save(Change(label, state), Fitter.of(self.store).refit(state, job), job)

    @_up_to_date
    def _travel(self, step: int, job: Job) -> None:
        store = self.store
        if (store.undo_label if step < 0 else store.redo_label) is None:
            raise HandfulError(f"There is nothing to {'undo' if step < 0 else 'redo'}.")
        state = store.state_at(store.revision + step)
        change = Change(state=state, revision=store.revision + step)
        self._save(change, Fitter.of(store).refit(state, job), job)

    def _save(self, change: Change, refit: Refit, job: Job) -> None:
        job.step("Saving")
        change.arrays |= refit.arrays()
        self.store.commit(change, refit.head)

    def _evaluate(self, images: Labelled, name: str | None, keep: bool, job: Job) -> Evaluation:
        folders = lessons.classes_in(images, name, job)
        backbone = self.load_backbone(job)
        known, foreign = judging.split_by_known(self.store, folders)
        lesson = lessons.read_lesson(backbone, known, job, pictures=keep)
        if keep:
            self._keep_tests(lesson, job)
        return _up_to_date(lambda one: judging.evaluation_of(one.store, lesson, foreign))(self)

    @_up_to_date
    def _keep_tests(self, lesson: Lesson, job: Job) -> None:
        store = self.store
        store.refuse_base_model()
        state = edits.with_groups(store.state, lesson.groups, 0, correcting=False)
        if state.images != store.state.images:
            change = teaching.with_content(Change("Add test images", state), lesson, store)
            fitter = replace(Fitter.of(store), unsaved=change.embeddings)
            change.state = fitter.with_figures_redone(state, job)
            self._save(change, fitter.refit(state, job), job)

    @_up_to_date
    def _copy_as_base(
        self, path: Path, method: Method | None, job: Job, *, is_base_model: bool
    ) -> None:
        store = self.store
        with creating.new_file(
            path, store.spec, method or store.method, store.credit, is_base_model=is_base_model
        ) as target:
            creating.copy_as_base(store, target, job)

    def _cover(self, digest: bytes) -> bytes:
        if digest not in self._covers:
            self._covers[digest] = self.store.thumbnail(digest)
        return self._covers[digest]

    def _example(self, image: ImageRow) -> ExampleInfo:
        held_out, thumbnail = image.role == Role.HELD_OUT, self.store.thumbnail(image.digest)
        return ExampleInfo(image.id, image.class_id, image.source, held_out, thumbnail)
