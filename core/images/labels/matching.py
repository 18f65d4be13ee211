"""Which files a table means, though it was typed elsewhere or its folder has moved."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import dropwhile, zip_longest
from pathlib import Path, PureWindowsPath
from typing import TypeAlias
from urllib.parse import unquote

from handful.core.common.names import name_key
from handful.core.images import formats
from handful.core.images.sources import Source, file_at, source_at
from handful.core.images.walking import Folder, opened
from handful.core.jobs import Job

Parts: TypeAlias = tuple[str, ...]

# Label Studio writes a local file as `?d=path`, and puts a hash before an uploaded one's name.
_DRESSING = re.compile(r"^.*\?d=|\?.*$|(?<![^/\\])[0-9a-f]{8}(?:-|__)(?=[^/\\]+$)")
_HALF = re.compile("train|val|test")
_OF_LABELS = re.compile(r"|images?|imgs?|jpegimages|labels?|annotations?|masks?")


def is_picture(written: str) -> bool:
    return formats.suffix_of(written) in formats.PICTURE_SUFFIXES or (
        "?" in written and formats.suffix_of(_undressed(written)) in formats.PICTURE_SUFFIXES
    )


def _undressed(written: str) -> str:
    return _DRESSING.sub("", unquote(written))


def _beside(table: Source, written: str) -> str:
    path = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111
    return os.path.normpath(Path(table.path).parent / path)


def _parts(path: str) -> Parts:
    """An upload turns a name's spaces into underscores."""
    path = posixpath.normpath(path.replace("\\", "/"))
    return tuple(name_key(part).replace(" ", "_") for part in path.split("/"))


def _spellings(source: Source) -> set[Parts]:
    """Tables often leave the extension out."""
    parts = _parts(source.path)
    return {parts, (*parts[:-1], parts[-1].removesuffix(formats.suffix_of(parts[-1])))}


def among(table: Source, paths: Collection[str], pictures: Sequence[Source]) -> dict[str, Source]:
    """The picture that each written path means, for those that mean exactly one."""
    if found := _among(table, paths, pictures):
        return found
    # Only now, since a date before a name has the shape of a hash.
    plain = {written: _undressed(written) for written in paths}
    found = _among(table, plain.values(), pictures) if plain.keys() - plain.values() else {}
    return {written: found[path] for written, path in plain.items() if path in found}


def _among(table: Source, paths: Collection[str], pictures: Sequence[Source]) -> dict[str, Source]:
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
    if found:  # cameras repeat their file names, so endings count only for a displaced table
        return found
    # Of namesakes, `val.csv` and `val/labels.csv` mean val/1.jpg rather than train/1.jpg.
    half, folder = _HALF.search(Path(table.path).stem.lower()), Path(table.path).parent
    own = [
        one
        for path, one in exact.items()
        if (
            half[0] in "/".join(_own(path, table.path)[:-1])
            if half
            else folder in Path(path).parents
        )
    ]
    at_home = is_at_home(table, paths, pictures)
    return _by_endings(paths, own, at_home) | _by_endings(paths, [*exact.values()], at_home)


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
    home = Path(table.path).parent
    home = home.parent if home.name.lower() == "annotations" else home
    searched = [opened(folder, job) for folder in (near if found else [home])]
    pictures = [
        source
        for folder in searched
        if isinstance(folder, Folder)
        for source in (folder.sources if found else folder.in_depth())
    ]
    return among(table, paths, [*pictures, *found.values()]) | found


def twins(stems: Mapping[str, str], pictures: Sequence[Source]) -> dict[str, Source]:
    """The picture that each file is named after, from the file's path without its extension.

    Of namesakes it is the one whose folders are most like the file's: `labels/val/1.txt` is about
    `images/val/1.jpg`.
    """
    named: dict[str, list[tuple[str, Source]]] = defaultdict(list)
    for source in pictures if stems else ():
        for parts in _spellings(source):
            named[parts[-1]].append((os.path.dirname(source.path), source))  # noqa: PTH120
    names = {file: _parts(stem)[-1] for file, stem in stems.items()}
    if named.keys().isdisjoint(names.values()):
        names = {file: _undressed(name) for file, name in names.items()}
    distance, found = cache(_distance), {}
    for file, name in names.items():
        folder = os.path.dirname(stems[file])  # noqa: PTH120
        ranks = {one: (distance(folder, its), _is_unusual(one)) for its, one in named.get(name, ())}
        best = min(ranks.values(), default=None)
        if len(nearest := [one for one, rank in ranks.items() if rank == best]) == 1:
            found[file] = nearest[0], ranks[nearest[0]][0]
    # A file whose own picture is gone must not take another's.
    closest: dict[Source, int] = {}
    for source, away in found.values():
        closest[source] = min(away, closest.get(source, away))
    return {file: source for file, (source, away) in found.items() if away == closest[source]}


def _own(path: str, other: str) -> Parts:
    """The parts of a path below where it leaves the other."""
    pairs = dropwhile(lambda pair: pair[0] == pair[1], zip_longest(_parts(path), _parts(other)))
    return tuple(part for part, _ in pairs if part)


def _distance(folder: str, other: str) -> int:
    """How many words one of the two has and the other lacks."""
    mine, its = (
        set("_".join(_own(*pair)).split("_")) for pair in ((folder, other), (other, folder))
    )
    return sum(not _OF_LABELS.fullmatch(word) for word in mine ^ its) + (folder != other)


def _is_unusual(source: Source) -> bool:
    """Where a camera kept both, it was the JPEG that was labelled."""
    return formats.suffix_of(source.path) in formats.RAW_SUFFIXES | formats.CLIP_SUFFIXES


def missing(table: Source, written: str) -> str:
    """Where a picture that was not found should have been."""
    return written if PureWindowsPath(written).drive else _beside(table, written)
