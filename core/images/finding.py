"""What the user brought, as a list of images or as classes."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from handful.core.common.names import name_key
from handful.core.errors import HandfulError
from handful.core.images.sources import ImageLike, Source, file_at, source_at, source_of
from handful.core.images.walking import Folder, walk
from handful.core.jobs import UNWATCHED, Job

_TRAIN = frozenset({"train", "training"})
_TEST = frozenset({"test", "testing", "val", "valid", "validation"})
_STRAY = (
    "It lies beside the class folders, so it belongs to no class. Move it into one, "
    "or name a class to teach the whole folder as that class."
)


@dataclass(frozen=True)
class ClassFolder:
    name: str
    train: tuple[Source, ...]
    test: tuple[Source, ...] = ()


def _opened(item: ImageLike, job: Job) -> Folder | Source:
    if isinstance(item, Source):
        return item
    if not isinstance(item, str | os.PathLike):
        return source_of(item)
    if not os.fspath(item):
        return Source("", problem="The path is empty.")
    # Links stay unresolved, so that a result names the file as the user knows it.
    path = os.path.abspath(os.path.expanduser(file_at(os.fspath(item))))  # noqa: PTH100, PTH111
    found = walk(path, job)
    if isinstance(found, Source) and not found.problem:
        return source_at(found.path)
    return found


def find_images(items: Iterable[ImageLike], job: Job = UNWATCHED) -> list[Source]:
    """Every image in `items`, folders and zips in depth, in a stable order and each file once.

    Whatever may be a picture but can't be read is listed too: reading it raises the cause.
    """
    sources, listed = [], set()
    for item in items:
        found = _opened(item, job)
        for source in found.in_depth() if isinstance(found, Folder) else [found]:
            if source.content is not None or source.path not in listed:
                sources.append(source)
                listed.add(source.path)
    return sources


def find_classes(items: Iterable[ImageLike], job: Job = UNWATCHED) -> list[ClassFolder]:
    """A folder of images is a class, and a folder of such folders is several.

    A loose file is in the class named after its folder; an image in memory has the name "".
    Classes whose names are equal are joined.
    """
    classes: list[ClassFolder] = []
    for item in items:
        found = _opened(item, job)
        if isinstance(found, Folder):
            classes += _classes_in(found)
        else:
            name = "" if found.content is not None else Path(found.path).parent.name
            classes.append(ClassFolder(name, (found,)))
    return _joined(classes)


def _joined(classes: Iterable[ClassFolder]) -> list[ClassFolder]:
    alike: dict[str, list[ClassFolder]] = {}
    for one in classes:
        alike.setdefault(name_key(one.name), []).append(one)
    return [
        ClassFolder(
            same[0].name,
            tuple(dict.fromkeys(source for one in same for source in one.train)),
            tuple(dict.fromkeys(source for one in same for source in one.test)),
        )
        for same in alike.values()
    ]


def _classes_in(folder: Folder) -> list[ClassFolder]:
    loose = sum(source.problem is None for source in folder.sources)
    halves = _halves(folder)
    strays = folder.sources
    if halves and all(half.folders for half in halves):
        classes = _joined(_classes_in_halves(halves))
        strays = strays + [
            source for other in folder.folders if other not in halves for source in other.in_depth()
        ]
    elif len(folder.folders) == 1 and not loose:
        classes = _classes_in(folder.folders[0])  # a zip usually wraps its content in a folder
    elif len(folder.folders) > max(len(halves), 1) and loose <= _mean_size(folder.folders):
        classes = [_one_class(inner) for inner in folder.folders]
    else:
        return [_one_class(folder)] if folder.sources or folder.folders else []
    classes = _ordered(classes, folder.order)
    # Strays travel with the first class as unreadable sources, so that they are reported.
    refused = tuple(replace(source, problem=source.problem or _STRAY) for source in strays)
    return [replace(classes[0], train=classes[0].train + refused), *classes[1:]]


def _mean_size(folders: list[Folder]) -> float:
    return sum(1 for folder in folders for _ in folder.in_depth()) / len(folders)


def _halves(folder: Folder) -> list[Folder]:
    """The training and test folders, if there are both: alone, "train" is a vehicle."""
    train = [inner for inner in folder.folders if inner.name.lower() in _TRAIN]
    test = [inner for inner in folder.folders if inner.name.lower() in _TEST]
    if train and all(half.folders for half in train):
        # A test folder without class folders has no labels, and is left to be reported.
        return train + [half for half in test if half.folders] if test else []
    return train + test if train and test else []


def _classes_in_halves(halves: list[Folder]) -> Iterator[ClassFolder]:
    for half in halves:
        for one in _classes_in(half):
            held_out = half.name.lower() in _TEST
            yield ClassFolder(one.name, (), one.train + one.test) if held_out else one


def _one_class(folder: Folder) -> ClassFolder:
    tests = [half for half in _halves(folder) if half.name.lower() in _TEST]
    rest = replace(folder, folders=[inner for inner in folder.folders if inner not in tests])
    test = tuple(source for half in tests for source in half.in_depth())
    return ClassFolder(folder.name, tuple(rest.in_depth()), test)


def _ordered(classes: list[ClassFolder], order: Source | None) -> list[ClassFolder]:
    if order is None:
        return classes
    try:
        lines = order.read().decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise HandfulError(f"{order.path} is not UTF-8 text. Save it again as UTF-8.") from error
    except HandfulError as error:
        raise HandfulError(f"Could not read {order.path}. {error}") from error
    rank = {name_key(line): index for index, line in enumerate(lines) if line.strip()}
    return sorted(classes, key=lambda one: rank.get(name_key(one.name), len(lines)))
