"""Images as they come onto the list: where from, and whether they are old ones that have moved."""

import functools
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from handful.core.common.names import printable
from handful.core.common.paths import ordinary
from handful.core.images.sources import (
    ImageLike,
    Source,
    UnreadableImage,
    digest,
    file_at,
    source_at,
)
from handful.core.jobs import Job
from handful.core.review.matching import file_name
from handful.core.storage.review_table import Arrival, Entry

_STEP = 256


def arrivals_of(
    sources: Iterable[Source], given: Iterable[ImageLike], job: Job
) -> Iterator[Arrival]:
    """An image's root is the outermost of the `given` folders that holds it, or else its own.

    A file that several of them lead to, through links, comes once.
    """
    roots = {
        printable(os.path.abspath(os.path.expanduser(item)))  # noqa: PTH100, PTH111
        for item in given
        if isinstance(item, str | os.PathLike)
    }
    places, seen = _Places(), set[tuple[str, str]]()

    @functools.cache
    def outermost(folder: str) -> str | None:
        above = os.path.dirname(folder)  # noqa: PTH120
        return (above != folder and outermost(above)) or (folder if folder in roots else None)

    for done, source in enumerate(sources):
        if done % _STEP == 0:
            job.step("Finding images", done)
        if source.content is not None:
            stamp = digest(source.content).hex()
            yield Arrival(source.path, stamp, None, source.problem, source.content)
            continue
        if len(roots) > 1:
            if (place := places.of(source.path)) in seen:
                continue
            seen.add(place)
        folder = os.path.dirname(source.path)  # noqa: PTH120
        root = outermost(folder) or folder
        yield Arrival(source.path, source.stamp(), root, source.problem, None)


def batch_name(paths: Collection[str], roots: Iterable[str | None]) -> str:
    if len(paths) == 1:
        return file_name(*paths)
    names = dict.fromkeys(file_name(root or "Pasted") or root or "" for root in roots)
    return ", ".join([*names][:3]) + (" …" if len(names) > 3 else "")


class Moves:
    """Finds the listed images that turn up as newcomers: their file has gone, or a link leads to
    their folder. Only files that share a size or a name are compared, and each is looked for once.
    """

    def __init__(self, job: Job) -> None:
        self._job, self._places, self._there = job, _Places(), set[str]()

    def among(self, entries: Iterable[Entry], newcomers: Sequence[Arrival]) -> dict[int, Arrival]:
        """By id, the new place of each."""
        newcomers = [one for one in newcomers if one.content is None and one.stamp]
        clues = {clue for one in newcomers for clue in _clues(one)}
        suspects = (
            [e for e in entries if e.root and not clues.isdisjoint(_clues(e))] if clues else []
        )
        if not suspects:
            return {}
        unclaimed = {self._places.of(one.path): one for one in newcomers}
        moves = {
            entry.id: one._replace(stamp=entry.stamp)  # it may have changed as well
            for entry in suspects
            if file_name(entry.path) in clues
            and (one := unclaimed.pop(self._places.of(entry.path), None))
        }
        gone = self._gone([e for e in suspects if e.id not in moves and e.path not in self._there])
        clues = {clue for same in gone.values() for entry in same for clue in _clues(entry)}
        newcomers = [one for one in unclaimed.values() if not clues.isdisjoint(_clues(one))]
        sources = [source_at(one.path) for one in newcomers]
        for done, (one, source) in enumerate(zip(newcomers, sources, strict=True)):
            self._job.step("Following moved images", done, len(newcomers))
            if same := gone.get(_digest_of(source)) or gone.get(_clues(one)):
                moves[same.pop(0).id] = one
        return moves

    def _gone(self, suspects: Sequence[Entry]) -> dict[object, list[Entry]]:
        gone: dict[object, list[Entry]] = {}
        sources = [source_at(entry.path) for entry in suspects]
        for done, (entry, source) in enumerate(zip(suspects, sources, strict=True)):
            if done % _STEP == 0:
                self._job.step("Looking for moved images", done, len(suspects))
            if source.stamp():
                self._there.add(entry.path)
            else:
                # One that was never read has no digest, and no answer to get wrong.
                gone.setdefault(entry.digest or _clues(entry), []).append(entry)
        return gone


class _Places:
    """Where files really lie, whichever links lead to their folders."""

    def __init__(self) -> None:
        self._real = functools.cache(lambda folder: ordinary(os.path.realpath(file_at(folder))))

    def of(self, path: str) -> tuple[str, str]:
        folder, name = os.path.split(path)
        return self._real(folder), name


def _clues(file: Entry | Arrival) -> tuple[str, str]:
    """Its name, and the start of its stamp: a size, or a zip's checksum."""
    return file_name(file.path), file.stamp.partition(" ")[0]


def _digest_of(source: Source) -> bytes | None:
    with suppress(UnreadableImage):
        return digest(source.read())
    return None
