"""Which pictures show one scene: frames of a burst, exposures of one part, re-saved copies.

A few pictures of a class that match each other, and not the rest, are one scene. Where many match,
or most of the class, they share a ground or a fixture, and only copies among them are one.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress, pairwise

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, unit
from handful.core.images.prints import Print, flipped, matches, mismatch, turned, warped

LEAST_MATCH = 0.24  # fewer than one pair in 100 of unrelated photos matches this well
COPY_MISMATCH = 0.25  # two parts off one line differ by more somewhere
MOST_FRAMES, MOST_SHARE = 12, 0.7  # of a class's pictures, that may be one scene by a match alone
BURST_SECONDS = 2.0
TWIN = 0.5  # pictures within this share of the class's usual distance may be mirror images
TURNED_COPY = 0.7  # so high that trying every turn adds no chance matches
TURNED_PAIRS = 50  # the most that a round tries in every turn and warp; two a picture at most
WARP_DISCOUNT = 0.85  # the best of so many tries is higher by chance
NEIGHBOURS = 5  # that each picture is matched with in each round, at least
PAIRS = 2000  # that a round can afford, so that in a small class every pair is matched
ROUNDS = 4
_AT_ONCE = 512

Pair = tuple[int, int]


def are_copies(one: Print, other: Print) -> bool:
    return mismatch(one, other) < COPY_MISMATCH


def group_scenes(
    print_at: Callable[[int], Print],
    embeddings: Floats,
    seconds: Sequence[float | None] = (),
    known: Ints | None = None,
) -> Ints:
    """For N pictures of one class, the first picture of each one's scene.

    Embeddings say which prints are worth matching; by themselves they would join any photos of
    one kind. `seconds` are capture times. `known` numbers earlier scenes, and is 0 for the rest.
    """
    count, print_at = len(embeddings), cache(print_at)
    known = np.zeros(count, np.int64) if known is None else known
    scenes = _Scenes(np.arange(count))
    firsts: dict[int, int] = {}
    for row in np.flatnonzero(known).tolist():
        scenes.join(row, firsts.setdefault(int(known[row]), row))
    timed = sorted((moment, row) for row, moment in enumerate(seconds) if moment is not None)
    for (earlier, one), (later, other) in pairwise(timed):
        if later - earlier <= BURST_SECONDS:
            scenes.join(one, other)

    alike = _Scenes(scenes.firsts())
    links = _link(alike, print_at, unit(embeddings), np.flatnonzero(known == 0))
    groups, distinct = alike.firsts(), np.unique(scenes.firsts())
    sizes = np.bincount(groups[distinct], minlength=count)[groups]
    grounded = (sizes > MOST_FRAMES) | (sizes > MOST_SHARE * len(distinct))
    misses = np.zeros(count, np.int64)
    for one, other in links:
        if scenes.are_one(one, other) or misses[[one, other]].min() >= NEIGHBOURS:
            continue
        if not grounded[one] or are_copies(print_at(one), print_at(other)):
            scenes.join(one, other)
        else:
            misses[[one, other]] += 1
    return scenes.firsts()


def _link(
    alike: "_Scenes", print_at: Callable[[int], Print], directions: Floats, new: Ints
) -> list[Pair]:
    """Join the `new` pictures to those that they match. Returns those pairs, the nearest first."""

    def sides(pairs: Sequence[Pair]) -> tuple[list[Print], list[Print]]:
        return [print_at(one) for one, _ in pairs], [print_at(other) for _, other in pairs]

    sample, distances, links = directions[:: len(directions) // 256 + 1], dict[Pair, float](), []
    apart = (1 - sample @ sample.T)[np.triu_indices(len(sample), 1)]
    usual, asking = np.median(apart) if len(apart) else 0, new
    # A long burst fills its own neighbourhood, so each round looks beyond the scenes so far.
    for _ in range(ROUNDS):
        if not len(asking):
            break
        near = _nearest_strangers(directions, asking, alike.firsts())
        pairs = sorted(near.keys() - distances.keys())
        distances |= near
        twins = [pair for pair in pairs if near[pair] < TWIN * usual]
        linked = [*compress(pairs, matches(*sides(pairs)) > LEAST_MATCH)]
        linked += compress(twins, matches(*sides(twins), flipped) > LEAST_MATCH)
        nearest = sorted(set(pairs) - set(linked), key=near.__getitem__)
        del nearest[min(2 * len(asking), TURNED_PAIRS) :]
        linked += compress(nearest, _match_when_moved(*sides(nearest)))
        for pair in linked:
            alike.join(*pair)
        links += linked
        asking = np.intersect1d(new, np.array(linked, np.int64))
    return sorted(links, key=distances.__getitem__)


def _match_when_moved(first: Sequence[Print], second: Sequence[Print]) -> Bools:
    is_turned = matches(first, second, turned) > TURNED_COPY
    return is_turned | (WARP_DISCOUNT * matches(first, second, warped) > LEAST_MATCH)


def _nearest_strangers(directions: Floats, asking: Ints, scenes: Ints) -> dict[Pair, float]:
    """Each asking row with its nearest few outside its scene, and their cosine distance."""
    near: dict[Pair, float] = {}
    for start in range(0, len(asking), _AT_ONCE):
        rows = asking[start : start + _AT_ONCE]
        distances = 1 - directions[rows] @ directions.T
        distances[scenes[rows, None] == scenes] = np.inf
        most = min(max(NEIGHBOURS, PAIRS // len(asking)), len(scenes) - 1)
        closest = np.argpartition(distances, most, axis=1)[:, :most]
        apart = np.take_along_axis(distances, closest, axis=1)
        found = np.isfinite(apart)
        ends = (end(rows[:, None], closest)[found].tolist() for end in (np.minimum, np.maximum))
        near.update(zip(zip(*ends, strict=True), apart[found].tolist(), strict=True))
    return near


class _Scenes:
    """Disjoint sets of rows, each known by its first."""

    def __init__(self, firsts: Ints) -> None:
        self._firsts = firsts

    def are_one(self, one: int, other: int) -> bool:
        return bool(self._firsts[one] == self._firsts[other])

    def join(self, one: int, other: int) -> None:
        first, later = sorted(self._firsts[[one, other]])
        if first != later:
            self._firsts[self._firsts == later] = first

    def firsts(self) -> Ints:
        return self._firsts.copy()
