"""The paths that the user gave, as folders to read classes from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from handful.core.images import formats
from handful.core.images.layouts.folder_names import Kind, kinds_of
from handful.core.images.layouts.lots import halves_among, lot_of
from handful.core.images.sources import ImageLike, Source, UnreadableImage
from handful.core.images.walking import ORDER_FILE, Folder, is_passed_over, opened
from handful.core.jobs import Job


@dataclass
class Brought:
    folders: list[Folder] = field(default_factory=list)
    files: list[Source] = field(default_factory=list)
    tables: list[Source] = field(default_factory=list)  # those given by name
    orders: list[Source] = field(default_factory=list)
    unreadable: list[Source] = field(default_factory=list)

    def pictures(self) -> list[Source]:
        return [*self.files, *(source for one in self.folders for source in one.in_depth())]

    def every_folder(self) -> Iterator[Folder]:
        for folder in self.folders:
            yield from folder.with_subfolders()


def brought(items: Iterable[ImageLike], job: Job) -> Brought:
    found = [opened(item, job) for item in items]
    # `shop/*` names whatever lies there, so among folders it is screened as `shop` would be.
    screening = len(found) > 1 and any(isinstance(one, Folder) for one in found)
    lone_text = len(found) == 1 and formats.suffix_of(found[0].path) == ".txt"
    result = Brought()
    for one in found:
        if isinstance(one, Folder):
            if not (screening and is_passed_over(one)):
                result.folders.append(one)
        elif one.content is None and (formats.is_table(one.path) or lone_text):
            result.tables.append(one)
        elif one.content is None and PurePath(one.path).name.lower() == ORDER_FILE:
            result.orders.append(one)
        elif problem := _known_problem(one):  # a mistyped folder must not pass for a picture
            result.unreadable.append(replace(one, problem=problem))
        elif not (screening and is_passed_over(one)):
            result.files.append(one)
    return result


def _known_problem(source: Source) -> str | None:
    if source.problem is None and source.content is None and not source.stamp():
        try:
            source.read()
        except UnreadableImage as error:
            return str(error)
    return source.problem


def as_given(folders: Sequence[Folder], files: Sequence[Source]) -> list[Folder]:
    """Loose files make up the folder that they are in. One in memory is in no folder."""
    parents: dict[str, Folder] = {}
    for source in files:
        path = "" if source.content is not None else str(PurePath(source.path).parent)
        parents.setdefault(path, Folder(PurePath(path).name, path)).sources.append(source)
    return [*parents.values(), *folders]


def gathered(folders: Sequence[Folder], files: Sequence[Source]) -> list[Folder]:
    """As given, but for neighbours that make sense only as their folder, such as two halves."""
    tops = as_given([], files)
    with_files = {top.path: top for top in tops}
    neighbours: dict[str, list[Folder]] = {}
    for folder in folders:
        neighbours.setdefault(str(PurePath(folder.path).parent), []).append(folder)
    parents: dict[str, Folder] = {}
    for path, level in neighbours.items():
        if path in with_files:
            with_files[path].folders += level
        elif len(level) > 1 and _belong_together(level):
            parents[path] = Folder(PurePath(path).name, path, folders=level)
    for folder in folders:
        path = str(PurePath(folder.path).parent)
        if path not in with_files and (path not in parents or folder is neighbours[path][0]):
            tops.append(parents.get(path, folder))
    return tops


def _belong_together(level: Sequence[Folder]) -> bool:
    kinds = set(kinds_of([folder.name for folder in level]))
    return {Kind.NEVER, Kind.NAME} <= kinds or bool(halves_among([*map(lot_of, level)]))
