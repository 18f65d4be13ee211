"""Which pictures show one scene: frames of a burst, exposures of one part, re-saved copies.

A picture's *print* is the spectrum of its fine detail, at 48 px in grey. Two prints *match* by
their greatest correlation over small shifts, which is about 0.1 for unrelated photos.
"""

import io
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from handful.core.common.arrays import TINY, Floats, Ints, unit

Print = NDArray[np.complex64]

SIDE = 48
MOST_SHIFT = 8
LOWEST_BAR = 0.24  # fewer than one pair in 100 of unrelated photos matches this well
HIGHEST_BAR = 0.9
BURST_SECONDS = 2.0
TWIN = 0.15  # of the usual distance within the class: a mirrored, turned or cropped copy
NEIGHBOURS = 5  # that each picture is matched with, in each round
ROUNDS = 4
_AT_ONCE = 512


@cache
def _blur(deviation: float) -> Floats:
    weights = np.exp(-0.5 * np.square(np.subtract.outer(*[np.arange(SIDE)] * 2) / deviation))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def print_of(picture: Image.Image | bytes) -> Print:
    """Of a picture, or of its thumbnail's JPEG."""
    image = Image.open(io.BytesIO(picture)) if isinstance(picture, bytes) else picture
    grey = image.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    detail = np.log(np.asarray(grey, np.float32) + 16)  # exposure becomes an offset
    detail -= _blur(2) @ detail @ _blur(2).T
    detail /= np.sqrt(_blur(4) @ np.square(detail) @ _blur(4).T + 1e-5)
    # Lines right across, such as a horizon or a part's grain, are shared by other scenes.
    detail -= detail.mean(axis=0)
    detail -= detail.mean(axis=1, keepdims=True)
    fade = np.sqrt(np.sin(np.pi * (np.arange(SIDE) + 0.5) / SIDE))
    spectrum = np.fft.rfft2(detail * np.outer(fade, fade))
    spectrum /= np.sqrt(np.abs(spectrum) + 1e-3)  # so that no one outline carries the match
    # A blank picture has only rounding to show, and matches nothing.
    return (spectrum / max(np.linalg.norm(np.fft.irfft2(spectrum)), 0.1)).astype(np.complex64)


def matches(first: Sequence[Print], second: Sequence[Print]) -> Floats:
    """How well each print of `first` matches its partner in `second`: 1 for the same picture."""
    shifts = np.arange(-MOST_SHIFT, MOST_SHIFT + 1)
    found = [np.zeros(0, np.float32)]
    for start in range(0, len(first), _AT_ONCE):
        these, those = (np.array(some[start : start + _AT_ONCE]) for some in (first, second))
        correlations = np.fft.irfft2(these * those.conj())
        found.append(correlations[:, shifts][:, :, shifts].max(axis=(1, 2)))
    return np.concatenate(found)


def bar_above(strangers: Floats) -> float:
    """The match that makes one scene, given matches between pictures of different classes.

    Before a fixed camera every picture shares its scenery, so sharing it means nothing.
    """
    if not len(strangers):
        return LOWEST_BAR
    middle, high = np.quantile(strangers, (0.5, 0.9))
    return float(np.clip(2 * high - middle, LOWEST_BAR, HIGHEST_BAR))


def group_scenes(
    print_at: Callable[[int], Print],
    embeddings: Floats,
    bar: float = LOWEST_BAR,
    seconds: Sequence[float | None] = (),
    known: Ints | None = None,
) -> Ints:
    """For N pictures of one class, the first picture of each one's scene.

    Embeddings say which prints are worth matching; by themselves they would join any photos of
    one kind. `seconds` are capture times. `known` numbers earlier scenes, and is 0 for the rest.
    """
    count, print_at = len(embeddings), cache(print_at)
    known = np.zeros(count, np.int64) if known is None else known
    scenes = _Scenes(count)
    firsts: dict[int, int] = {}
    for row in np.flatnonzero(known).tolist():
        scenes.join(row, firsts.setdefault(int(known[row]), row))
    timed = sorted((moment, row) for row, moment in enumerate(seconds) if moment is not None)
    for (earlier, one), (later, other) in pairwise(timed):
        if later - earlier <= BURST_SECONDS:
            scenes.join(one, other)

    directions, tried = unit(embeddings), set[tuple[int, int]]()
    sample = directions[:: count // 256 + 1]
    usual = np.median((1 - sample @ sample.T)[np.triu_indices(len(sample), 1)]) if count > 1 else 0
    asking = np.flatnonzero(known == 0)
    # A long burst fills its own neighbourhood, so each round looks beyond the scenes so far.
    for _ in range(ROUNDS):
        near = _nearest_strangers(directions, asking, scenes.firsts())
        pairs = sorted(near.keys() - tried)
        tried.update(pairs)
        alike = matches([print_at(one) for one, _ in pairs], [print_at(one) for _, one in pairs])
        linked = [
            pair
            for pair, match in zip(pairs, alike.tolist(), strict=True)
            if match > bar or near[pair] < TWIN * usual + TINY
        ]
        for pair in linked:
            scenes.join(*pair)
        asking = np.intersect1d(np.flatnonzero(known == 0), np.array(linked, np.int64))
    return scenes.firsts()


def _nearest_strangers(
    directions: Floats, asking: Ints, scenes: Ints
) -> dict[tuple[int, int], float]:
    """Each asking row with its nearest few outside its scene, and their cosine distance."""
    near = {}
    for start in range(0, len(asking), _AT_ONCE):
        rows = asking[start : start + _AT_ONCE]
        distances = 1 - directions[rows] @ directions.T
        distances[scenes[rows, None] == scenes] = np.inf
        most = min(NEIGHBOURS, len(scenes) - 1)
        closest = np.argpartition(distances, most, axis=1)[:, :most]
        for row, others, line in zip(rows.tolist(), closest.tolist(), distances, strict=True):
            for other in others:
                if np.isfinite(line[other]):
                    near[min(row, other), max(row, other)] = float(line[other])
    return near


class _Scenes:
    """Disjoint sets of rows, each known by its first."""

    def __init__(self, count: int) -> None:
        self._firsts = np.arange(count)

    def join(self, one: int, other: int) -> None:
        first, later = sorted(self._firsts[[one, other]])
        if first != later:
            self._firsts[self._firsts == later] = first

    def firsts(self) -> Ints:
        return self._firsts.copy()
