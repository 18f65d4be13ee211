"""A folder or a zip as a tree of the files in it that may be pictures."""

import os
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from handful.core.common.names import printable
from handful.core.common.paths import ON_WINDOWS, ordinary, reachable
from handful.core.images import formats, placeholders
from handful.core.images.sources import (
    Archive,
    ImageLike,
    Source,
    UnreadableImage,
    file_at,
    plain_causes,
    source_at,
    source_of,
)
from handful.core.jobs import Job

ORDER_FILE = "class_order.txt"
DEEPEST = 100  # folders within folders; Python could not follow a tree of a thousand

_TOO_DEEP = f"It lies more than {DEEPEST} folders deep. Move it higher up, or give it by itself."

# What programs keep for themselves: previews, old versions and deleted files.
_SYSTEM_FOLDER = re.compile(
    r"\.[a-z@_].*|__macosx|__pycache__|[$#@]recycle(?:\.bin)?|recycle[rd]|lost\+found|lost\.dir"
    r"|found\.\d{3}|system volume information|#snapshot|@recently-snapshot|@eadir|.*\.lrdata"
    r"|network trash folder|temporary items|thmbnl",
    re.IGNORECASE,
)
# Teachable Machine calls a project's pictures "CLASS-!-7.jpg", and a class's "CLASS-samples.zip".
_TEACHABLE_SAMPLE = re.compile(r"(.+)-!-\d+\.\w+")
_TEACHABLE_ZIP = re.compile(r"-samples(?: ?\(\d+\))?$")
_TEACHABLE_MODELS = {"keras_model.h5", "model_unquant.tflite", "model.tflite", "weights.bin"}
_NOTE_SUFFIXES = {".json", ".labels", ".names", ".txt", ".xml", ".yaml", ".yml"}
_NUMBERS = re.compile(r"([0-9]{1,18})")
_JUNCTION = 0xA0000003

_Descend = Callable[[os.DirEntry[str]], object]


@dataclass(eq=False)
class Folder:
    name: str
    path: str = ""
    sources: list[Source] = field(default_factory=list)
    folders: list["Folder"] = field(default_factory=list)  # none of them is empty
    order: Source | None = None
    notes: list[Source] = field(default_factory=list)  # files that may hold labels

    def in_depth(self) -> Iterator[Source]:
        yield from self.sources
        for folder in self.folders:
            yield from folder.in_depth()

    def with_subfolders(self) -> Iterator["Folder"]:
        yield self
        for folder in self.folders:
            yield from folder.with_subfolders()

    def adopt(self, folder: "Folder") -> None:
        if folder.sources or folder.folders:
            self.folders.append(folder)
        else:
            self.notes += folder.notes

    def without(self, gone: Container[Source]) -> "Folder":
        kept = replace(self, sources=[one for one in self.sources if one not in gone], folders=[])
        kept.notes = [*self.notes]
        for folder in self.folders:
            kept.adopt(folder.without(gone))
        return kept

    def part_teachable_samples(self) -> None:
        """Give each class of a Teachable Machine project a folder."""
        classes: dict[str, Folder] = {}
        others = []
        for source in self.sources:
            if sample := _TEACHABLE_SAMPLE.fullmatch(source.path[len(self.path) + 1 :]):
                classes.setdefault(sample[1], Folder(sample[1])).sources.append(source)
            else:
                others.append(source)
        self.sources = others
        self.folders += classes.values()


def _natural(name: str) -> str:
    """Sort as a file manager does: 2.jpg before 10.jpg, whatever the case.

    As one text, since comparing 100,000 lists would stall the window.
    """
    padded = _NUMBERS.sub(lambda number: f"\0{number[0]:0>18}", name.casefold())
    return f"{padded}\0\0{name}"


def _entries(path: str) -> list[os.DirEntry[str]]:
    with plain_causes(), os.scandir(reachable(path)) as listing:
        return sorted(listing, key=lambda entry: _natural(entry.name))


def _real(path: str | Path) -> Path:
    return reachable(ordinary(str(path))).resolve()


def _is_link(entry: os.DirEntry[str]) -> bool:
    """A Windows junction does not call itself one, and a mounted disk has a junction's tag."""
    if ON_WINDOWS and getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION:
        return _real(entry.path) != _real(Path(entry.path).parent) / entry.name
    return entry.is_symlink()


def _header(file: str) -> bytes:
    path = reachable(file)
    if placeholders.is_placeholder(path.stat()):
        return b""
    with path.open("rb") as stream:
        return stream.read(formats.HEADER_BYTES)


def _screened(source: Source) -> Source:
    if formats.suffix_of(source.path) in formats.ARCHIVE_SUFFIXES:
        return replace(source, problem="It is an archive that can't be searched. Unpack it first.")
    return source


def is_note(name: str) -> bool:
    """Whether a labelling tool may have written it."""
    return formats.suffix_of(name) in _NOTE_SUFFIXES and not name.startswith("._")


def _add_file(folder: Folder, name: str, source: Source, header: Callable[[], bytes]) -> None:
    """Keep a file if its name or its first bytes suggest a picture, or if we can't tell."""
    if name.lower() == ORDER_FILE:
        folder.order = source
        return
    if not name.startswith("._"):  # macOS writes these beside every file on a foreign disk
        source = _screened(source)
        if source.problem or formats.suffix_of(name) in formats.PICTURE_SUFFIXES:
            folder.sources.append(source)
            return
        if formats.is_table(name):
            folder.notes.append(source)
            return
    if formats.suffix_of(name) in formats.OTHER_SUFFIXES:
        return
    try:
        with plain_causes():
            # Sound files begin as clips do, and two bytes are too few to tell a JPEG XL by.
            if formats.format_of(header()) not in (None, formats.CLIP, formats.JPEG_XL):
                folder.sources.append(source)
            elif is_note(name):
                folder.notes.append(source)
    except UnreadableImage as error:
        folder.sources.append(replace(source, problem=str(error)))


class _Walk:
    def __init__(self, root: str, job: Job) -> None:
        self._job = job
        self._seen = 0
        self._trees = [_real(root)]
        self._deepest = len(Path(root).parts) + DEEPEST

    def _count(self) -> None:
        if self._seen % 256 == 0:
            self._job.step("Finding images", self._seen)
        self._seen += 1

    def _leads_somewhere_new(self, link: str) -> bool:
        """A link into what is being searched would repeat pictures, and one above it would loop."""
        target = _real(link)
        if any(target.is_relative_to(tree) or tree.is_relative_to(target) for tree in self._trees):
            return False
        self._trees.append(target)
        return True

    def _is_searched(self, entry: os.DirEntry[str]) -> bool:
        return not _SYSTEM_FOLDER.fullmatch(entry.name) and (
            not _is_link(entry) or self._leads_somewhere_new(entry.path)
        )

    def directory(self, path: str) -> Folder:
        folder = Folder(printable(Path(path).name), printable(path))

        def descend(entry: os.DirEntry[str]) -> None:
            if self._is_searched(entry):
                folder.adopt(self.directory(ordinary(entry.path)))

        for entry in _entries(path):
            self._take(folder, entry, descend)
        folder.part_teachable_samples()
        return folder

    def in_depth(self, path: str) -> Iterator[Source]:
        """What `directory` finds, each as soon as it is found."""
        try:
            entries = _entries(path)
        except UnreadableImage as error:
            yield Source(printable(path), problem=str(error))
            return
        folder, below = Folder(""), list[Folder | os.DirEntry[str]]()
        for entry in entries:
            self._take(folder, entry, below.append)
            yield from folder.sources
            below += folder.folders
            folder.sources, folder.folders = [], []
        for each in below:
            if isinstance(each, Folder):
                yield from each.in_depth()
            elif self._is_searched(each):
                yield from self.in_depth(ordinary(each.path))

    def _take(self, folder: Folder, entry: os.DirEntry[str], descend: _Descend) -> None:
        self._count()
        source = Source(printable(ordinary(entry.path)))
        try:
            with plain_causes():
                self._add_entry(folder, entry, source, descend)
        except UnreadableImage as error:
            folder.sources.append(replace(source, problem=str(error)))

    def _add_entry(
        self, folder: Folder, entry: os.DirEntry[str], source: Source, descend: _Descend
    ) -> None:
        if entry.is_dir():
            if len(Path(ordinary(entry.path)).parts) > self._deepest:
                raise UnreadableImage(_TOO_DEEP)
            descend(entry)
        elif not entry.is_file():
            entry.stat()  # raises for a broken link
            if formats.suffix_of(entry.name) in formats.PICTURE_SUFFIXES:
                folder.sources.append(source)
        elif placeholders.may_be_missed(entry.name) and placeholders.is_placeholder(entry.stat()):
            if not entry.name.startswith("."):
                reason = placeholders.NOT_DOWNLOADED
                folder.sources.append(replace(source, problem=reason, on_purpose=True))
        elif formats.suffix_of(entry.name) in formats.ZIP_SUFFIXES and entry.name[:2] != "._":
            folder.adopt(self.archive(ordinary(entry.path)))
        else:
            _add_file(folder, entry.name, source, partial(_header, entry.path))

    def archive(self, file: str) -> Folder:
        with plain_causes():
            archive = Archive.at(file)
        root = Folder(_TEACHABLE_ZIP.sub("", printable(Path(file).stem)), printable(file))
        folders: dict[tuple[str, ...], Folder] = {(): root}
        for member in sorted(archive.members, key=lambda name: [*map(_natural, name.split("/"))]):
            self._count()
            *parents, name = (part for part in member.split("/") if part not in ("", "."))
            if "manifest.json" in archive.members and _TEACHABLE_SAMPLE.fullmatch(member):
                parents = []  # a slash is part of the class's name
            if len(parents) > DEEPEST:
                root.sources.append(Source(f"{root.path}/{member}", problem=_TOO_DEEP))
            elif not any(map(_SYSTEM_FOLDER.fullmatch, parents)):
                for depth, parent in enumerate(parents, 1):
                    path = "/".join([root.path, *parents[:depth]])
                    folders.setdefault(tuple(parents[:depth]), Folder(parent, path))
                source = Source(f"{printable(file)}/{member}", member=(archive, member))
                header = partial(archive.read, member, formats.HEADER_BYTES)
                _add_file(folders[tuple(parents)], name, source, header)
        for folder in folders.values():
            folder.part_teachable_samples()
        # Deepest first, so that a folder is complete by the time its parent looks at it.
        for parts in sorted(folders, key=len, reverse=True)[:-1]:
            folders[parts[:-1]].adopt(folders[parts])
        return root


def opened(item: ImageLike, job: Job) -> Folder | Source:
    """A folder or zip as a tree. Anything else is one source, which may turn out unreadable."""
    if isinstance(item, Source):
        return item
    if not isinstance(item, str | os.PathLike):
        return source_of(item)
    if not os.fspath(item):
        return Source("", problem="The path is empty.")
    path = _absolute(item)
    try:
        with plain_causes():
            if reachable(path).is_dir():
                return _Walk(path, job).directory(path)
            if formats.suffix_of(path) in formats.ZIP_SUFFIXES:
                folder = _Walk(path, job).archive(path)
                if not folder.sources and not folder.folders:
                    _refuse_teachable_model(Archive.at(path))
                return folder
    except UnreadableImage as error:
        return Source(printable(path), problem=str(error))
    return _screened(source_at(printable(path)))


def in_depth(item: ImageLike, job: Job) -> Iterator[Source]:
    """The sources of `opened`. A folder's first come before the rest of it is searched."""
    named = isinstance(item, str | os.PathLike) and os.fspath(item)
    if named and os.path.isdir(reachable(path := _absolute(named))):  # noqa: PTH112
        return _Walk(path, job).in_depth(path)
    found = opened(item, job)
    return found.in_depth() if isinstance(found, Folder) else iter([found])


def _absolute(path: str | os.PathLike[str]) -> str:
    """Links stay unresolved, so that a result names the file as the user knows it."""
    typed = os.path.expanduser(str(file_at(ordinary(os.fspath(path)))))  # noqa: PTH111
    return os.path.normpath(Path(typed).absolute())  # `abspath` would make a device of `aux.jpg`


def _refuse_teachable_model(archive: Archive) -> None:
    if not _TEACHABLE_MODELS.isdisjoint(archive.members):
        raise UnreadableImage(
            "It is an exported model, which holds no pictures. In Teachable Machine's menu, "
            "choose 'Download project as file', and bring that."
        )


def is_passed_over(found: Folder | Source) -> bool:
    """Whether a search of the folder that it lies in would leave it out."""
    if isinstance(found, Folder):
        return bool(_SYSTEM_FOLDER.fullmatch(found.name))
    if found.content is not None or found.member is not None or found.problem:
        return False
    folder = Folder("")
    _add_file(folder, Path(found.path).name, found, partial(_header, str(file_at(found.path))))
    return not folder.sources
