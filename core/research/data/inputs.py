"""A data set's images as one array, of pixels or of embeddings, with a row for each."""

from collections.abc import Sequence

import numpy as np

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.embedding import embed_sources
from handful.core.backbones.reading import Order, Reader
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.results import Skipped
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job

MOST_PIXEL_BYTES = 8 * 10**9

Unreadable = dict[int, Skipped]  # by row; such a row holds zeros


def read_pixels(sources: Sequence[Source], side: int, job: Job) -> tuple[Pixels, Unreadable]:
    """The pixels exactly as a project would hand them to the backbone."""
    if len(sources) * side * side * 3 > MOST_PIXEL_BYTES:
        raise HandfulError(
            f"{len(sources):,} images of {side} pixels a side take over "
            f"{MOST_PIXEL_BYTES // 10**9} GB of memory. Choose a smaller side or fewer images."
        )
    pixels = np.zeros((len(sources), side, side, 3), np.uint8)
    unreadable = {}
    reader = Reader(Order(side))
    for row, source in enumerate(sources):
        job.step("Reading images", row, len(sources))
        (found,), read = reader.read([source])
        if found.error is None:
            pixels[row] = read[0]
        else:
            unreadable[row] = Skipped(source.path, found.error)
    return pixels, unreadable


def read_embeddings(
    backbone: Backbone, sources: Sequence[Source], job: Job
) -> tuple[Floats, Unreadable]:
    return read_with_digests(backbone, sources, job)[:2]


def read_with_digests(
    backbone: Backbone, sources: Sequence[Source], job: Job
) -> tuple[Floats, Unreadable, list[bytes]]:
    embeddings = np.zeros((len(sources), backbone.spec.width), np.float32)
    unreadable, digests = {}, []
    batches = embed_sources(backbone, sources, job)
    for row, image in enumerate(image for batch in batches for image in batch):
        digests.append(image.digest or b"")
        if image.embedding is None:
            unreadable[row] = Skipped(image.source.path, image.error or "")
        else:
            embeddings[row] = image.embedding
    return embeddings, unreadable, digests
