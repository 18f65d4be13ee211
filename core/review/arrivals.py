"""Images as they come onto the list: where from, and whether they are old ones that have moved."""

import functools
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from handful.core.common.names import printable
from handful.core.images.sources import ImageLike, Source, UnreadableImage, digest, source_at
from handful.core.jobs import Job
from handful.core.review.matching import file_name
from handful.core.storage.review_table import Arrival, Entry

_STEP = 256


def arrivals_of(sources: Sequence[Source], given: Iterable[ImageLike], job: Job) -> list[Arrival]:
    """An image's root is the outermost of the `given` folders that holds it, or else its own."""
    roots = {
        Path(printable(os.path.abspath(os.path.expanduser(item))))  # noqa: PTH100, PTH111
        for item in given
        if isinstance(item, str | os.PathLike)
    }

    @functools.cache
    def root_of(folder: str) -> str:
        return next((str(one) for one in reversed(Path(folder).parents) if one in roots), folder)

    arrivals = []
    for done, source in enumerate(sources):
        if done % _STEP == 0:
            job.step("Listing images", done, len(sources))
        if source.content is None:
            root = root_of(os.path.dirname(source.path))  # noqa: PTH120
            arrivals.append(Arrival(source.path, source.stamp(), root, source.problem, None))
        else:
            stamp = digest(source.content).hex()
            arrivals.append(Arrival(source.path, stamp, None, source.problem, source.content))
    return arrivals


def batch_name(arrivals: Sequence[Arrival]) -> str:
    if len(arrivals) == 1:
        return file_name(arrivals[0].path)
    names = dict.fromkeys(file_name(one.root or "Pasted") or one.root or "" for one in arrivals)
    return ", ".join([*names][:3]) + (" …" if len(names) > 3 else "")


def moves_among(
    entries: Sequence[Entry], newcomers: Sequence[Arrival], job: Job
) -> dict[int, Arrival]:
    """By id, the new place of each listed image whose file has gone and turns up as a newcomer.

    Only files that share a size or a name are compared, so that one drop on a long list is quick.
    """
    newcomers = [one for one in newcomers if one.content is None and one.stamp]
    clues = {clue for one in newcomers for clue in _clues(one)}
    suspects = [e for e in entries if clues and not clues.isdisjoint(_clues(e)) and e.root]
    gone: dict[object, list[Entry]] = {}
    sources = [source_at(entry.path) for entry in suspects]
    for done, (entry, source) in enumerate(zip(suspects, sources, strict=True)):
        if done % _STEP == 0:
            job.step("Looking for moved images", done, len(suspects))
        if not source.stamp():
            # One that was never read has no digest, and no answer to get wrong.
            gone.setdefault(entry.digest or _clues(entry), []).append(entry)
    clues = {clue for same in gone.values() for entry in same for clue in _clues(entry)}
    newcomers = [one for one in newcomers if not clues.isdisjoint(_clues(one))]
    sources = [source_at(one.path) for one in newcomers]
    moves = {}
    for done, (one, source) in enumerate(zip(newcomers, sources, strict=True)):
        job.step("Following moved images", done, len(newcomers))
        if same := gone.get(_digest_of(source)) or gone.get(_clues(one)):
            moves[same.pop(0).id] = one
    return moves


def _clues(file: Entry | Arrival) -> tuple[str, str]:
    """Its name, and the start of its stamp: a size, or a zip's checksum."""
    return file_name(file.path), file.stamp.partition(" ")[0]


def _digest_of(source: Source) -> bytes | None:
    with suppress(UnreadableImage):
        return digest(source.read())
    return None
