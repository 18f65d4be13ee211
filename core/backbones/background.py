"""Pictures of nothing. How near they come to a class shows how near any unrelated picture does."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.embedding import embed_sources
from handful.core.backbones.objects.backbone import ObjectsBackbone
from handful.core.common.arrays import Floats
from handful.core.images.sources import source_of
from handful.core.jobs import UNWATCHED, Job

PICTURES = 12
_SIDE = 128


def _heap(seed: int) -> Image.Image:
    """Overlapping shapes of every size: the statistics of a photo, with no subject."""
    rng = np.random.default_rng(seed)
    palette = rng.integers(0, 256, (5, 3)) * 0.6 + rng.integers(0, 100, (5, 1))
    image = Image.new("RGB", (_SIDE, _SIDE), tuple(palette[0].astype(int)))
    draw = ImageDraw.Draw(image)
    for size in np.geomspace(_SIDE / 2, 2 + seed % 3 * 6, 10 * 3 ** (seed % 4)):
        colour = palette[rng.integers(5)] + rng.normal(0, 15, 3)
        corners = rng.uniform(0, _SIDE, 2) + rng.normal(0, size, (rng.integers(3, 6), 2))
        draw.polygon(corners.ravel().tolist(), tuple(colour.clip(0, 255).astype(int)))
    return image.filter(ImageFilter.GaussianBlur(0.5 + seed % 2 * 2))


def background_of(backbone: Backbone, job: Job = UNWATCHED) -> Floats:
    if isinstance(backbone, ObjectsBackbone):  # each as a box, crop and all
        return backbone.embed(np.stack([np.asarray(_heap(seed)) for seed in range(PICTURES)]))
    sources = [source_of(_heap(seed)) for seed in range(PICTURES)]
    batches = embed_sources(backbone, sources, Job(cancel=job.cancel))
    return np.stack(
        [item.embedding for batch in batches for item in batch if item.embedding is not None]
    )
