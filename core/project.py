"""The one facade that the window, the command line and Python callers use."""

import functools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Self

from handful.core.actions import (
    answering,
    committing,
    configuring,
    creating,
    edits,
    evaluating,
    examples,
    founding,
    heatmaps,
    inspecting,
    lessons,
    locating,
    moving,
    naming,
    revising,
    summaries,
    teaching,
    tiling,
)
from handful.core.actions.contents import Contents
from handful.core.actions.looks import look_of, with_look
from handful.core.actions.networks import Networks
from handful.core.actions.objects import annotating
from handful.core.actions.objects.evaluating import evaluation_of_objects
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.catalogue import BackboneSpec, resolve
from handful.core.common.answers import Prediction, Region
from handful.core.common.arrays import Floats
from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation
from handful.core.common.examples import KeptPicture, Suspect
from handful.core.common.results import (
    Advice,
    Evaluation,
    Group,
    Lesson,
    Loss,
    Skipped,
    TeachReport,
)
from handful.core.common.snapshots import Accuracy, ExampleInfo, Heatmap, Snapshot, Stage
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.images.labelling import Images, Labelled, classes_in, listed, names_lesson
from handful.core.images.labels.name_files import list_of_names
from handful.core.images.sources import ImageLike
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.head import Head
from handful.core.learning.method import Method, method_named
from handful.core.storage.bases import SUFFIX, find_base
from handful.core.storage.store import Change

if TYPE_CHECKING:
    from handful.core.outputs.line import Line
    from handful.core.outputs.outputs import Outputs
    from handful.core.outputs.survey import Survey
    from handful.core.review.review import Review

CHECKED_PICTURES = 24

PathLike = str | os.PathLike[str]


class Project:
    """An open project. Every change is saved at once. Use it from one thread at a time.

    A catalogue backbone is downloaded when it is first needed. Any other that the file names
    raises `NeedsDownload`, unless `may_download` is True. False forbids every download.
    """

    def __init__(self, path: PathLike, *, may_download: bool | None = None) -> None:
        self.store = creating.opened(Path(path).expanduser().absolute(), Networks(may_download))
        self.skipped: tuple[Skipped, ...] = ()  # what `create` could not read
        self._planned: moving.Move | None = None
        self._snapshot: Snapshot | None = None
        self._rehearsed: teaching.Taught | None = None
        self._infos = summaries.ClassInfos()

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
        look: str | None = None,
        method: str | Method | None = None,
        credit: str = "",
        layout: str | None = None,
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
        networks = Networks(may_download is not False)  # the caller chose this backbone
        spec = _resolved(backbone, may_download, job) if isinstance(backbone, str) else backbone
        skipped: tuple[Skipped, ...] = ()
        if base is not None:
            with closing(creating.opened(find_base(Path(base)), networks)) as source:
                wanted = with_look(spec or source.spec, look or look_of(source.spec), source.spec)
                if wanted.fingerprint != source.spec.fingerprint:
                    moving.refuse_other_backbone(source.spec)
                source.latest(
                    creating.copy_as_base, path, recipe, job, is_base_model=False, covers=True
                )
        else:
            spec, recipe = spec or resolve("default"), recipe or method_named("default")
            spec = with_look(spec, look or "whole")
            with creating.new_file(
                path, networks, spec, recipe, credit, is_base_model=False
            ) as store:
                store.commit(Change(arrays={"weights": weights}))
                if folder is not None:
                    lesson = lessons.lesson_in(store, folder, None, job, layout)
                    founding.found(store, lesson, projection, job)
                    tiling.retile(store, job, tiling.held_by(lesson))
                    skipped = lesson.skipped + teaching.homeless_tests(lesson, store.state)
        project = cls(path, may_download=may_download)
        networks.may_download = may_download
        project.store.networks, project.skipped = networks, skipped
        return project

    def close(self) -> None:
        self.store.close()
        self.store.networks.release()
        self._rehearsed = self._planned = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Looking

    def snapshot(self) -> Snapshot:
        self.store.refresh()
        if self._snapshot is None or self._snapshot.revision != self.store.stamp:
            self._snapshot = self.store.latest(summaries.snapshot_of, self._infos)
        return self._snapshot

    @property
    def head(self) -> Head | None:
        """Its classes are in the snapshot's order. None while there are none."""
        return self.store.latest(Contents.head)

    @property
    def backbone_spec(self) -> BackboneSpec:
        return self.store.spec

    @functools.cached_property
    def review(self) -> "Review":
        from handful.core.review.review import Review

        return Review(self)

    @functools.cached_property
    def outputs(self) -> "Outputs":
        from handful.core.outputs.outputs import Outputs

        return Outputs(self)

    @functools.cached_property
    def line(self) -> "Line":
        from handful.core.outputs.line import Line

        return Line(self)

    @functools.cached_property
    def survey(self) -> "Survey":
        from handful.core.outputs.survey import Survey

        return Survey(self)

    def examples(self, name: str | None = None) -> tuple[ExampleInfo, ...]:
        """The images of a class, or of all, that have a picture, held-out ones included."""
        return self.store.latest(examples.of_class, name)

    def picture(self, example: int) -> KeptPicture:
        return self.store.latest(examples.kept_picture, example)

    def suspects(self, job: Job = UNWATCHED) -> tuple[Suspect, ...]:
        """The examples that are probably mislabelled, the likeliest first."""
        return self.store.latest(inspecting.suspects, job)

    def propose_split(
        self, name: str, count: int | None = None
    ) -> tuple[tuple[ExampleInfo, ...], ...]:
        """Groups of a class's examples that look alike, the largest first."""
        return self.store.latest(inspecting.proposed_groups, name, count)

    def nearest_examples(
        self, embedding: Floats, count: int
    ) -> tuple[tuple[ExampleInfo, float], ...]:
        """The taught pictures most like an image, with their cosines."""
        return self.store.latest(examples.nearest, embedding, count)

    def heatmap(
        self,
        stage: Stage = Stage.PROJECTION,
        session: int | None = None,
        job: Job = UNWATCHED,
        *,
        by_likeness: bool = False,
        most: int | None = None,
    ) -> Heatmap:
        """Past `most` classes, or 2,000, it shows the newest and those most like them."""
        return self.store.latest(heatmaps.heatmap_of, Stage(stage), session, job, by_likeness, most)

    def load_backbone(self, job: Job = UNWATCHED, may_download: bool | None = None) -> Backbone:
        """Load it now rather than on first use."""
        return self.store.latest(Contents.backbone, job, may_download)

    def load_words(self, job: Job = UNWATCHED, may_download: bool | None = None) -> None:
        """Fetch the backbone's half for words, and let the names of the classes count."""
        self.store.refresh()
        self.store.networks.words(self.store.spec, job, may_download)
        self._snapshot = None
        self.store.latest(committing.use_names, job)

    def embed_words(self, texts: Sequence[str], job: Job = UNWATCHED) -> Floats:
        """[N, T], in the space of the part of an embedding that `backbone_spec.worded` names."""
        self.store.refresh()
        return self.store.networks.words(self.store.spec, job).embed(texts, job)

    def propose_names(self, embeddings: Floats) -> tuple[str | None, ...]:
        """An everyday name for each. None if the backbone knows no words. Downloads nothing."""
        return naming.proposed_names(self.store.spec, embeddings)

    # Teaching

    def prepare(
        self,
        images: Labelled,
        name: str | None = None,
        job: Job = UNWATCHED,
        *,
        layout: str | None = None,
        boxes: PathLike | None = None,
        complete: bool = True,
    ) -> Lesson:
        """Read and embed images, changing nothing. Without a `name`, folders name the classes.

        `layout` settles how ambiguous folders are read, and `boxes` is a table of marks.
        In a project that finds objects, `complete` says that the labels box every one.
        """
        if name is None and layout is None and (text := list_of_names(images, job)):
            return names_lesson(text)
        return self.store.latest(lessons.lesson_in, images, name, job, layout, boxes, complete)

    def advise(self, lesson: Lesson, job: Job = UNWATCHED) -> tuple[Advice, ...]:
        """Strays, near-duplicates and likely confusions, found without teaching the lesson."""
        if not any(group.shots or group.by_name for group in lesson.groups):
            return ()
        earlier = self._rehearsed
        self._rehearsed = self.store.latest(
            teaching.rehearse, lesson, job, earlier, correcting=False
        )
        return self._rehearsed.report.advice

    def teach(
        self,
        images: "Labelled | Lesson",
        name: str | None = None,
        job: Job = UNWATCHED,
        *,
        layout: str | None = None,
        boxes: PathLike | None = None,
    ) -> TeachReport:
        """One session. A name that the project knows adds to that class."""
        self.store.refuse_changes()
        if not isinstance(images, Lesson):
            images = self.prepare(images, name, job, layout=layout, boxes=boxes)
        return self._learn(images, job, correcting=False)

    def correct(
        self, images: "Labelled | Lesson", name: str | None = None, job: Job = UNWATCHED
    ) -> TeachReport:
        """Teach, taking each image from any other class. Only a new class opens a session."""
        self.store.refuse_changes()
        lesson = images if isinstance(images, Lesson) else self.prepare(images, name, job)
        return self._learn(lesson, job, correcting=True)

    def teach_names(
        self, names: str | Iterable[str] | Mapping[str, str], job: Job = UNWATCHED
    ) -> TeachReport:
        """One session of classes with no pictures. A mapping gives each name a description."""
        if not isinstance(names, Mapping):
            names = dict.fromkeys([names] if isinstance(names, str) else names, "")
        if not names:
            raise HandfulError("Give at least one name.")
        groups = (Group(name, (), (), words or "", by_name=True) for name, words in names.items())
        return self.teach(Lesson(tuple(groups)), job=job)

    # Boxing, in a project that finds objects. A picture is an image, or the id of an example.

    def annotate(
        self,
        pictures: "Iterable[tuple[ImageLike | int, Annotation]]",
        job: Job = UNWATCHED,
        *,
        correcting: bool = False,
    ) -> TeachReport:
        """Teach each picture's boxes, in place of all that was taught of it before.

        A picture that was picked for its wrong answer is `correcting`: that is quicker, and the
        picture is kept out of the figures.
        """
        self.store.refuse_changes()
        subjects = {annotating.subject_of(it, job): one for it, one in pictures}
        lesson = self.store.latest(annotating.lesson_of, subjects, job)
        return self._learn(lesson, job, correcting=correcting)

    def annotation(self, picture: "ImageLike | int", job: Job = UNWATCHED) -> Annotation | None:
        """What has been taught of a picture, if anything."""
        return self.store.latest(annotating.annotation_of, annotating.subject_of(picture, job))

    def propose_objects(
        self, picture: "ImageLike | int", given: Annotation, job: Job = UNWATCHED
    ) -> tuple[Region, ...]:
        """The picture's other objects, going by those `given`. Nothing changes."""
        subject = annotating.subject_of(picture, job)
        return self.store.latest(annotating.proposals, subject, given, job)

    # Reorganising. Each returns the classes that it made less accurate.

    def edit_class(
        self,
        name: str,
        *,
        new_name: str | None = None,
        description: str | None = None,
        code: str | None = None,
        verdict: str | None = None,
        job: Job = UNWATCHED,
    ) -> tuple[Loss, ...]:
        """Change what is given. A name and a description are evidence too; a code is not.

        In a close look, a class whose `verdict` is "pass" makes the project an inspection.
        """
        changes = new_name, description, code, verdict
        losses = self.store.latest(revising.edit_class, name, *changes, job)
        self.store.latest(tiling.retile, job, moving.NONE_HELD)
        return losses

    def rename(self, name: str, new_name: str, job: Job = UNWATCHED) -> tuple[Loss, ...]:
        return self.edit_class(name, new_name=new_name, job=job)

    def delete(self, name: str | Iterable[str], job: Job = UNWATCHED) -> tuple[Loss, ...]:
        """One class, or several."""
        return self.store.latest(revising.delete, _names(name), job)

    def merge(
        self, names: str | Iterable[str], into: str, job: Job = UNWATCHED
    ) -> tuple[Loss, ...]:
        """`into` is a new name, or a class that takes the others in."""
        return self.store.latest(revising.merge, _names(names), into, job)

    def split(
        self, name: str, groups: Mapping[str, Collection[int]], job: Job = UNWATCHED
    ) -> tuple[Loss, ...]:
        """Give a class's examples, by id, to the classes named. Left with nothing, it goes."""
        return self.store.latest(revising.split, name, groups, job)

    def move_examples(
        self, groups: Mapping[str, Collection[int]], job: Job = UNWATCHED
    ) -> tuple[Loss, ...]:
        """Give examples, by id, to the classes named, which are made if need be."""
        return self.store.latest(revising.move_examples, groups, job)

    def mark(self, example: int, boxes: Iterable[Box], job: Job = UNWATCHED) -> None:
        """Say where the thing is in an example. These take the place of its earlier marks."""
        marks = tuple(boxes)
        self.store.latest(
            lambda store: committing.revise(
                store, "Mark an example", edits.marked(store.state, example, marks), job
            )
        )

    def remove_examples(self, ids: Iterable[int], job: Job = UNWATCHED) -> tuple[Loss, ...]:
        return self.store.latest(revising.remove_examples, set(ids), job)

    def refit(self, job: Job = UNWATCHED) -> bool:
        """Do now the full fit that a large project puts off. Returns whether there was one."""
        return self.store.latest(committing.fit_in_full, job)

    def undo(self, job: Job = UNWATCHED) -> None:
        self.store.latest(committing.travel, -1, job)

    def redo(self, job: Job = UNWATCHED) -> None:
        self.store.latest(committing.travel, 1, job)

    def clear_history(self) -> None:
        """Give up undo and redo, and wipe deleted pictures from the file."""
        self.store.clear_history()

    # Settings

    def configure(
        self,
        *,
        strictness: float | None = None,
        backbone: str | None = None,
        look: str | None = None,
        region: tuple[float, float, float, float] | None = None,
        shifts: str | Iterable[str] | None = None,
        job: Job = UNWATCHED,
    ) -> None:
        """Change all that is given, or nothing.

        A close look sees only its `region`, which (0, 0, 1, 1) takes away. `shifts` are the times
        of day at which a line's begin.
        """
        settings, spec = configuring.checked_settings(strictness, shifts), None
        if (backbone, look, region) != (None, None, None):
            spec = self._other_backbone(backbone, look, job)
            spec = spec if region is None else configuring.with_region(spec, region)
        planned, self._planned = self._planned, None
        self.store.latest(configuring.configure, settings, spec, planned, job)

    def set_strictness(self, strictness: float) -> None:
        """From 0, which never answers unknown, to 1. The default is 0.5."""
        self.configure(strictness=strictness)

    def change_backbone(self, name: str, job: Job = UNWATCHED) -> None:
        """Embed the stored pictures again with another backbone."""
        self.configure(backbone=name, job=job)

    def compare_backbone(
        self, name: str, job: Job = UNWATCHED
    ) -> tuple[Accuracy | None, Accuracy | None]:
        """The accuracy now, and with another backbone. Nothing changes."""
        spec = self._other_backbone(name, None, job)
        self._planned = self.store.latest(moving.plan, spec, self._planned, job)
        return configuring.accuracies(self.store, self._planned)

    # Answering

    def classify(
        self, images: Images, job: Job = UNWATCHED, *, cache: bool = True, glance: bool = True
    ) -> list[Prediction]:
        """Pictures that will never come again, such as a camera's frames, need no `cache`.

        Without `glance` the answers are the same but slower, and every embedding is whole.
        """
        batches = self.stream(images, job, cache=cache, glance=glance)
        return [one for batch in batches for one in batch]

    def stream(
        self,
        images: Images,
        job: Job = UNWATCHED,
        thumbnails: bool = False,
        *,
        cache: bool = True,
        glance: bool = True,
    ) -> Iterator[list[Prediction]]:
        """Classify in small batches. The project is free for other use between them."""
        self.store.latest(answering.taught_head)
        sources, backbone = find_images(listed(images), job), self.load_backbone(job)
        yield from answering.streamed(
            self.store, backbone, sources, job, thumbnails=thumbnails, cache=cache, glance=glance
        )

    def rejudge(self, predictions: Iterable[Prediction]) -> list[Prediction]:
        """The present answers for images that were classified earlier. No file is read.

        An image that had only a glance, and now needs more, is left without an answer.
        """
        return self.store.latest(answering.answered, list(predictions))

    def patch_map(self, image: ImageLike, job: Job = UNWATCHED) -> Floats | None:
        """[rows, columns], from 0 to 1: where a close look finds the thing. Otherwise None.

        An inspection's map is on the scale of its limits, so a good part's is dark.
        """
        return self.store.latest(locating.patch_map, image, job)

    def propose_box(self, image: ImageLike, job: Job = UNWATCHED) -> Box | None:
        """A mark for the user to accept. None if the backbone gives no patches."""
        return self.store.latest(locating.proposed_box, image, job)

    def evaluate(
        self,
        folder: Labelled,
        keep: bool = False,
        job: Job = UNWATCHED,
        *,
        layout: str | None = None,
    ) -> Evaluation:
        """Score a folder of class folders. With `keep` they join the project's test images."""
        boxed = look_of(self.store.spec) == "objects"
        folders = classes_in(folder, None, job, layout, None, self._class_names(), boxed)
        known, foreign = self.store.latest(evaluating.split_by_known, folders)
        if boxed and keep:
            raise HandfulError("A project that finds objects keeps no test pictures.")
        if boxed:
            return self.store.latest(evaluation_of_objects, known, foreign, job)
        lesson = lessons.read_lesson(self.load_backbone(job), known, job, pictures=keep)
        if keep:
            self.store.latest(committing.keep_tests, lesson, job)
        return self.store.latest(evaluating.evaluation_of, lesson, foreign, job)

    # Taking it away

    def save_copy(self, path: PathLike) -> None:
        """The whole project, history and review included, as a new file."""
        creating.save_copy(self.store, Path(path).expanduser())

    def export_base(
        self, path: PathLike, job: Job = UNWATCHED, *, thumbnails: bool = False
    ) -> None:
        """Write a base model that gives the same answers, with no paths in it.

        It has no pictures either, but for one small one of each class with `thumbnails`.
        """
        target = creating.export_target(path, SUFFIX)
        self.store.latest(
            creating.copy_as_base, target, None, job, is_base_model=True, covers=thumbnails
        )

    def export_onnx(self, path: PathLike, job: Job = UNWATCHED) -> int:
        """Write an ONNX file and its names. Returns on how many pictures it was checked."""
        from handful.core.export.exporting import export_onnx

        def export(store: Contents) -> int:
            head, names = answering.taught_head(store), [row.name for row in store.state.classes]
            digests = sorted(image.digest for image in store.state.images if image.source)
            pictures = [store.picture(digest) for digest in digests[:CHECKED_PICTURES]]
            target = creating.export_target(path, ".onnx")
            backbone = self.load_backbone(job)
            codes = [row.code for row in store.state.classes]
            if detector := store.detector():
                from handful.core.export.objects.exporting import export_objects

                return export_objects(target, backbone, detector, store.strictness, pictures, job)
            return export_onnx(
                target, backbone, head, names, store.strictness, pictures, job, codes
            )

        return self.store.latest(export)

    def _class_names(self) -> list[str]:
        return self.store.latest(lambda store: [row.name for row in store.state.classes])

    def _learn(self, lesson: Lesson, job: Job, *, correcting: bool) -> TeachReport:
        earlier, self._rehearsed = self._rehearsed, None
        report = self.store.latest(committing.learn, lesson, job, earlier, correcting=correcting)
        self.store.latest(tiling.retile, job, tiling.held_by(lesson))
        return report

    def _other_backbone(self, name: str | None, look: str | None, job: Job) -> BackboneSpec:
        self.store.refresh()
        now = self.store.spec
        spec = now if name is None else _resolved(name, self.store.networks.may_download, job)
        return with_look(spec, look_of(now) if look is None else look, now)


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _resolved(name: str, may_download: bool | None, job: Job) -> BackboneSpec:
    return resolve(name, job, may_download=may_download is not False)
