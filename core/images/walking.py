"""A folder or a zip as a tree of the files in it that may be pictures."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from handful.core.common.names import printable
from handful.core.images import formats
from handful.core.images.sources import Archive, Source, UnreadableImage, plain_causes
from handful.core.jobs import Job

ORDER_FILE = "class_order.txt"

# What programs keep for themselves: previews, old versions and deleted files.
_SYSTEM_FOLDERS = frozenset(
    {
        *("$recycle.bin", "#recycle", ".trash", ".trashes", "system volume information"),
        *("__macosx", ".appledouble", ".fseventsd", ".spotlight-v100"),
        *("@eadir", ".@__thumb", ".thumbnails", ".git", ".svn", ".ipynb_checkpoints"),
    }
)
_NUMBERS = re.compile(r"([0-9]{1,18})")


@dataclass
class Folder:
    name: str
    sources: list[Source] = field(default_factory=list)
    folders: list["Folder"] = field(default_factory=list)  # none of them is empty
    order: Source | None = None

    def in_depth(self) -> Iterator[Source]:
        yield from self.sources
        for folder in self.folders:
            yield from folder.in_depth()

    def adopt(self, folder: "Folder") -> None:
        if folder.sources or folder.folders:
            self.folders.append(folder)


def _natural(name: str) -> tuple[list[str | int], str]:
    """Sort as a file manager does: 2.jpg before 10.jpg, whatever the case."""
    parts = _NUMBERS.split(name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _header(file: str) -> bytes:
    with Path(file).open("rb") as stream:
        return stream.read(formats.HEADER_BYTES)


def _screened(source: Source) -> Source:
    suffix = _suffix(source.path)
    if suffix in formats.RAW_SUFFIXES:
        return replace(source, problem="Camera RAW files can't be read. Export a JPEG or TIFF.")
    if suffix in formats.ARCHIVE_SUFFIXES:
        return replace(source, problem="It is an archive that can't be searched. Unpack it first.")
    return source


def _add_file(folder: Folder, name: str, source: Source, header: Callable[[], bytes]) -> None:
    """Keep a file if its name or its first bytes suggest a picture, or if we can't tell."""
    if name.lower() == ORDER_FILE:
        folder.order = source
        return
    if not name.startswith("._"):  # macOS writes these beside every file on a foreign disk
        source = _screened(source)
        if source.problem or _suffix(name) in formats.PICTURE_SUFFIXES:
            folder.sources.append(source)
            return
    try:
        with plain_causes():
            if formats.format_of(header()):
                folder.sources.append(source)
    except UnreadableImage as error:
        folder.sources.append(replace(source, problem=str(error)))


class _Walk:
    def __init__(self, root: str, job: Job) -> None:
        self._job = job
        self._seen = 0
        self._trees = [Path(os.path.realpath(root))]

    def _count(self) -> None:
        if self._seen % 256 == 0:
            self._job.step("Finding images", self._seen)
        self._seen += 1

    def _leads_somewhere_new(self, link: str) -> bool:
        """A link into what is being searched would repeat pictures, and one above it would loop."""
        target = Path(os.path.realpath(link))
        if any(target.is_relative_to(tree) or tree.is_relative_to(target) for tree in self._trees):
            return False
        self._trees.append(target)
        return True

    def directory(self, path: str) -> Folder:
        folder = Folder(printable(Path(path).name))
        with plain_causes(), os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: _natural(entry.name))
        for entry in entries:
            self._count()
            source = Source(printable(entry.path))
            try:
                with plain_causes():
                    self._add_entry(folder, entry, source)
            except UnreadableImage as error:
                folder.sources.append(replace(source, problem=str(error)))
        return folder

    def _add_entry(self, folder: Folder, entry: os.DirEntry[str], source: Source) -> None:
        if entry.is_dir():
            # Compared by real path because a Windows junction does not call itself a link.
            real = Path(os.path.realpath(entry.path))
            linked = real != Path(os.path.realpath(Path(entry.path).parent), entry.name)
            if entry.name.lower() not in _SYSTEM_FOLDERS and (
                not linked or self._leads_somewhere_new(entry.path)
            ):
                folder.adopt(self.directory(entry.path))
        elif not entry.is_file():
            entry.stat()  # raises for a broken link
            if _suffix(entry.name) in formats.PICTURE_SUFFIXES:
                folder.sources.append(source)
        elif _suffix(entry.name) == ".zip" and not entry.name.startswith("._"):
            folder.adopt(self.archive(entry.path))
        else:
            _add_file(folder, entry.name, source, partial(_header, entry.path))

    def archive(self, file: str) -> Folder:
        with plain_causes():
            archive = Archive.at(file)
        root = Folder(printable(Path(file).stem))
        folders: dict[tuple[str, ...], Folder] = {(): root}
        for member in sorted(archive.members, key=lambda name: [*map(_natural, name.split("/"))]):
            self._count()
            *parents, name = (part for part in member.split("/") if part not in ("", "."))
            if _SYSTEM_FOLDERS.isdisjoint(parent.lower() for parent in parents):
                for depth, parent in enumerate(parents, 1):
                    folders.setdefault(tuple(parents[:depth]), Folder(parent))
                source = Source(f"{printable(file)}/{member}", member=(archive, member))
                header = partial(archive.read, member, formats.HEADER_BYTES)
                _add_file(folders[tuple(parents)], name, source, header)
        # Deepest first, so that a folder is complete by the time its parent looks at it.
        for parts in sorted(folders, key=len, reverse=True)[:-1]:
            folders[parts[:-1]].adopt(folders[parts])
        return root


def walk(path: str, job: Job) -> Folder | Source:
    """A folder or zip as a tree. Anything else is one source, which may turn out unreadable."""
    source = Source(printable(path))
    try:
        with plain_causes():
            if Path(path).is_dir():
                return _Walk(path, job).directory(path)
            if _suffix(path) == ".zip":
                return _Walk(path, job).archive(path)
    except UnreadableImage as error:
        return replace(source, problem=str(error))
    return _screened(source)
