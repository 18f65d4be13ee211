"""Where in one picture the thing is: a map of its patches, and a box to propose as a mark."""

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.looks import through, unpacked_sheet
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.spec import CloseSpec, can_look_closely
from handful.core.backbones.embedding import embed_sources
from handful.core.common.arrays import Floats
from handful.core.common.boxes import Box
from handful.core.common.sheets import Sheet
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.images.sources import ImageLike, UnreadableImage
from handful.core.jobs import Job
from handful.core.learning.close.head import CloseHead
from handful.core.learning.close.lens import Lens
from handful.core.learning.close.maps import box_around_peak

SEEN_BEFORE = 0.1  # the rarity that a taught picture, or a copy of it, stays under


def patch_map(store: Contents, image: ImageLike, job: Job) -> Floats | None:
    """[rows, columns], from 0 to 1: the map that the answer's box was drawn from."""
    if not isinstance(head := store.head(), CloseHead):
        return None
    sheet = _sheet(store.backbone(job), image, job)
    rarity = head.lens.rarity(sheet)
    verdicts = head.judge(head.lens.glimpse(sheet, rarity)[None], store.strictness)
    _, subject, odd = head.lens.maps(sheet, rarity)
    values = odd if head.differs(verdicts)[0] else subject
    above = (values - values.mean()).clip(0)
    return (above / max(above.max(), np.float32(1e-6))).reshape(sheet.grid)


def proposed_box(store: Contents, image: ImageLike, job: Job) -> Box | None:
    """A project that looks at whole pictures proposes what the network attends to."""
    if not can_look_closely(store.spec):
        return None
    if isinstance(store.spec, CloseSpec):
        backbone = store.backbone(job)
    else:
        backbone = through(store.networks.for_marks(store.spec, job))
    sheet, head = _sheet(backbone, image, job), store.head()
    lens = head.lens if isinstance(head, CloseHead) else Lens()
    rarity = lens.rarity(sheet)
    if rarity.rare.max() < SEEN_BEFORE and not len(lens.probes):
        lens = Lens()
    return box_around_peak(lens.maps(sheet, rarity)[1], sheet.grid)


def _sheet(backbone: Backbone, image: ImageLike, job: Job) -> Sheet:
    if len(sources := find_images([image], job)) != 1:
        raise HandfulError(f"{image} is not a single image. Choose one.")
    ((read,),) = embed_sources(backbone, sources, job, pictures=True)
    if read.error is not None:
        raise UnreadableImage(f"{read.source.path}: {read.error}")
    assert isinstance(backbone.spec, CloseSpec)
    return unpacked_sheet(backbone.spec, read.sheet)
