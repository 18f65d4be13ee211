"""Writing a project's model as one ONNX file, checked against the app before it is kept."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.backbone import CloseBackbone, prepared_close_graph
from handful.core.backbones.reading import decoded_side, pixels_of
from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.child import run_in_child
from handful.core.common.processor import quiet_blas
from handful.core.errors import HandfulError
from handful.core.export.classes_file import described, refuse_unrelated, write_both
from handful.core.images.decoding import decode
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.familiarity import least_familiarity
from handful.core.learning.head import Head, Verdicts

MOST_CHECKED = 24
TIES = 0.1  # the share of pictures in which a near tie may move a lens, or an early exit
TOLERANCE = 0.05  # in a score or a familiarity


def export_onnx(
    path: Path,
    backbone: Backbone,
    head: Head,
    names: Sequence[str],
    strictness: float,
    pictures: Sequence[bytes],
    job: Job = UNWATCHED,
    codes: Sequence[str] = (),
) -> int:
    """Write the model and its names, and return on how many pictures it answered as the app does.

    `pictures` are image files' contents, such as a project's copies of its examples.
    """
    refuse_unrelated(path)
    graphs = [prepared_graph(network.spec, job) for network in backbone.networks]
    side, tiles = decoded_side(backbone.spec.side), 1
    if isinstance(backbone, CloseBackbone):
        short = head.close is not None and head.close.lens.patches_only
        graphs = [] if short else graphs
        graphs.append(prepared_close_graph(backbone.spec, job, patches_only=short))
        if backbone.spec.tiled and not short:
            graphs.append(prepared_close_graph(backbone.spec, job, patches_only=True))
        side, tiles = backbone.spec.decoded_side, math.prod(backbone.spec.tiles)
    arguments = graphs, backbone.spec, head, tuple(names), strictness, tuple(codes)
    model = run_in_child(_assembled, *arguments, stage="Building the model", job=job)
    checked = _test_pictures(pictures[: MOST_CHECKED // tiles + 1], side)
    agreeing = _check(model, checked, backbone, head, strictness, job)
    write_both(path, model, described(names, codes, backbone.spec.title, strictness))
    return agreeing


def _assembled(
    graphs: list[Path],
    spec: BackboneSpec,
    head: Head,
    names: Sequence[str],
    strictness: float,
    codes: Sequence[str],
    job: Job,
) -> bytes:
    from handful.core.export.assembling import assemble

    return assemble(graphs, spec, head, names, strictness, codes).SerializeToString()


def _test_pictures(contents: Sequence[bytes], side: int) -> list[Pixels]:
    """Some of `contents`, and blotches of several sizes: a base model has no pictures."""
    random = np.random.default_rng(0)
    chosen = random.permutation(len(contents))[:MOST_CHECKED]
    images = [decode(contents[index], side) for index in chosen]
    for size in ((32, 32), (400, 260), (150, 500)):
        images.append(Image.fromarray(random.integers(0, 256, (5, 5, 3), np.uint8)).resize(size))
    return [np.asarray(image) for image in images]


@quiet_blas
def _check(
    model: bytes,
    pictures: list[Pixels],
    backbone: Backbone,
    head: Head,
    strictness: float,
    job: Job,
) -> int:
    session, misses = open_session(model), 0
    close = isinstance(backbone, CloseBackbone)
    for done, picture in enumerate(pictures):
        job.step("Checking the model against the app", done, len(pictures))
        pixels = picture if close else pixels_of(Image.fromarray(picture), backbone.spec.side)
        app = head.judge(backbone.embed(pixels[None]), strictness)
        answer = [out[0] for out in session.run(None, {"images": picture[None]})]
        misses += not _agrees(answer, app, strictness)
        if misses > (close or bool(head.scorer.early)) * TIES * len(pictures):
            raise HandfulError(
                "The exported model did not answer as the app does, so it was not saved. "
                "Update onnxruntime and try again."
            )
    return len(pictures) - misses


def _agrees(answer: Sequence[Floats], app: Verdicts, strictness: float) -> bool:
    scores, label, familiarity, *more = answer
    best, expected = app.best[0], app.familiarity[0]
    agrees = np.abs(scores - app.probabilities[0]).max() <= TOLERANCE
    if scores.argmax() == best:  # otherwise, with scores so alike, it is a tie
        agrees &= abs(familiarity - expected) <= TOLERANCE
        if abs(expected - least_familiarity(strictness)) > TOLERANCE:
            agrees &= label == (best if app.known[0] else -1)
            agrees &= app.boxes is None or np.abs(more[0] - app.boxes).max() <= TOLERANCE
            agrees &= app.verdict is None or more[1] == app.verdict[0]
    return bool(agrees)
