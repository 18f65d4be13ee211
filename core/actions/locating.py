"""Where in one picture the thing is: a map of its patches, and a box to propose as a mark."""

import math
from collections.abc import Sequence

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.backbone import CloseBackbone
from handful.core.backbones.close.spec import CloseSpec, can_look_closely
from handful.core.backbones.embedding_cache import cache_file
from handful.core.backbones.reading import Order
from handful.core.common.arrays import Floats
from handful.core.common.boxes import Box
from handful.core.common.sheets import Sheet
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.images.sources import ImageLike, UnreadableImage
from handful.core.jobs import Job
from handful.core.learning.close.lens import Lens
from handful.core.learning.close.maps import box_around_peak

SEEN_BEFORE = 0.1  # the distance that a taught picture, or a copy of it, stays under
HEAT_FROM = 0.6  # of a typical good part's worst spot


def patch_map(store: Contents, image: ImageLike, job: Job) -> Floats | None:
    """[rows, columns], from 0 to 1: the map that the answer's box was drawn from."""
    if not ((head := store.head()) and (close := head.close)):
        return None
    sheet = _sheet(store.backbone(job), image, job, patches_only=close.lens.patches_only)
    rarity = close.lens.rarity(sheet)
    verdicts = head.judge(close.lens.glimpse(sheet, rarity)[None], store.strictness)
    _, subject, odd = close.lens.maps(sheet, rarity)
    if limits := head.scorer.limits:
        above, least = rarity.odd - HEAT_FROM, math.exp(limits.fail) - HEAT_FROM
    else:
        values = odd if close.differs(verdicts.best, verdicts.known)[0] else subject
        above, least = values - values.mean(), 1e-6
    heat = above.clip(0) / np.float32(max(above.max(), least))
    return _over_picture(heat.reshape(sheet.grid), close.frame)


def _over_picture(heat: Floats, frame: Sequence[float]) -> Floats:
    """A region's map, amid as many dark cells as the rest of the picture would have."""
    (left, top, right, bottom), (rows, columns) = frame, heat.shape
    down, across = rows / (bottom - top), columns / (right - left)
    margins = [[top * down, (1 - bottom) * down], [left * across, (1 - right) * across]]
    return np.pad(heat, np.rint(margins).astype(np.int64))


def proposed_box(store: Contents, image: ImageLike, job: Job) -> Box | None:
    """A project that looks at whole pictures proposes what the network attends to."""
    if not can_look_closely(store.spec):
        return None
    if isinstance(store.spec, CloseSpec):
        backbone = store.backbone(job)
    else:
        backbone = store.networks.for_marks(store.spec, job)
    head = store.head()
    lens = head.close.lens if head and head.close else Lens()
    sheet = _sheet(backbone, image, job, patches_only=lens.patches_only)
    if (
        head
        and head.scorer.patches
        and len(head.scorer.patches.banks) == 1
        and not len(lens.probes)
    ):
        # Nothing differs in one of the only class's own pictures.
        farthest = head.scorer.patches.banks[0].distances(sheet.vectors()).max()
        if farthest < SEEN_BEFORE * sheet.recipe.reach:
            lens, sheet = Lens(), _sheet(backbone, image, job)
    box = box_around_peak(lens.maps(sheet, lens.rarity(sheet))[1], sheet.grid)
    return Box(*head.close.in_picture(np.array(box)).tolist()) if head and head.close else box


def _sheet(backbone: Backbone, image: ImageLike, job: Job, *, patches_only: bool = False) -> Sheet:
    if len(sources := find_images([image], job)) != 1:
        raise HandfulError(f"{image} is not a single image. Choose one.")
    assert isinstance(backbone, CloseBackbone)
    order = Order(backbone.spec.side, cache=cache_file())
    found, sheet = backbone.look(sources[0], order, patches_only=patches_only)
    if sheet is None:
        raise UnreadableImage(f"{sources[0].path}: {found.error}")
    return sheet
