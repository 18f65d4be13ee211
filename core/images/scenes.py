"""Which pictures show one scene: frames of a burst, exposures of one part, re-saved copies."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress, pairwise

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, unit
from handful.core.images.prints import Print, flipped, matches, turned, warped

LOWEST_BAR = 0.24  # fewer than one pair in 100 of unrelated photos matches this well
HIGHEST_BAR = 0.9
FEWEST_STRANGERS = 4
BURST_SECONDS = 2.0
TWIN = 0.5  # pictures within this share of the class's usual distance may be mirror images
TURNED_COPY = 0.7  # so high that trying every turn adds no chance matches
TURNED_PAIRS = 50  # the most that a round tries in every turn and warp; one a picture at most
WARP_DISCOUNT = 0.85  # the best of so many tries is higher by chance
NEIGHBOURS = 5  # that each picture is matched with in each round, at least
PAIRS = 2000  # that a round can afford, so that in a small class every pair is matched
ROUNDS = 4
_AT_ONCE = 512


def are_copies(first: Sequence[Print], second: Sequence[Print], bar: float) -> Bools:
    """Whether each of `second` is its partner turned by quarters or mirrored."""
    return matches(first, second, turned) > max(bar, TURNED_COPY)


def are_frames(first: Sequence[Print], second: Sequence[Print], bar: float) -> Bools:
    """Whether each of `second` passes the bar with its partner, as it is or slightly warped."""
    frames = matches(first, second) > bar
    doubted = np.flatnonzero(~frames).tolist()
    ones, others = ([some[at] for at in doubted] for some in (first, second))
    frames[doubted] = WARP_DISCOUNT * matches(ones, others, warped) > bar
    return frames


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

    def sides(pairs: Sequence[tuple[int, int]]) -> tuple[list[Print], list[Print]]:
        return [print_at(one) for one, _ in pairs], [print_at(other) for _, other in pairs]

    directions, tried = unit(embeddings), set[tuple[int, int]]()
    sample = directions[:: count // 256 + 1]
    usual = np.median((1 - sample @ sample.T)[np.triu_indices(len(sample), 1)]) if count > 1 else 0
    asking = np.flatnonzero(known == 0)
    # A long burst fills its own neighbourhood, so each round looks beyond the scenes so far.
    for _ in range(ROUNDS):
        if not len(asking):
            break
        near = _nearest_strangers(directions, asking, scenes.firsts())
        pairs = sorted(near.keys() - tried)
        tried.update(pairs)
        twins = [pair for pair in pairs if near[pair] < TWIN * usual]
        linked = [*compress(pairs, matches(*sides(pairs)) > bar)]
        linked += compress(twins, matches(*sides(twins), flipped) > bar)
        nearest = sorted(set(pairs) - set(linked), key=near.__getitem__)
        del nearest[min(len(asking), TURNED_PAIRS) :]
        ones, others = sides(nearest)
        linked += compress(nearest, are_copies(ones, others, bar) | are_frames(ones, others, bar))
        for pair in linked:
            scenes.join(*pair)
        asking = np.intersect1d(np.flatnonzero(known == 0), np.array(linked, np.int64))
    return scenes.firsts()


def _nearest_strangers(
    directions: Floats, asking: Ints, scenes: Ints
) -> dict[tuple[int, int], float]:
    """Each asking row with its nearest few outside its scene, and their cosine distance."""
    near: dict[tuple[int, int], float] = {}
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

    def __init__(self, count: int) -> None:
        self._firsts = np.arange(count)

    def join(self, one: int, other: int) -> None:
        first, later = sorted(self._firsts[[one, other]])
        if first != later:
            self._firsts[self._firsts == later] = first

    def firsts(self) -> Ints:
        return self._firsts.copy()
