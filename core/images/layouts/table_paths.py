"""Which files a table means, though it was typed elsewhere or its folder has moved."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from handful.core.common.names import name_key
from handful.core.images import formats
from handful.core.images.sources import Source, file_at, source_at
from handful.core.images.walking import Folder, opened
from handful.core.jobs import Job

Parts: TypeAlias = tuple[str, ...]


def _beside(table: Source, written: str) -> str:
    path = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111
    return os.path.normpath(Path(table.path).parent / path)


def _parts(path: str) -> Parts:
    return tuple(map(name_key, posixpath.normpath(path.replace("\\", "/")).split("/")))


def _spellings(source: Source) -> set[Parts]:
    """Tables often leave the extension out."""
    parts = _parts(source.path)
    return {parts, (*parts[:-1], parts[-1].removesuffix(formats.suffix_of(parts[-1])))}


def among(table: Source, paths: Collection[str], pictures: Sequence[Source]) -> dict[str, Source]:
    """The picture that each written path means, for those that mean exactly one."""
    exact = {os.path.normpath(source.path): source for source in pictures}
    alike: dict[Parts, list[Source]] = defaultdict(list)
    for source in exact.values():
        for parts in _spellings(source):
            alike[parts].append(source)
    found = {}
    for written in paths:
        path = _beside(table, written)
        matches = [exact[path]] if path in exact else alike.get(_parts(path), [])
        if len(matches) == 1:
            found[written] = matches[0]
    # Cameras repeat their file names, so endings count only if the whole table is displaced.
    return found or _by_endings(paths, list(exact.values()), is_at_home(table, paths, pictures))


def is_at_home(table: Source, paths: Collection[str], pictures: Sequence[Source]) -> bool:
    """Whether its paths lead to files, and the pictures lie in its folder, listed or not."""
    folder = Path(table.path).parent
    return all(Path(source.path).is_relative_to(folder) for source in pictures) and any(
        source_at(_beside(table, written)).stamp() for written in paths
    )


def _by_endings(
    paths: Iterable[str], pictures: Sequence[Source], at_home: bool
) -> dict[str, Source]:
    """Pair a path and a picture if each is the only one that ends so much like the other."""
    ending_in: dict[Parts, set[Source]] = defaultdict(set)
    for source in pictures:
        for parts in _spellings(source):
            for length in range(1, len(parts) + 1):
                ending_in[parts[-length:]].add(source)
    claims: dict[Source, list[tuple[int, Parts, str]]] = defaultdict(list)
    for written in paths:
        parts = _parts(written)
        length = sum(parts[-length:] in ending_in for length in range(1, len(parts) + 1))
        if length and len(ending_in[parts[-length:]]) == 1:
            claims[next(iter(ending_in[parts[-length:]]))].append((length, parts, written))
    # Where some paths agree in their folder too, a file name alone is a coincidence.
    agreeing = max((claim[0] for some in claims.values() for claim in some), default=0)
    needed = 2 if at_home else min(2, agreeing)
    found: dict[str, Source] = {}
    for source, some in claims.items():
        longest = [claim for claim in some if claim[0] == max(some)[0]]
        length, parts, _ = longest[0]
        if all(claim[1] == parts for claim in longest) and length >= min(needed, len(parts)):
            found |= {written: source for _, _, written in longest}
    return found


def on_disk(table: Source, paths: Collection[str], job: Job) -> dict[str, Source]:
    """As `among`, for a table that came without its pictures."""
    found = {}
    for number, written in enumerate(paths):
        if number % 256 == 0:
            job.step("Finding images", number, len(paths))
        source = source_at(_beside(table, written))
        if source.stamp() and (source.member or file_at(source.path).is_file()):
            found[written] = source
    if len(found) == len(paths):
        return found
    near = {str(Path(source.path).parent) for source in found.values() if not source.member}
    searched = [opened(folder, job) for folder in (near if found else [Path(table.path).parent])]
    pictures = [
        source
        for folder in searched
        if isinstance(folder, Folder)
        for source in (folder.sources if found else folder.in_depth())
    ]
    return among(table, paths, [*pictures, *found.values()]) | found


def missing(table: Source, written: str) -> str:
    """Where a picture that was not found should have been."""
    return written if PureWindowsPath(written).drive else _beside(table, written)
