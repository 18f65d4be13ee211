"""Reading and embedding what the user wants to teach."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.looks import look_of
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.background import background_of
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.embedding import Embedded, embed_sources
from handful.core.backbones.objects.backbone import COPY_SIDE, ObjectsBackbone
from handful.core.backbones.print_cache import PrintCache
from handful.core.common.arrays import pack_vectors
from handful.core.common.boxes import STAND_INS, UNNAMED
from handful.core.common.detections import refuse_crowd
from handful.core.common.pyramids import PATCH_SIDE, sides_for, sizes_of
from handful.core.common.results import Group, Lesson, Shot, Skipped
from handful.core.common.verdicts import means_good
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder
from handful.core.images.labelling import Labelled, classes_in
from handful.core.images.neighbours import Neighbours
from handful.core.images.sources import Source
from handful.core.jobs import Job


def lesson_in(
    store: Contents,
    images: Labelled,
    name: str | None,
    job: Job,
    layout: str | None = None,
    boxes: "str | os.PathLike[str] | None" = None,
    complete: bool = True,
) -> Lesson:
    known, boxed = [row.name for row in store.state.classes], look_of(store.spec) == "objects"
    classes = classes_in(images, name, job, layout, boxes, known, every_object=boxed)
    if boxed:
        return _read_objects(store.backbone(job), classes, job, complete=complete)
    return read_lesson(store.backbone(job), classes, job, neighbours=_neighbours(store, classes))


def _neighbours(store: Contents, classes: Sequence[ClassFolder]) -> Neighbours | None:
    """None for an inspection. A lone first class begins one, unless it is clearly a trap's."""
    head = store.head()
    if (head and head.scorer.limits) or any(means_good(one.name) for one in classes):
        return None
    paths = [source.path for one in classes for source in one.train if source.content is None]
    return Neighbours(paths, by_clock=head is not None or len(classes) > 1)


def read_lesson(
    backbone: Backbone,
    classes: Sequence[ClassFolder],
    job: Job,
    *,
    pictures: bool = True,
    neighbours: Neighbours | None = None,
) -> Lesson:
    """Only shots with `pictures` can be kept. A lesson of tests alone gets prints, to be scored."""
    prints = not any(one.train for one in classes)
    sources = list({source: None for one in classes for source in one.train + one.test})
    if isinstance(backbone, ObjectsBackbone):
        backbone = replace(backbone, copy_side=_copy_side(classes))
    batches = embed_sources(
        backbone,
        sources,
        job,
        pictures=pictures,
        thumbnails=pictures,
        prints=prints,
        neighbours=neighbours,
    )
    items = [item for batch in batches for item in batch]
    packed = _prints_of(items, job) if prints else {}
    read = dict(zip(sources, items, strict=True))
    skipped = []

    def shots(folder: ClassFolder, half: Sequence[Source]) -> Iterator[Shot]:
        for source, item in ((source, read[source]) for source in half):
            if item.digest is None or item.embedding is None:
                skipped.append(Skipped(source.path, item.error or "", not source.on_purpose))
            else:
                yield Shot(
                    source.path,
                    item.digest,
                    item.embedding,
                    item.picture or b"",
                    item.thumbnail or b"",
                    folder.boxes.get(source.path, ()),
                    item.taken,
                    item.sheet,
                    packed.get(item.digest, b""),
                    source.content if item.sheet else None,
                    bool((seen := item.source.sighting) and seen.box),
                )

    groups = [
        Group(one.name, tuple(shots(one, one.train)), tuple(shots(one, one.test)))
        for one in classes
    ]
    return Lesson(tuple(groups), tuple(dict.fromkeys(skipped)), backbone.spec.fingerprint)


def _read_objects(
    backbone: Backbone, classes: Sequence[ClassFolder], job: Job, *, complete: bool
) -> Lesson:
    """For a project that finds objects, which keeps no test pictures."""
    counts = Counter(path for one in classes for path, boxes in one.boxes.items() for _ in boxes)
    for path, count in counts.most_common(1):
        refuse_crowd(path, count)
    lesson = read_lesson(backbone, [replace(one, test=()) for one in classes], job)
    taught = {source for one in classes for source in one.train}
    tests = {source.path: None for one in classes for source in one.test if source not in taught}
    reason = "It is in the test half, so it was not taught. Score the project on it with Evaluate."
    unnamed = {path for one in classes for path, boxes in one.boxes.items() if UNNAMED in boxes}

    def boxed(shot: Shot) -> Shot:
        boxes = tuple(box for box in shot.boxes if box not in STAND_INS)
        whole = bool(shot.boxes) and (complete or not boxes) and shot.source not in unnamed
        return replace(shot, boxes=boxes, complete=whole)

    groups = tuple(replace(one, shots=tuple(map(boxed, one.shots))) for one in lesson.groups)
    left = tuple(Skipped(path, reason, failed=False) for path in tests)
    return replace(lesson, groups=groups, skipped=lesson.skipped + left)


def _copy_side(classes: Sequence[ClassFolder]) -> int:
    """Enough to show the smallest class's boxes at the level that they call for."""
    each = (
        [box for some in one.boxes.values() for box in some if box not in STAND_INS]
        for one in classes
    )
    sizes = [sizes_of(np.array(boxes, np.float32)) for boxes in each if boxes]
    return max(COPY_SIDE, sides_for(sizes)[-1] * PATCH_SIDE) if sizes else COPY_SIDE


def _prints_of(items: Sequence[Embedded], job: Job) -> dict[bytes, bytes]:
    sources = {item.digest: item.source for item in items if item.digest and not item.error}
    with closing(PrintCache()) as cache:
        return cache.packed(sources, job)


def packed_background(backbone: Backbone, job: Job) -> bytes:
    """A close look needs none: its patches say what is unknown."""
    close = isinstance(backbone.spec, CloseSpec)
    return b"" if close else pack_vectors(background_of(backbone, job))


def nothing_readable(lesson: Lesson) -> HandfulError:
    causes = "".join(f"\n{one.path}: {one.reason}" for one in lesson.skipped[:10])
    if len(lesson.skipped) > 10:
        causes += f"\nAnd {len(lesson.skipped) - 10} more."
    return HandfulError(f"There is no readable image to learn from, so nothing changed.{causes}")
