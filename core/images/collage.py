"""A picture of several things, made from one picture of one."""

from itertools import pairwise

import numpy as np
from PIL import Image, ImageOps

from handful.core.common.arrays import Floats

SIDE = 448


def layout(seed: int) -> Floats:
    """[N, 4]: boxes in rows, some of them touching, some apart, and some left out."""
    random, boxes = np.random.default_rng(seed), []
    across, gap = random.integers(2, 4), random.choice([0, 0, 0.1, 0.2])
    rows = _cuts(random, random.integers(2, 4))
    for top, bottom in rows:
        for left, right in _cuts(random, across):
            margins = gap * random.uniform(0.3, 1, 4) * np.tile([right - left, bottom - top], 2)
            boxes.append((left, top, right, bottom) + margins * (1, 1, -1, -1))
    kept = len(boxes) - random.integers(len(boxes) // 2) * (gap > 0)
    return random.permutation(np.array(boxes, np.float32))[:kept]


def collage(images: "list[Image.Image]", seed: int) -> Image.Image:
    """The `images` in turn, in the boxes of that `layout`, on a ground of faint blotches."""
    random = np.random.default_rng(seed + 1)
    blotches = random.uniform(0, 255) + random.normal(0, 25, 3) + random.normal(0, 12, (5, 5, 3))
    ground = Image.fromarray(blotches.clip(0, 255).astype(np.uint8)).resize((SIDE, SIDE))
    for at, box in enumerate((layout(seed) * SIDE).round().astype(int).tolist()):
        image, size = images[at % len(images)], (box[2] - box[0], box[3] - box[1])
        part = (random.uniform(0, 0.08, 4) * (1, 1, -1, -1) + (0, 0, 1, 1)) * np.tile(image.size, 2)
        piece = image.resize(size, box=tuple(part))
        ground.paste(ImageOps.mirror(piece) if random.random() < 0.5 else piece, box[:2])
    return ground


def _cuts(random: np.random.Generator, count: int) -> list[tuple[float, float]]:
    edges = np.r_[0, np.cumsum(random.uniform(1, 1.6, count))]
    return list(pairwise((edges / edges[-1]).tolist()))
