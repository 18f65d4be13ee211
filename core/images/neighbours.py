"""Finding the frames that a frame is compared with: its burst, and its view at other times."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from PIL import Image

from handful.core.common.boxes import Box
from handful.core.common.sightings import Sighting
from handful.core.images import clips, motion
from handful.core.images.capture import capture_time
from handful.core.images.decoding import decode
from handful.core.images.formats import CLIP, format_of
from handful.core.images.motion import Sketch
from handful.core.images.sources import Source, UnreadableImage, source_at

NEAR = 5  # files on either side
# Beyond those, every so many files within a reach, so that neighbours read the same ones.
FAR = ((4, 20), (16, 64), (128, 256))
LONGEST_PAUSE = 10.0  # seconds, within a burst
OCCASION = 1800.0  # seconds from one to the next
UNTIMED_OCCASION = 12  # files
MOST_OCCASIONS = 14
CLIP_FRAMES, CLIP_CROPS = 8, 3
REMEMBERED = 96


class _Frame(NamedTuple):
    sketch: Sketch
    taken: datetime | None
    rest: tuple[Sketch, ...]  # of a clip


class Neighbours:
    """Of files in the order in which they were listed. Several threads may use one at once.

    Parts on a fixture share a view too. So a trap's frame must also have a printed strip, or a
    capture time if that is allowed to do `by_clock`.
    """

    def __init__(self, paths: Iterable[str], *, by_clock: bool = True) -> None:
        self._paths, self._by_clock = paths, by_clock
        self._frame = lru_cache(REMEMBERED)(_frame_of)

    def sighted(self, source: Source) -> Source:
        """With its sighting, unless it has one, or no other frame shows the same view."""
        if source.sighting or source.path not in self._places:
            return source
        return replace(source, sighting=self._sighting(*self._places[source.path]))

    @cached_property
    def _places(self) -> dict[str, tuple[list[str], int]]:
        folders, places = defaultdict[str, list[str]](list), {}
        for path in self._paths:
            folder = folders[os.path.dirname(path)]  # noqa: PTH120
            places[path] = folder, len(folder)
            folder.append(path)
        return places

    def _sighting(self, folder: list[str], place: int) -> Sighting | None:
        if (frame := self._frame(folder[place])) is None:
            return None
        if not (any(frame.sketch.strips) or (self._by_clock and (frame.taken or frame.rest))):
            return None

        def same_view(places: Iterable[int]) -> Iterator[tuple[int, _Frame]]:
            for at in sorted({*places} - {place}, key=lambda at: (abs(at - place), at)):
                other = self._frame(folder[at]) if 0 <= at < len(folder) else None
                if other and frame.sketch.shares_view(other.sketch):
                    yield at, other

        near = range(place - NEAR, place + NEAR + 1)
        still = [one for one in frame.rest if frame.sketch.shares_view(one)]
        if not (others := [*same_view(near)]) and not still:
            return None
        far = (range((place - reach) // step * step, place + reach, step) for step, reach in FAR)
        others += same_view(at for some in far for at in some if at not in near)

        burst, between, occasions = still, list[Sketch](), list[tuple[int, _Frame]]()
        for at, other in others:
            pause = _pause(frame, other)
            if at in near if pause is None else pause <= LONGEST_PAUSE:
                burst.append(other.sketch)
            elif not all(_apart(at, other, *one) for one in [(place, frame), *occasions]):
                between.append(other.sketch)
            elif len(occasions) < MOST_OCCASIONS:
                occasions.append((at, other))
        if len(occasions) < motion.FEWEST_OCCASIONS:
            burst += between[: 2 * NEAR]
        return motion.sighting(frame.sketch, burst, [one.sketch for _, one in occasions])


def crops_of_clip(content: bytes) -> list[Image.Image]:
    """What moved, in the few frames that show it best. Of any other file, nothing."""
    frames = _clip_frames(content)
    sketches, seen = [*map(Sketch.of, frames)], list[tuple[float, Image.Image, Box]]()
    for frame, sketch in zip(frames, sketches, strict=True):
        rest = [one for one in sketches if one is not sketch and sketch.shares_view(one)]
        if rest and (found := motion.sighting(sketch, rest, ())).box:
            seen.append((found.strength, frame, found.box))
    seen.sort(key=lambda one: -one[0])
    return [motion.cropped(frame, box) for _, frame, box in seen[:CLIP_CROPS]]


def _clip_frames(content: bytes) -> list[Image.Image]:
    return clips.spread_frames(content, CLIP_FRAMES) if format_of(content) == CLIP else []


def _frame_of(path: str) -> _Frame | None:
    try:
        content = source_at(path).read()
        sketch = Sketch.of(decode(content, motion.HEIGHT))
        # The frame that stands for a clip may be among these, and would hide what it shows.
        rest = map(Sketch.of, _clip_frames(content))
        others = tuple(one for one in rest if abs(one.detail - sketch.detail).max() > 0.05)
    except UnreadableImage:
        return None
    return _Frame(sketch, capture_time(content), others)


def _pause(one: _Frame, other: _Frame) -> float | None:
    return abs((one.taken - other.taken).total_seconds()) if one.taken and other.taken else None


def _apart(at: int, one: _Frame, place: int, other: _Frame) -> bool:
    pause = _pause(one, other)
    return abs(at - place) >= UNTIMED_OCCASION if pause is None else pause >= OCCASION
