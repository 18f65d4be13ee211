"""Classes from the names of folders or files."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

from handful.core.common.layouts import Layout, quoted
from handful.core.common.names import name_key
from handful.core.images import formats
from handful.core.images.layouts.classes import Example, Sorting, joined, refused
from handful.core.images.layouts.folder_names import (
    Kind,
    half_of,
    held_out_among,
    is_a_view,
    kinds_of,
    nearest_name,
)
from handful.core.images.layouts.lots import Lot, halves_among, lot_of
from handful.core.images.sources import Source
from handful.core.images.walking import Folder

_STRAY = (
    "It lies beside the class folders, so it belongs to no class. Move it into one, "
    "or name a class to teach the whole folder as that class."
)
_NUMBERED_FILE = re.compile(r"(.*?[^\W\d_])[\W_]*\d+\)?")
_CAMERA_PREFIX = re.compile(r"_?(?:img|dsc[fn]?|pict?|pxl|vid|mov|mvi|gopr|dji|p|frame)", re.I)


def read(layout: Layout, folders: Sequence[Folder], files: Sequence[Source]) -> Sorting:
    if layout == Layout.FOLDERS:
        return joined(map(_whole, _lots([*_parents_of(files), *folders])))
    tops = _gathered(folders, files)
    if layout == Layout.SUBFOLDERS:
        unwrapped = map(_unwrapped, _lots(tops, literal=True))
        return joined((_inner(lot) if lot.lots else _whole(lot)) + rest for lot, rest in unwrapped)
    if layout == Layout.INNERMOST:
        return joined(map(_innermost, _lots(tops)))
    if layout == Layout.FILENAMES:
        return _by_file_names(tops)
    sorting = _likeliest(tops)
    # Folders that were given beside loose files are not sunk in them without a word.
    keys = {name_key(one.name) for one in sorting.classes}
    for top in tops:
        if top not in folders and top.sources and top.folders and name_key(top.name) in keys:
            sorting += Sorting(
                doubt=f"Loose pictures came with the folder '{top.folders[0].name}'."
            )
    return sorting


def _parents_of(files: Sequence[Source]) -> list[Folder]:
    """Loose files make up the folder that they are in. One in memory is in no folder."""
    parents: dict[str, Folder] = {}
    for source in files:
        path = "" if source.content is not None else str(PurePath(source.path).parent)
        parents.setdefault(path, Folder(PurePath(path).name, path)).sources.append(source)
    return [*parents.values()]


def _gathered(folders: Sequence[Folder], files: Sequence[Source]) -> list[Folder]:
    """As given, but for neighbours that make sense only as their folder, such as two halves."""
    parents = {top.path: top for top in _parents_of(files)}
    tops = [*parents.values()]
    neighbours: dict[str, list[Folder]] = {}
    for folder in folders:
        neighbours.setdefault(str(PurePath(folder.path).parent), []).append(folder)
    for path, level in neighbours.items():
        if path in parents or (len(level) > 1 and _belong_together(level)):
            parents.setdefault(path, Folder(PurePath(path).name, path)).folders += level
    tops += [parents.get(str(PurePath(folder.path).parent), folder) for folder in folders]
    return [*dict.fromkeys(tops)]


def _belong_together(level: Sequence[Folder]) -> bool:
    kinds = set(kinds_of([folder.name for folder in level]))
    return {Kind.NEVER, Kind.NAME} <= kinds or bool(halves_among([*map(lot_of, level)]))


def _lots(tops: Sequence[Folder], *, literal: bool = False) -> list[Lot]:
    """`shop/train/* shop/test/*` are halves too, though no half is among them."""
    paths = [PurePath(top.path) for top in tops]
    lots = [
        lot_of(top, literal=literal, above=path.parent.parts)
        for top, path in zip(tops, paths, strict=True)
    ]
    routes = [
        (path if lot.lots else path.parent).parts for lot, path in zip(lots, paths, strict=True)
    ]
    for lot, held_out in zip(lots, held_out_among(routes), strict=True):
        if held_out:
            lot.hold_out()
    return lots


def _whole(lot: Lot) -> Sorting:
    return Sorting(tuple(Example(lot.name, *picture) for picture in lot.in_depth()))


def _strays(pictures: Iterable[tuple[Source, bool]]) -> Sorting:
    return refused((source for source, _ in pictures), _STRAY)


def _inner(lot: Lot) -> Sorting:
    return joined([*map(_whole, lot.lots.values()), _strays(lot.pictures + lot.strays)])


def _unwrapped(lot: Lot) -> tuple[Lot, Sorting]:
    """The first folder that holds more than one other folder, and what was passed on the way."""
    passed = Sorting()
    while len(lot.lots) == 1 and not lot.loose:
        passed += _strays(lot.pictures + lot.strays)
        (lot,) = lot.lots.values()
    return lot, passed


def _innermost(lot: Lot) -> Sorting:
    if not lot.lots:
        return _whole(lot)
    return joined([*map(_innermost, lot.lots.values()), _strays(lot.pictures + lot.strays)])


def _by_file_names(tops: Sequence[Folder]) -> Sorting:
    """cat.0.jpg, cat.1.jpg, dog.0.jpg. Nothing, unless most files share their word with others."""
    named: dict[str, list[tuple[Source, bool]]] = {}
    for picture in (picture for lot in _lots(tops) for picture in lot.in_depth()):
        found = _NUMBERED_FILE.fullmatch(PurePath(picture[0].path).stem)
        word = found[1] if found and not re.search(r"\d", found[1]) else ""
        usable = not _CAMERA_PREFIX.fullmatch(word) and kinds_of([word]) == [Kind.NAME]
        named.setdefault(word if usable else "", []).append(picture)
    nameless = [source for source, _ in named.pop("", [])]
    if sum(len(some) > 1 for some in named.values()) < max(2, len(named) / 2):
        return Sorting()
    examples = tuple(Example(word, *picture) for word, some in named.items() for picture in some)
    return Sorting(examples) + refused(nameless, "Its name gives no class.")


def _likeliest(tops: Sequence[Folder]) -> Sorting:
    """What the user most probably meant, with a `doubt` where another reading is near."""
    lots = _lots(tops)
    for lot, kind in zip(lots, kinds_of([lot.name for lot in lots]), strict=True):
        half = half_of(lot.name)
        lot.kind = max(kind, Kind.PLAIN) if half and lot.lots else kind
    _name_after_parents(tops, lots)
    # A zip's own name is often a download's, so the folder that it wraps counts for more.
    named = [
        _unwrapped(lot)[0] if formats.suffix_of(top.path) in formats.ZIP_SUFFIXES else lot
        for top, lot in zip(tops, lots, strict=True)
        if lot.kind == Kind.NAME
    ]
    if len({name_key(lot.name) for lot in named}) > 1:
        each_is_a_class, doubt = _side_by_side(named)
        if each_is_a_class:
            rest = (_within(lot) for lot in lots if lot.kind != Kind.NAME)
            return joined([Sorting(doubt=doubt), *map(_whole, named), *rest])
        return joined([Sorting(doubt=doubt), *map(_within, lots)])
    sorting = joined(map(_within, lots))
    if len(sorting.classes) == 1 and _says_nothing(sorting.classes[0].name):
        by_name = _by_file_names(tops)
        if by_name.classes and not by_name.left_out:
            doubt = f"The files in '{lots[0].name}' seem to be named after their classes."
            return replace(by_name, doubt=doubt)
    return sorting


def _says_nothing(name: str) -> bool:
    half = half_of(name)
    return kinds_of([name]) >= [Kind.PLAIN] or (half is not None and not half.rest)


def _name_after_parents(tops: Sequence[Folder], lots: Sequence[Lot]) -> None:
    """`mango/DCIM` is mango, and so is `mango/images` when `kiwi/images` comes with it."""
    paths = [PurePath(top.path) for top in tops]
    apart = len({path.parent for path in paths}) > 1
    repeated = Counter(name_key(lot.name) for lot in lots)
    for lot, path in zip(lots, paths, strict=True):
        never = lot.kind == Kind.NEVER or (
            not lot.name.isdecimal() and kinds_of([lot.name], path.parent.parts) == [Kind.NEVER]
        )
        vague = _says_nothing(lot.name) or (lot.kind == Kind.LOT and repeated[lot.name] > 1)
        if never or (apart and vague):
            lot.name = nearest_name(path.parent) or lot.name


def _side_by_side(named: Sequence[Lot]) -> tuple[bool, str]:
    """Whether each of several named folders is a class, and any doubt about that."""
    nested = [lot for lot in named if any(one.kind == Kind.NAME for one in lot.lots.values())]
    if not nested:
        return True, ""
    holders: dict[str, set[str]] = {}
    for lot in nested:
        for inner in lot.lots.values():
            holders.setdefault(name_key(inner.name), set()).add(lot.name)
    if all(not _unwrapped(lot)[0].lots for lot in nested):  # each wraps one folder of pictures
        if len(holders) == 1 < len(nested) or all(_unwrapped(o)[0].name == o.name for o in nested):
            return True, ""
        return True, f"'{nested[0].name}' holds one folder, and either could name the class."
    for key, names in holders.items():
        if len(names) > 1:
            inner = next(lot.lots[key] for lot in nested if key in lot.lots)
            return False, f"{quoted(sorted(names))} each hold a folder '{inner.name}'."
    for lot in nested:
        usual = (lot.size - lot.loose) / len(lot.lots)
        if len(lot.lots) > 1 and lot.loose > 1 and 2 * lot.loose >= usual:
            return True, _mixed(lot, [*lot.lots.values()])
    if len(named) > 2 * len(nested):
        return True, f"'{nested[0].name}' holds folders, and the folders beside it hold pictures."
    return False, ""


def _within(top: Lot) -> Sorting:
    """The classes of one folder."""
    lot, passed = _unwrapped(top)
    inner = list(lot.lots.values())
    if not inner:
        return _whole(lot) + passed
    sorted_away = sum(one.size for one in inner)
    if len(inner) == 1 and inner[0].lots:
        deeper = _within(inner[0]) + _strays(lot.pictures + lot.strays) + passed
        if len(deeper.classes) > 1:
            return replace(deeper, doubt=_mixed(lot, inner))
    if any(held_out for _, held_out in lot.pictures) and not all(h for _, h in lot.pictures):
        doubt = f"The folders in '{lot.name}' could be classes, or halves of one class."
        return replace(_whole(lot) + passed, doubt=doubt)
    if len(inner) == 1 and not _says_nothing(lot.name):
        return _whole(lot) + passed
    if lot.loose > sorted_away / len(inner):
        likelier = _whole(lot) if lot.loose > sorted_away else _inner(lot)
        return replace(likelier + passed, doubt=_mixed(lot, inner))
    return replace(_inner(lot) + passed, doubt=_doubt_about(inner))


def _mixed(lot: Lot, inner: Sequence[Lot]) -> str:
    pictures = "a picture" if lot.loose == 1 else f"{lot.loose:,} pictures"
    return f"'{lot.name}' holds {pictures} of its own beside {quoted(o.name for o in inner)}."


def _doubt_about(classes: Sequence[Lot]) -> str:
    if all(one.kind != Kind.NAME for one in classes):
        return f"{quoted(one.name for one in classes)} could be classes, or batches of one class."
    for one in classes:
        if len(one.lots) > 1 and _says_nothing(one.name):
            return f"'{one.name}' could be a class, or hold the class folders."
    # Stations that each saw some of the species, or species that each come in some states.
    parted = [one for one in classes if 2 * one.loose < one.size]
    inner = [[lot for lot in one.lots.values() if lot.kind == Kind.NAME] for one in parted]
    seen = Counter(name_key(lot.name) for lots in inner for lot in lots if not is_a_view(lot.name))
    if len(seen) > 1 and max(seen.values()) > 1 and 2 * sum(map(bool, inner)) > len(classes):
        return f"{quoted(one.name for one in parted)} hold folders of the same names."
    return ""
