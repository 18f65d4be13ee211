"""A picture of several things, made from pictures of one."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image, ImageOps

from handful.core.common.arrays import Floats

SIDE = 448
MOST_ACROSS, MOST_PIECES = 6, 18


def collage(images: Sequence[Image.Image], seed: int) -> tuple[Image.Image, Floats]:
    """The `images` in turn, in rows on a ground of faint blotches, and the box of each."""
    random = np.random.default_rng(seed)
    blotches = random.uniform(0, 255) + random.normal(0, 25, 3) + random.normal(0, 12, (5, 5, 3))
    ground = Image.fromarray(blotches.clip(0, 255).astype(np.uint8)).resize((SIDE, SIDE))
    boxes = _layout([one.width / one.height for one in images], random)
    for at, box in enumerate((boxes * SIDE).round().astype(int).tolist()):
        image, size = images[at % len(images)], (box[2] - box[0], box[3] - box[1])
        part = (random.uniform(0, 0.08, 4) * (1, 1, -1, -1) + (0, 0, 1, 1)) * np.tile(image.size, 2)
        piece = image.resize(size, box=tuple(part))
        ground.paste(ImageOps.mirror(piece) if random.random() < 0.5 else piece, box[:2])
    return ground, boxes


def _layout(aspects: Sequence[float], random: np.random.Generator) -> Floats:
    """Things keep about their shapes. In half the layouts they touch, as on a shelf."""
    gap, boxes = random.choice([0, 0, 0.1, 0.3]), list[Floats]()
    for top, bottom in _cuts(random.uniform(1, 1.6, random.choice([1, 2, 2, 2, 3, 3]))):
        widths = np.resize(np.roll(aspects, -len(boxes)), MOST_ACROSS) * (bottom - top)
        widths = widths.clip(0.05, 0.7) * random.uniform(0.8, 1.25, MOST_ACROSS)
        across = max(np.abs(np.cumsum(widths) - 1).argmin() + 1, 2)
        for left, right in _cuts(widths[:across]):
            margins = gap / 2 * random.uniform(0.3, 1, 4) * np.tile([right - left, bottom - top], 2)
            boxes.append((left, top, right, bottom) + margins * (1, 1, -1, -1))
    return np.array(boxes, np.float32)


def _cuts(lengths: Floats) -> list[tuple[float, float]]:
    return list(pairwise((np.r_[0, np.cumsum(lengths)] / lengths.sum()).tolist()))
