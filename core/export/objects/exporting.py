"""Writing a model that finds objects as one ONNX file, checked against the app first."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from handful.core.actions.objects.detector import Detector
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.objects.backbone import ObjectsBackbone, prepared_tile_graph
from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.common.arrays import Floats, Ints
from handful.core.common.child import run_in_child
from handful.core.common.detections import Detections
from handful.core.common.overlaps import SAME_OBJECT, ious
from handful.core.common.processor import quiet_blas
from handful.core.common.pyramids import PATCH_SIDE
from handful.core.errors import HandfulError
from handful.core.export.classes_file import described, refuse_unrelated, write_both
from handful.core.export.exporting import TIES, TOLERANCE
from handful.core.images.decoding import COPY_SIDE, decode
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.objects.cells import Cells

MOST_CHECKED = 3
CHECKED_PATCHES = 10_000  # fewer pictures are checked where the levels are fine
# A box that is a hair off has other pixels in its crop, which 8 bits then round another way.
CROP_TOLERANCE = 3 * TOLERANCE


def export_objects(
    path: Path,
    backbone: Backbone,
    detector: Detector,
    strictness: float,
    pictures: Sequence[bytes],
    job: Job = UNWATCHED,
) -> int:
    """Write the model and its names, and return on how many pictures it was checked."""
    assert isinstance(backbone, ObjectsBackbone)
    refuse_unrelated(path)
    spec, classes = backbone.spec, detector.state.classes
    graphs = [
        prepared_tile_graph(spec, job),
        *(prepared_graph(it, job) for it in spec.crop_networks),
    ]
    names, codes = [row.name for row in classes], [row.code for row in classes]
    description = described(names, codes, spec.title, strictness)
    side = max(detector.sides[-1] * PATCH_SIDE, COPY_SIDE)
    arguments = graphs, spec, detector.head, detector.look, side, strictness, description
    model = run_in_child(_assembled, arguments, stage="Building the model", job=job)
    count = min(max(CHECKED_PATCHES // detector.sides[-1] ** 2, 1), MOST_CHECKED)
    images = [decode(content, side) for content in pictures[:count]] or [_blotches()]
    _check(model, images, backbone, detector, strictness, job)
    write_both(path, model, description)
    return len(images)


def found_in(
    image: Image.Image, backbone: ObjectsBackbone, detector: Detector, job: Job = UNWATCHED
) -> Detections:
    """The model's own answer, whatever was taught of the picture. Classes are places."""
    levels = [backbone.level(image, side, alone=True, job=job) for side in detector.sides]
    boxes, scores = detector.finder(cells := Cells.of(levels))
    chances = detector.finder.chances(scores)
    return detector.look.named(
        detector.head, cells, boxes, chances, lambda some: backbone.crops(image, some, alone=True)
    )


def differing(
    boxes: Floats, labels: Ints, confidence: Floats, app: Detections, strictness: float
) -> int:
    """How many objects one side counts and the other does not have, as far as no tie explains."""
    same = ious(boxes, app.boxes) >= SAME_OBJECT
    same &= (labels[:, None] == app.classes) | (app.namings < 0.5 + TOLERANCE)
    same &= np.abs(confidence[:, None] - app.confidence) <= CROP_TOLERANCE
    extra = ~same[:, app.counted(max(strictness - TOLERANCE, 0))].any(axis=1)
    missed = ~same[:, app.counted(strictness + TOLERANCE)].any(axis=0)
    return int(max(extra.sum(), missed.sum()))


def _assembled(arguments: tuple[Any, ...], job: Job) -> bytes:
    from handful.core.export.objects.assembling import assemble

    return assemble(*arguments).SerializeToString()


def _blotches() -> Image.Image:
    """For a base model, which has no pictures."""
    colours = np.random.default_rng(0).integers(0, 256, (5, 5, 3), np.uint8)
    return Image.fromarray(colours).resize((400, 260))


@quiet_blas
def _check(
    model: bytes,
    images: Sequence[Image.Image],
    backbone: ObjectsBackbone,
    detector: Detector,
    strictness: float,
    job: Job,
) -> None:
    session, misses, objects = open_session(model), 0, 0
    for done, image in enumerate(images):
        job.step("Checking the model against the app", done, len(images))
        app = found_in(image, backbone, detector, job)
        _, boxes, labels, confidence, _ = session.run(None, {"images": np.asarray(image)[None]})
        misses += differing(boxes, labels, confidence, app, strictness)
        objects += int(app.counted(strictness).sum())
    # A near tie can keep another of two boxes, or give another box the crop.
    if misses > max(TIES * objects, objects > 1):
        raise HandfulError(
            "The exported model did not answer as the app does, so it was not saved. "
            "Update onnxruntime and try again."
        )
