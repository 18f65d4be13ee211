"""A loaded backbone that looks for objects."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from PIL import Image

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.embedding_cache import EmbeddingCache, key_of
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.reading import DECODER, Found, Order, resized
from handful.core.backbones.runtimes import preparing
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.backbones.spec import BackboneSpec
from handful.core.common import pyramids
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.detections import Detections
from handful.core.common.processor import side_by_side
from handful.core.common.pyramids import PATCH_SIDE, SIDES, Level, Pyramid
from handful.core.common.sheets import PATCH_STEP
from handful.core.images import decoding
from handful.core.images.sources import Source, UnreadableImage
from handful.core.jobs import UNWATCHED, Job

TILE, MARGIN = 28, 2  # patches: the most along a tile, and those at its edge that are only context
COPY_SIDE = 96 * PATCH_SIDE  # the shorter side of a project's copy, unless its boxes need more

T = TypeVar("T")
Item = TypeVar("Item")
Decoded = Callable[[], Image.Image]  # a picture that is decoded only if it must be


class Detector(Protocol):
    @property
    def sides(self) -> tuple[int, ...]: ...

    def __call__(
        self, digest: bytes, pyramid: Pyramid, crops: Callable[[Floats], Floats]
    ) -> Detections: ...


class Span(NamedTuple):
    """A tile along one axis, and the part of it that is kept."""

    seen: slice
    kept: slice


def spans(length: int) -> list[Span]:
    """As few tiles of one size as will do. A patch is kept from the one that it is deepest in."""
    count = max(math.ceil((length - 2 * MARGIN) / (TILE - 2 * MARGIN)), 1)
    size = math.ceil((length + 2 * MARGIN * (count - 1)) / count)
    starts = [at * (length - size) // max(count - 1, 1) for at in range(count)]
    cuts = [0, *((a + b + size) // 2 for a, b in pairwise(starts)), length]
    return [Span(slice(at, at + size), slice(*cuts[n : n + 2])) for n, at in enumerate(starts)]


@dataclass(eq=False)
class ObjectsBackbone(Backbone):
    """Its `networks` are those that see crops."""

    spec: ObjectsSpec
    tile_network: CpuNetwork
    detector: Callable[[], Detector | None] = lambda: None  # the project's, as it then stands
    copy_side: int = COPY_SIDE

    @property
    def device(self) -> str:
        return Backbone(self.spec, (*self.networks, self.tile_network)).device

    @property
    def on_gpu(self) -> bool:
        return False

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        """Each picture as one box."""
        images, whole = list(map(Image.fromarray, pixels)), np.array([[0, 0, 1, 1]], np.float32)
        crops = np.vstack([self.crops(image, whole, alone=alone) for image in images])
        means = [_mean(self.level(image, SIDES[0], alone=alone)) for image in images]
        return np.hstack([crops, means])

    def level(self, image: Image.Image, side: int, *, alone: bool, job: Job = UNWATCHED) -> Level:
        rows, columns = pyramids.grid_of(*image.size, side)
        pixels = resized(image, columns * PATCH_SIDE, rows * PATCH_SIDE)
        pixels = pixels.reshape(rows, PATCH_SIDE, columns, PATCH_SIDE, 3)
        level = np.empty((rows, columns, self.spec.depth), np.int8)
        tiles = list(product(spans(rows), spans(columns)))

        def fill(tile: tuple[Span, Span]) -> None:
            job.stop_if_cancelled()
            down, across = tile
            part = pixels[down.seen, :, across.seen]
            part = part.reshape(len(part) * PATCH_SIDE, -1, 3)
            (patches,) = self.tile_network.outputs(part, alone=alone and len(tiles) == 1)
            kept = (slice(*(np.r_[it.kept.start, it.kept.stop] - it.seen.start)) for it in tile)
            level[down.kept, across.kept] = patches[tuple(kept)]

        _each(fill, tiles, alone)
        return level

    def crops(self, image: Image.Image, boxes: Floats, *, alone: bool) -> Floats:
        """[N, width]: the first part of each box's embedding; no columns without such a network."""

        def embed(box: Floats) -> Floats:
            corners = tuple((box * np.tile(image.size, 2)).clip(0, np.tile(image.size, 2)).tolist())
            crop = image.resize(
                (self.networks[0].spec.side,) * 2, Image.Resampling.BICUBIC, corners
            )
            return self.networks[0].embed(np.asarray(crop)[None], alone=False)[0]

        rows = _each(embed, list(boxes), alone) if self.networks else []
        return np.array(rows, np.float32).reshape(len(boxes), sum(self.spec.widths[:-1]))

    def pyramid(
        self,
        digest: bytes,
        image: Decoded,
        sides: Iterable[int],
        cache_file: Path | None,
        *,
        alone: bool,
        job: Job = UNWATCHED,
    ) -> dict[int, Level]:
        """The cache holds the levels, so that answering again needs no pass of the network."""
        if cache_file is None:
            return {side: self.level(image(), side, alone=alone, job=job) for side in sides}
        levels = {}
        with closing(EmbeddingCache(cache_file)) as kept:
            for side in sides:
                key = key_of(digest, f"level {side} {DECODER}", self.tile_network.runtime)
                if (found := kept.find(key)) is not None:
                    levels[side] = pyramids.unpacked(found.tobytes(), self.spec.depth)
                else:
                    levels[side] = self.level(image(), side, alone=alone, job=job)
                    kept.add({key: np.frombuffer(pyramids.packed(levels[side]), np.float32)})
        return levels

    def look(
        self, source: Source, order: Order, job: Job, *, alone: bool
    ) -> tuple[Found, Detections | None]:
        """A picture that is to be kept is only read: which levels it needs, the fit decides."""
        found, detector = Found(), None if order.pictures else self.detector()
        sides, detections = detector.sides if detector else SIDES[:1], None
        side = self.copy_side if order.pictures else max(sides[-1] * PATCH_SIDE, decoding.COPY_SIDE)
        try:
            content = found.read(source)
            assert found.digest
            image = cache(partial(decoding.decode, content, side))
            pyramid = self.pyramid(found.digest, image, sides, order.cache, alone=alone, job=job)
            if order.pictures or order.thumbnails:
                found.keep_copies(image(), order, side)
            if detector:
                detections = detector(
                    found.digest, pyramid, lambda boxes: self.crops(image(), boxes, alone=alone)
                )
        except UnreadableImage as error:
            return Found(found.digest, error=str(error)), None
        found.parts[0] = np.pad(_mean(pyramid[sides[0]]), (sum(self.spec.widths[:-1]), 0))
        return found, detections


def prepared_tile_graph(spec: ObjectsSpec, job: Job, may_download: bool = False) -> Path:
    # Backbones with the same DINOv2 share it, and so the cache's levels.
    spec, arithmetic = (
        ObjectsSpec.of(BackboneSpec.lone(spec.patch_network)),
        preparing.quickest("narrow"),
    )
    return preparing.prepared(spec, spec.patch_network, _build, job, None, may_download, arithmetic)


def _build(spec: ObjectsSpec, weights: Path, arithmetic: preparing.Arithmetic) -> bytes:
    from handful.core.backbones.objects.graph import tile_graph

    return preparing.written(lambda kind: tile_graph(spec, weights, kind), arithmetic)


def _mean(level: Level) -> Floats:
    return level.mean(axis=(0, 1), dtype=np.float32) * PATCH_STEP


def _each(work: Callable[[Item], T], items: Sequence[Item], alone: bool) -> list[T]:
    """A lone picture's tiles or crops take a core each."""
    return side_by_side(work, items, UNWATCHED, "") if alone else list(map(work, items))
