"""What has entered the view of a camera that stands still.

A frame is compared with others of the same view, in the detail of its log brightness, which
exposure and soft shadows leave alone. A pixel counts as scenery if some of those show it too, so
the places that leaves sway through are scenery, and the place that an animal has left is no ghost.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image

from handful.core.common.arrays import TINY, Bools, Floats
from handful.core.common.boxes import Box
from handful.core.common.sightings import Sighting

WIDTH, HEIGHT = 160, 120  # frames are compared at this size, and their differences kept at half
SAME_VIEW = 0.35  # the correlation of fine detail; other views stay under 0.25
DARK = 24  # grey levels that are added before the logarithm, or noise would fill the night
DETAIL, SPREAD = 3.0, 2.0  # deviations of the blurs that part detail from light, and join changes
BODY = 4.0  # the same against other occasions, where small things come and go: seeds, drops, sun
BUSY = 0.05  # so much texture halves what a difference counts for
GLARE = 200  # grey level of a spot of sunlight
# The least change that is an animal: within a burst, and against other occasions.
MOVED, ENTERED = 0.015, 0.03
FAINTEST = 0.5  # of those, that is worth a crop in a frame that is kept anyway
FEWEST_OCCASIONS = 3
OUTLINE = 0.25  # of the way from the usual change to the greatest
COMPANION = 0.5  # of the largest animal's change, that makes another one
APART = 7  # pixels between two animals
DEEPEST_STRIP = 15  # rows
FEWEST_STROKES = 8  # in a row of print
MARGIN, LEAST_CROP = 1.4, 0.2  # a crop against its box, and against the picture's shorter side


@dataclass(frozen=True, eq=False)
class Sketch:
    """All that is kept of a frame to compare it."""

    detail: Floats  # [HEIGHT, WIDTH]
    view: Floats  # a unit vector
    texture: Floats  # at half size, like the next
    glare: Bools
    strips: tuple[int, int]  # the rows of print at the top and the bottom

    @classmethod
    def of(cls, image: Image.Image) -> "Sketch":
        small = image.convert("L").resize((WIDTH, HEIGHT), Image.Resampling.BOX)
        grey = np.asarray(small, np.float32)
        top, bottom = _strip(grey), _strip(grey[::-1])
        grey = np.pad(grey[top : HEIGHT - bottom], ((top, bottom), (0, 0)), "edge")
        levels = np.log(grey + DARK)
        detail = levels - _blurred(levels, DETAIL)
        fine = _halved(levels - (smooth := _blurred(levels, 1.5)))
        # Whatever the strips, since a camera's logo is in all its views.
        view = (fine / np.sqrt(_blurred(fine**2, 3) + 1e-5))[3:-4].ravel()
        texture = _blurred(_halved(np.abs(levels - smooth)), 2)
        glare = _blurred(_halved((grey > GLARE).astype(np.float32)), 2.5) > 0.004
        return cls(detail, view / (np.linalg.norm(view) + TINY), texture, glare, (top, bottom))

    def shares_view(self, other: "Sketch") -> bool:
        return bool(self.view @ other.view > SAME_VIEW)


def sighting(frame: Sketch, burst: Sequence[Sketch], occasions: Sequence[Sketch]) -> Sighting:
    """`burst` has the frames just before and after, and `occasions` one each from other times.

    Only those can show that a frame is empty: an animal may keep still for a whole burst.
    """
    others = [*burst, *occasions]
    differences = _halved(np.abs(np.stack([one.detail for one in others]) - frame.detail))
    weights = 1 / (1 + np.mean([one.texture for one in others], axis=0) / BUSY)
    top, bottom = np.max([one.strips for one in (frame, *others)], axis=0)
    weights[: -(-top // 2)] = weights[(HEIGHT - bottom) // 2 :] = 0

    def change(difference: Floats, deviation: float) -> Floats:
        spread = _blurred(difference * weights, deviation)
        return spread - np.median(spread)

    found = change(differences.min(axis=0), SPREAD)
    strength = float(found.max()) / MOVED
    if sure := len(occasions) >= FEWEST_OCCASIONS:
        # One that rests, or comes back to the same spot, is in some of the occasions too.
        lasting = np.sort(differences[len(burst) :], axis=0)[max(1, len(occasions) // 5)]
        unlit = change(np.where(frame.glare.mean() < 0.1 and frame.glare, 0, lasting), BODY)
        strength = max(strength * bool(burst), standing := float(unlit.max()) / ENTERED)
        found = unlit + found if standing >= 1 else found
    if strength < (1 if sure else FAINTEST):
        return Sighting(None, strength, 0 if sure else 1)
    box, animals = _largest(found)
    return Sighting(box, strength, animals if len(others) > 1 else 1)


def cropped(image: Image.Image, box: Box, margin: float = MARGIN) -> Image.Image:
    """A square around the box, as far as the picture allows."""
    size, (start, end) = np.array(image.size), np.reshape(box, (2, 2)) * image.size
    sides = np.minimum(max(margin * (end - start).max(), LEAST_CROP * size.min(), 1), size)
    corner = np.clip((start + end - sides) / 2, 0, size - sides)
    left, top, right, bottom = np.rint(np.r_[corner, corner + sides]).astype(int).tolist()
    return image.crop((left, top, right, bottom))


def _largest(change: Floats) -> tuple[Box, int]:
    """The box of the greatest change, and how many like it there are."""
    from scipy import ndimage

    blobs, _ = ndimage.label(change >= OUTLINE * change.max())
    masses = np.bincount(blobs.ravel(), np.square(change).ravel())[1:]
    rows, columns = ndimage.find_objects(blobs)[masses.argmax()]
    height, width = change.shape
    box = Box(columns.start / width, rows.start / height, columns.stop / width, rows.stop / height)
    # A head and a rump may stand out with a plain flank between them.
    bodies, _ = ndimage.label(ndimage.maximum_filter(blobs > 0, APART))
    masses = np.bincount(bodies.ravel(), np.square(change * (blobs > 0)).ravel())
    return box, int((masses >= COMPANION * masses.max()).sum())


def _strip(grey: Floats) -> int:
    """How many of the first rows are the camera's print: strokes on plain black or white."""
    rows = grey[:DEEPEST_STRIP]
    for ink in (rows, 255 - rows):
        plain = np.logical_and.accumulate((ink < 12).mean(axis=1) > 0.35)
        strokes = np.count_nonzero(np.diff(ink > 64, axis=1), axis=1)
        if len(printed := np.flatnonzero(plain & (strokes >= FEWEST_STROKES))):
            return int(printed[-1]) + 2
    return 0


def _halved(values: Floats) -> Floats:
    rows = values[..., ::2, :] + values[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]) * np.float32(0.25)


def _blurred(values: Floats, deviation: float) -> Floats:
    rows, columns = values.shape
    return _gaussian(rows, deviation) @ values @ _gaussian(columns, deviation).T


@cache
def _gaussian(size: int, deviation: float) -> Floats:
    distances = np.subtract.outer(np.arange(size), np.arange(size)) / deviation
    weights = np.exp(-0.5 * distances**2) * (np.abs(distances) < 4)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
