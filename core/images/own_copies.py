"""Which files in a folder are copies that Handful made, so that they are never taken for originals.

The record is a file in that folder: it moves with the folder, and serves every project.
"""

import functools
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from handful.core.common.names import name_key
from handful.core.common.paths import reachable
from handful.core.images.sources import ImageLike, Source, UnreadableImage, digest, file_at

RECORD_NAME = ".handful-copies"


class Copy(NamedTuple):
    """Places are relative to the record's folder, with `/` between their parts."""

    place: str
    wanted: str  # `place`, but for the number that a namesake made it take
    class_id: int  # 0 for unknown
    digest: str
    size: int
    modified: int  # seconds
    origin: str  # the original, if it lay in or beside the folder; no other path is given away

    @property
    def is_among_originals(self) -> bool:
        return bool(self.origin) and not self.origin.startswith("../")


def stamp_of(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, int(status.st_mtime)


def digest_of(file: Path) -> str | None:
    with suppress(UnreadableImage):
        return digest(Source(str(file)).read()).hex()
    return None


def _is_unchanged(copy: Copy, file: Path) -> bool:
    with suppress(OSError):
        return stamp_of(file) == (copy.size, copy.modified) or digest_of(file) == copy.digest
    return False


class CopyRecord:
    """JSON lines that are only ever added to, so that a run may be killed at any moment."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.copies: dict[str, Copy] = {}
        self.made: set[str] = set()  # folders
        self._ways: dict[Path, Path | None] = {}  # from here to the originals' folders
        with suppress(OSError):
            for line in (folder / RECORD_NAME).read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    self._take(**json.loads(line))

    def note(self, *, copy: Copy | None = None, gone: str = "", made: str = "") -> None:
        entry = {"copy": copy, "gone": gone, "made": made}
        line = json.dumps({key: value for key, value in entry.items() if value})
        with (self.folder / RECORD_NAME).open("ab") as stream:
            stream.write(f"\n{line}".encode())  # the break comes first, to end a torn line
        self._take(copy, gone, made)

    def origin_of(self, original: Path) -> str:
        if (home := original.parent) not in self._ways:
            folder, real = self.folder.resolve(), home.resolve()
            near = real.is_relative_to(folder.parent)
            self._ways[home] = Path(os.path.relpath(str(real), str(folder))) if near else None
        way = self._ways[home]
        return "" if way is None else (way / original.name).as_posix()

    def at(self, file: Path) -> Copy | None:
        """On Windows and macOS, what was put into `red` may be listed under `Red`."""
        place = file.relative_to(self.folder).as_posix()
        if place not in self.copies and (spelled := self._spellings.get(name_key(place))):
            with suppress(OSError):
                place = spelled if file.samefile(self.folder / spelled) else place
        return self.copies.get(place)

    def recognise(self, file: Path) -> Copy | None:
        """A copy where it was put, edited or not, or one that was dragged elsewhere here."""
        if (copy := self.at(file)) is not None:
            # Among the originals, a new one may have taken the name of a deleted copy.
            return None if copy.is_among_originals and not _is_unchanged(copy, file) else copy
        with suppress(OSError):
            for copy in self._by_stamp.get((file.name, *stamp_of(file)), ()):
                gone = copy.place in self.copies and not (self.folder / copy.place).exists()
                # An original has its copy's name, size and time too.
                if gone and not copy.is_among_originals:
                    return copy
        return None

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        return {name_key(place): place for place in self.copies}

    @functools.cached_property
    def _by_stamp(self) -> dict[tuple[str, int, int], list[Copy]]:
        alike: dict[tuple[str, int, int], list[Copy]] = {}
        for copy in self.copies.values():
            stamp = PurePosixPath(copy.place).name, copy.size, copy.modified
            alike.setdefault(stamp, []).append(copy)
        return alike

    def _take(self, copy: Sequence[object] | None = None, gone: str = "", made: str = "") -> None:
        self.copies.pop(gone, None)
        if made and _stays_inside(made):
            self.made.add(made)
        if copy and list(map(type, copy)) == list(Copy.__annotations__.values()):
            one = Copy._make(copy)
            if all(_stays_inside(place) and "/" in place for place in (one.place, one.wanted)):
                self.copies[one.place] = one


def _stays_inside(place: str) -> bool:
    """The folder may have come from anyone."""
    path = PureWindowsPath(place)
    return not path.anchor and ".." not in path.parts and "/".join(path.parts) == place


def copy_test(searched: Iterable[ImageLike], into: Path | None = None) -> Callable[[Source], bool]:
    """Whether a source that was found in `searched` is a copy that the search only came across.

    Whoever points at an export, and not at its originals too, means the copies, unless that
    export is `into`, the one about to be added to.
    """
    named = [each for each in searched if isinstance(each, str | os.PathLike)]
    roots = {reachable(each).expanduser().resolve() for each in named}
    into = into and reachable(into).expanduser().resolve()
    resolved = functools.cache(lambda folder: file_at(folder).resolve())

    @functools.cache
    def records_over(folder: Path) -> tuple[CopyRecord, ...]:
        above = records_over(folder.parent) if folder.parent != folder else ()
        return (CopyRecord(folder), *above) if os.path.lexists(folder / RECORD_NAME) else above

    def is_passed_over(source: Source) -> bool:
        if source.content is not None or source.member is not None:
            return False
        folder = resolved(os.path.dirname(source.path))  # noqa: PTH120
        for record in records_over(folder):
            if (copy := record.recognise(folder / file_at(source.path).name)) is not None:
                origin = Path(os.path.normpath(str(record.folder / copy.origin)))
                reach = (origin, *origin.parents) if copy.origin else ()
                return record.folder == into or not roots.isdisjoint(
                    (*record.folder.parents, *reach)
                )
        return False

    return is_passed_over


def without_copies(
    sources: Iterable[Source], searched: Iterable[ImageLike], into: Path | None = None
) -> list[Source]:
    """Those that fail `copy_test`, less any unrecorded copies in `into`."""
    kept = [*filterfalse(copy_test(searched, into), sources)]
    if into is None:
        return kept
    into = reachable(into).expanduser().resolve()
    resolved = functools.cache(lambda folder: reachable(folder).resolve())
    inside = {s.path for s in kept if resolved(file_at(s.path).parent).is_relative_to(into)}
    return _without_twins(kept, inside) if inside else kept


def _without_twins(sources: list[Source], suspects: set[str]) -> list[Source]:
    """An export may have no record. Its copies still have their originals' names and stamps."""

    def likeness(source: Source) -> tuple[str, str]:
        return unnumbered(Path(source.path).name), source.stamp()

    others = {likeness(source) for source in sources if source.path not in suspects}
    return [s for s in sources if s.path not in suspects or likeness(s) not in others]


def unnumbered(name: str) -> str:
    """A file's name without the number that a copy takes among namesakes."""
    return re.sub(r" \(\d+\)(?=(\.\w+)?$)", "", name)
