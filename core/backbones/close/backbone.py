"""A loaded backbone that looks closely."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.spec import COPY_SIDE, CloseSpec
from handful.core.backbones.reading import UNUSABLE, Found, Order, pixels_of, resized
from handful.core.backbones.runtimes import preparing
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.common.arrays import Floats, Pixels, unit
from handful.core.common.boxes import Box
from handful.core.common.sheets import RECIPES, Sheet, folded, places_in_square, rows_for, stitched
from handful.core.images import decoding, motion
from handful.core.images.neighbours import crops_of_clip
from handful.core.images.sources import Source, UnreadableImage
from handful.core.jobs import Job

RECENT_SHEETS = 256
RECENT_PATCHES = 256 * 28**2  # for tiled pictures, whose sheets are large


class Viewer(Protocol):
    """What makes a glimpse of a sheet, and says how much of one it needs."""

    @property
    def patches_only(self) -> bool: ...

    def glimpse(self, sheet: Sheet) -> Floats: ...


class _WholeViewer:
    patches_only = False

    def glimpse(self, sheet: Sheet) -> Floats:
        return sheet.whole


class RecentSheets:
    """The latest by their files' digests, so that a second look costs no pass of the networks."""

    def __init__(self) -> None:
        self._sheets: OrderedDict[bytes, Sheet] = OrderedDict()
        self._lock = threading.Lock()

    def find(self, digest: bytes) -> Sheet | None:
        with self._lock:
            return self._sheets.get(digest)

    def add(self, digest: bytes, sheet: Sheet) -> None:
        with self._lock:
            self._sheets[digest] = sheet
            self._sheets.move_to_end(digest)
            if len(self._sheets) > min(RECENT_SHEETS, RECENT_PATCHES // len(sheet.patches)):
                self._sheets.popitem(last=False)


@dataclass(eq=False)
class CloseBackbone(Backbone):
    """Its `networks` are the zooming ones. An embedding is the current viewer's glimpse."""

    spec: CloseSpec
    sheet_network: CpuNetwork
    patch_network: CpuNetwork  # the same, stopped at the patches
    viewer: Callable[[], Viewer] = _WholeViewer
    recent: RecentSheets = field(default_factory=RecentSheets)

    @property
    def device(self) -> str:
        return Backbone(self.spec, (*self.networks, self.sheet_network)).device

    @property
    def on_gpu(self) -> bool:
        return False

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        """The pictures may be of any one size."""
        viewer = self.viewer()
        sheet = partial(self.sheet, patches_only=viewer.patches_only, alone=alone)
        return np.stack([viewer.glimpse(sheet(Image.fromarray(one))) for one in pixels])

    def sheet(self, image: Image.Image, *, patches_only: bool = False, alone: bool = True) -> Sheet:
        """Of the region. With tiles, all but the patches comes from one look at all of it."""
        spec, (across, down) = self.spec, self.spec.tiles
        image = _cropped(image, spec.region) if spec.region else image
        if not spec.tiled:
            return self._square(image, patches_only, alone)
        width, height = max(image.width // across, 1), max(image.height // down, 1)
        corners = product(range(0, down * height, height), range(0, across * width, width))
        crops = (image.crop((x, y, x + width, y + height)) for y, x in corners)
        sheet = stitched([self._square(crop, True, alone) for crop in crops], across)
        if patches_only:
            return sheet
        return replace(sheet, whole=self._square(image, False, alone).whole)

    def _square(self, image: Image.Image, patches_only: bool, alone: bool) -> Sheet:
        grid, square = self.spec.grid, self.spec.square
        rows = rows_for(*image.size, grid)
        pixels = resized(image, square * grid // rows, square * rows // grid)
        first = self.patch_network if patches_only else self.sheet_network
        token, patches, attention, *zoomed = first.outputs(folded(pixels, square), alone=alone)
        parts = [network.embed(one, alone=alone) for one in zoomed for network in self.networks]
        order = places_in_square(rows, grid)
        whole, recipe = np.hstack([*parts, token])[0], RECIPES[self.spec.recipe]
        colours = _mean_colours(pixels, square // grid)
        attention = _as_stored(attention[order])
        return Sheet(_as_stored(whole), patches[order], attention, rows, recipe, colours)

    def _with_crops(self, sheet: Sheet, crops: Sequence[Image.Image], alone: bool) -> Sheet:
        """The zoom may settle on a bright leaf, and motion on a swaying one. So both count."""
        whole, start = sheet.whole.copy(), 0
        for network in self.networks:
            part = whole[start : (start := start + network.spec.width)]
            seen = network.embed(
                np.stack([pixels_of(it, self.spec.side) for it in crops]), alone=alone
            )
            part[:] = np.linalg.norm(part) * unit(unit(part) + unit(seen).sum(axis=0))
        return replace(sheet, whole=_as_stored(whole))

    def look(
        self, source: Source, order: Order, *, patches_only: bool = False, alone: bool = True
    ) -> tuple[Found, Sheet | None]:
        """A file's sheet, with what else the order asks for. No sheet if it can't be read."""
        found = Found()
        try:
            content = found.read(source)
            assert found.digest
            box = source.sighting.box if source.sighting and not patches_only else None
            key = found.digest + (np.array(box, np.float32).tobytes() if box else b"")
            sheet = self.recent.find(key) if order.cache else None
            if sheet and sheet.patches_only and not patches_only:
                sheet = None
            if sheet is None or order.pictures or order.thumbnails:
                image = decoding.decode(content, self.spec.decoded_side)
                found.keep_copies(image, order, COPY_SIDE)
                if sheet is None:
                    sheet = self.sheet(image, patches_only=patches_only, alone=alone)
                    if box:
                        crops = [motion.cropped(image, box), *crops_of_clip(content)]
                        sheet = self._with_crops(sheet, crops, alone)
            if not np.isfinite(sheet.whole).all():
                raise UnreadableImage(UNUSABLE)
        except UnreadableImage as error:
            return Found(found.digest, error=str(error)), None
        if order.cache:
            self.recent.add(key, sheet)
        return found, sheet


def prepared_close_graph(
    spec: CloseSpec, job: Job, may_download: bool = False, *, patches_only: bool = False
) -> Path:
    spec = replace(spec, patches_only=patches_only, region=None, tiles=(1, 1))
    return preparing.prepared(spec, spec.patch_network, _build, job, None, may_download)


def _build(spec: CloseSpec, weights: Path, arithmetic: preparing.Arithmetic) -> bytes:
    from handful.core.backbones.close.graph import close_graph

    return preparing.written(lambda kind: close_graph(spec, weights, kind), arithmetic)


def _cropped(image: Image.Image, region: Box) -> Image.Image:
    left, top = int(region.left * image.width), int(region.top * image.height)
    right, bottom = math.ceil(region.right * image.width), math.ceil(region.bottom * image.height)
    return image.crop((left, top, right, bottom))


def _mean_colours(pixels: Pixels, side: int) -> Pixels:
    """[P, 3], for patches of so many pixels, rounded down."""
    strips = pixels.reshape(len(pixels) // side, side, -1).sum(axis=1, dtype=np.uint32)
    return (strips.reshape(-1, side, 3).sum(axis=1) // side**2).astype(np.uint8)


def _as_stored(values: Floats) -> Floats:
    return values.astype(np.float16).astype(np.float32)
