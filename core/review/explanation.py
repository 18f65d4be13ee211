"""Why an image got its answer: the nearest taught examples, and the regions behind the match."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from handful.core.actions.creating import refuse_existing
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.embedding import pixels_of
from handful.core.common.answers import Prediction
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.files import written_whole
from handful.core.errors import HandfulError
from handful.core.images.decoding import decode
from handful.core.images.finding import find_images
from handful.core.images.sources import ImageLike, UnreadableImage
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.head import Head
from handful.core.review.host import Host

PICTURE_SIDE = 640
_CELLS, _COVER = 7, 3  # the side of the grid, and of what is covered at a time


@dataclass(frozen=True)
class Neighbour:
    name: str
    source: str
    cosine: float
    thumbnail: bytes


@dataclass(frozen=True)
class Explanation:
    prediction: Prediction
    neighbours: tuple[Neighbour, ...]  # none from a base model, which carries no pictures
    overlay: Image.Image | None  # the picture, dimmed except where it speaks for the nearest class

    def save_overlay(self, path: Path) -> None:
        """As a PNG file, and never over another: that could be one of the user's pictures."""
        if self.overlay is None:
            raise HandfulError("This explanation was made without its regions.")
        refuse_existing(path)
        with written_whole(path) as scratch:
            self.overlay.save(scratch, "PNG")


def explain(
    project: Host,
    image: ImageLike,
    job: Job = UNWATCHED,
    *,
    neighbours: int = 4,
    regions: bool = True,
) -> Explanation:
    sources = find_images([image], job)
    if len(sources) != 1:
        raise HandfulError(f"{image} is not a single image. Choose one to explain.")
    (prediction,) = project.classify(sources, job, glance=False)
    if prediction.embedding is None or prediction.best is None or project.head is None:
        raise UnreadableImage(prediction.error)
    names = {one.id: one.name for one in project.store.state.classes}
    # A base model's class has no pictures, and the nearest that others have may be nothing like it.
    least = project.head.scores(prediction.embedding[None]).max() / 2
    nearest = tuple(
        Neighbour(names[example.class_id], example.source, cosine, example.thumbnail)
        for example, cosine in project.nearest_examples(prediction.embedding, neighbours)
        if cosine >= least
    )
    if not regions:
        return Explanation(prediction, nearest, None)
    picture = decode(sources[0].read(), PICTURE_SIDE)
    if (patches := project.patch_map(sources[0], job)) is not None:
        light = 2 * patches  # its peak is a single patch
    else:
        backbone, best = project.load_backbone(job), list(names.values()).index(prediction.best)
        pixels = pixels_of(picture, backbone.spec.side)
        weights = region_weights(backbone, project.head, pixels, best)
        low, high = np.quantile(weights, (0.4, 0.9))
        light = (weights - low) / max(high - low, 1e-9)
    picture.thumbnail((2 * PICTURE_SIDE, 2 * PICTURE_SIDE))
    return Explanation(prediction, nearest, _spotlit(picture, light))


def region_weights(backbone: Backbone, head: Head, pixels: Pixels, best: int) -> Floats:
    """For each cell of a grid, how low a class scores while that cell is covered, [cells, cells].

    A cover spans several cells, since a backbone sees past a small one.
    """
    corners = range(_CELLS - _COVER + 1)
    covers = np.zeros((len(corners) ** 2, _CELLS, _CELLS), bool)
    for cover, (top, left) in zip(covers, product(corners, corners), strict=True):
        cover[top : top + _COVER, left : left + _COVER] = True
    cell_of = np.arange(len(pixels)) * _CELLS // len(pixels)
    hidden = covers[:, cell_of][:, :, cell_of, None]
    covered = np.where(hidden, pixels.mean(axis=(0, 1)).astype(np.uint8), pixels)
    scores = head.scores(backbone.embed(covered))[:, best]
    return -np.tensordot(scores, covers, 1) / covers.sum(axis=0, dtype=np.float32)


def _spotlit(picture: Image.Image, light: Floats) -> Image.Image:
    mask = Image.fromarray((light.clip(0, 1) * 255).astype(np.uint8))
    shade = picture.convert("L").point(lambda level: level // 4).convert("RGB")
    return Image.composite(picture, shade, mask.resize(picture.size, Image.Resampling.BICUBIC))
