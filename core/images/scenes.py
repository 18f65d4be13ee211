"""Which pictures show one scene: frames of a burst, exposures of one part, re-saved copies.

A picture's *print* is the spectrum of its fine detail, at 48 px in grey. Two prints *match* by
their greatest correlation over small shifts, which is about 0.1 for unrelated photos.
"""

import io
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress, pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from handful.core.common.arrays import Bools, Floats, Ints, unit

SIDE = 48
MOST_SHIFT = 8
LOWEST_BAR = 0.24  # fewer than one pair in 100 of unrelated photos matches this well
HIGHEST_BAR = 0.9
FEWEST_STRANGERS = 4
BURST_SECONDS = 2.0
# Things of one shape in other colours are other things. Strong colours may differ by more.
MOST_TINT, TINT_SHARE = 0.05, 0.15
TWIN = 0.5  # pictures within this share of the class's usual distance may be mirror images
TURNED_COPY = 0.7  # so high that trying every turn adds no chance matches
TURNED_PAIRS = 50  # the most that a round tries in every turn and warp; one a picture at most
WARPS = tuple(product((-4, 0, 4), (0.92, 1, 1.09)))  # degrees and zooms, as a hand gives
WARP_DISCOUNT = 0.85  # the best of so many tries is higher by chance
NEIGHBOURS = 5  # that each picture is matched with in each round, at least
PAIRS = 2000  # that a round can afford, so that in a small class every pair is matched
ROUNDS = 4
_AT_ONCE = 512


class Print(NamedTuple):
    spectrum: NDArray[np.complex64]
    tint: Floats  # how red and how blue its middle and its whole are, whatever the exposure

    def flips(self) -> list["Print"]:
        """Upside down, mirrored, and both."""
        upended = np.roll(self.spectrum[::-1], 1, axis=0)
        return [Print(one, self.tint) for one in (upended, upended.conj(), self.spectrum.conj())]

    def turns(self) -> list["Print"]:
        """Its flips, and the four ways in which it can lie on its side."""
        sideways = np.fft.rfft2(np.fft.irfft2(self.spectrum).T).astype(np.complex64)
        turned = Print(sideways, self.tint)
        return [*self.flips(), turned, *turned.flips()]

    def warps(self) -> list["Print"]:
        """Slightly tilted, nearer or farther."""
        across, down, shares = _warping()
        warped = (np.fft.irfft2(self.spectrum)[down, across] * shares).sum(axis=0)
        warped /= np.maximum(np.linalg.norm(warped, axis=(1, 2), keepdims=True), 0.1)
        return [Print(one, self.tint) for one in np.fft.rfft2(warped).astype(np.complex64)]


@cache
def _warping() -> tuple[Ints, Ints, Floats]:
    """[4, warps, side, side]: the four pixels that each new one lies between, and their shares."""
    middle, steps = (SIDE - 1) / 2, np.arange(SIDE)
    turns = np.array([np.exp(1j * np.radians(degrees)) / zoom for degrees, zoom in WARPS])
    places = np.multiply.outer(turns, (steps - middle) + 1j * (steps[:, None] - middle))
    x, y = (np.clip(part + middle, 0, SIDE - 1.001) for part in (places.real, places.imag))
    across = x.astype(np.int64) + np.array([0, 1, 0, 1])[:, None, None, None]
    down = y.astype(np.int64) + np.array([0, 0, 1, 1])[:, None, None, None]
    return across, down, ((1 - abs(x - across)) * (1 - abs(y - down))).astype(np.float32)


@cache
def _blur(deviation: float) -> Floats:
    weights = np.exp(-0.5 * np.square(np.subtract.outer(*[np.arange(SIDE)] * 2) / deviation))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def print_of(picture: Image.Image | bytes) -> Print:
    """Of a picture, or of its thumbnail's JPEG."""
    image = Image.open(io.BytesIO(picture)) if isinstance(picture, bytes) else picture
    small = image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    levels = np.log(np.asarray(small, np.float32) + 16)  # exposure becomes an offset
    colours, middle = levels[..., ::2] - levels[..., 1:2], slice(SIDE // 4, -SIDE // 4)
    tint = np.r_[colours.mean(axis=(0, 1)), colours[middle, middle].mean(axis=(0, 1))]
    detail = np.log(np.asarray(small.convert("L"), np.float32) + 16)
    detail -= _blur(2) @ detail @ _blur(2).T
    detail /= np.sqrt(_blur(4) @ np.square(detail) @ _blur(4).T + 1e-5)
    # Lines right across, such as a horizon or a part's grain, are shared by other scenes.
    detail -= detail.mean(axis=0)
    detail -= detail.mean(axis=1, keepdims=True)
    fade = np.sqrt(np.sin(np.pi * (np.arange(SIDE) + 0.5) / SIDE))
    spectrum = np.fft.rfft2(detail * np.outer(fade, fade))
    spectrum /= np.sqrt(np.abs(spectrum) + 1e-3)  # so that no one outline carries the match
    length = float(np.linalg.norm(np.fft.irfft2(spectrum)))
    # A blank picture has only rounding to show, and matches nothing.
    return Print((spectrum / max(length, 0.1)).astype(np.complex64), tint)


def matches(first: Sequence[Print], second: Sequence[Print]) -> Floats:
    """How well each print of `first` matches its partner in `second`: 1 for the same picture."""
    shifts = np.arange(-MOST_SHIFT, MOST_SHIFT + 1)
    found = [np.zeros(0, np.float32)]
    for start in range(0, len(first), _AT_ONCE):
        these, those = (
            Print(*map(np.array, zip(*some[start : start + _AT_ONCE], strict=True)))
            for some in (first, second)
        )
        correlations = np.fft.irfft2(these.spectrum * those.spectrum.conj())
        allowed = MOST_TINT + TINT_SHARE * np.abs(these.tint + those.tint) / 2
        alike = (np.abs(these.tint - those.tint) - allowed).mean(axis=1) <= 0
        found.append(alike * correlations[:, shifts][:, :, shifts].max(axis=(1, 2)))
    return np.concatenate(found)


def are_copies(first: Sequence[Print], second: Sequence[Print], bar: float) -> Bools:
    """Whether each of `second` is its partner turned by quarters or mirrored."""
    return _best_matches(first, [one.turns() for one in second]) > max(bar, TURNED_COPY)


def are_frames(first: Sequence[Print], second: Sequence[Print], bar: float) -> Bools:
    """Whether each of `second` passes the bar with its partner, as it is or slightly warped."""
    warped = _best_matches(first, [one.warps() for one in second])
    return (matches(first, second) > bar) | (WARP_DISCOUNT * warped > bar)


def _best_matches(first: Sequence[Print], variants: Sequence[Sequence[Print]]) -> Floats:
    tries = (matches(first, others) for others in zip(*variants, strict=True))
    return np.max([np.zeros(len(first), np.float32), *tries], axis=0)


def bar_above(strangers: Floats) -> float:
    """The match that makes one scene, given matches between pictures of different classes.

    Before a fixed camera every picture shares its scenery, so sharing it means nothing.
    """
    strangers = strangers[strangers > 0]  # of other colours, which says nothing of the scenery
    if len(strangers) < FEWEST_STRANGERS:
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
        trials = [(pair, print_at(pair[1])) for pair in pairs]
        twins = (pair for pair in pairs if near[pair] < TWIN * usual)
        trials += [(pair, flip) for pair in twins for flip in print_at(pair[1]).flips()]
        alike = matches([print_at(one) for (one, _), _ in trials], [other for _, other in trials])
        linked = [pair for (pair, _), match in zip(trials, alike, strict=True) if match > bar]
        nearest = sorted(set(pairs) - set(linked), key=near.__getitem__)
        del nearest[min(len(asking), TURNED_PAIRS) :]
        ones, others = ([print_at(pair[side]) for pair in nearest] for side in (0, 1))
        linked += compress(nearest, are_copies(ones, others, bar) | are_frames(ones, others, bar))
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
        most = min(max(NEIGHBOURS, PAIRS // len(asking)), len(scenes) - 1)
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
