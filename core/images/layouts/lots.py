"""A tree of folders, without those that are halves of a data set or mere wrappers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from handful.core.common.names import name_key
from handful.core.images.layouts.folder_names import Half, Kind, half_of, is_unsorted, kinds_of
from handful.core.images.sources import Source
from handful.core.images.walking import Folder


@dataclass(eq=False)
class Lot:
    """A folder whose name might be a class's."""

    name: str
    kind: Kind = Kind.NAME
    pictures: list[tuple[Source, bool]] = field(default_factory=list)  # with "is held out"
    lots: dict[str, "Lot"] = field(default_factory=dict)  # by name key
    strays: list[tuple[Source, bool]] = field(default_factory=list)  # beside halves of classes

    def in_depth(self) -> Iterator[tuple[Source, bool]]:
        yield from self.pictures
        yield from self.strays
        for lot in self.lots.values():
            yield from lot.in_depth()

    @property
    def loose(self) -> int:
        return sum(source.problem is None for source, _ in self.pictures)

    @property
    def size(self) -> int:
        return sum(source.problem is None for source, _ in self.in_depth())

    def absorb(self, other: "Lot") -> None:
        self.pictures += other.pictures
        self.strays += other.strays
        for lot in other.lots.values():
            self.adopt(lot)

    def adopt(self, lot: "Lot") -> None:
        self.lots.setdefault(name_key(lot.name), Lot(lot.name, lot.kind)).absorb(lot)

    def hold_out(self) -> None:
        self.pictures = [(source, True) for source, _ in self.pictures]
        for lot in self.lots.values():
            lot.hold_out()


def lot_of(folder: Folder, *, literal: bool = False, above: Sequence[str] = ()) -> Lot:
    """Halves always dissolve into the folder. Unless `literal`, so do wrappers, cards and dates."""
    above = (*above[-1:], folder.name)
    inner = [lot_of(one, literal=literal, above=above) for one in folder.folders]
    kinds = kinds_of([one.name for one in inner], above)
    for one, source, kind in zip(inner, folder.folders, kinds, strict=True):
        # A year that holds nothing but months is a date.
        dated = kind == Kind.LOT and one.name.isdecimal() and source.folders and not one.lots
        one.kind = Kind.NEVER if dated else kind
    lot = Lot(folder.name, pictures=[(source, False) for source in folder.sources])
    others = _without_halves(lot, inner, literal)
    classes = any(one.kind == Kind.NAME for one in others)
    for one in others:
        if not literal and classes and not lot.pictures and is_unsorted(one.name):
            lot.strays += one.in_depth()
        elif not literal and _dissolves(one, others):
            lot.absorb(one)
        else:
            lot.adopt(one)
    return lot


def _dissolves(lot: Lot, level: Sequence[Lot]) -> bool:
    if lot.kind == Kind.NEVER:
        return True
    rest = [one for one in level if one.kind != Kind.NEVER]
    if any(one.kind == Kind.NAME for one in rest):
        return False
    # Numbered lots of nothing but pictures stay, for the caller to weigh.
    flat = len(rest) > 1 and not any(one.lots for one in rest)
    return not (flat and any(one.kind == Kind.LOT for one in rest))


def halves_among(level: Sequence[Lot]) -> dict[Lot, Half]:
    """A half needs its other half: one with the same other words, or with the same classes."""
    hinted = {lot: half for lot in level if (half := half_of(lot.name))}
    paired = {
        lot: half
        for lot, half in hinted.items()
        if any(
            half.held_out != its.held_out
            and (name_key(half.rest) == name_key(its.rest) or lot.lots.keys() & other.lots.keys())
            for other, its in hinted.items()
        )
    }
    if paired:
        return paired
    # `test/mango/` beside `mango/`: the training half has no folder of its own.
    beside = {name_key(lot.name) for lot in level if lot not in hinted}
    tests = {
        lot: half for lot, half in hinted.items() if half.held_out and lot.lots.keys() & beside
    }
    if tests:
        return tests
    # With nothing beside them, `train/` or `val/` and `test/` are wrappers.
    alone = all(lot in hinted or lot.kind == Kind.NEVER for lot in level)
    rests = {name_key(half.rest) for half in hinted.values()}
    wrap = rests == {""} or (len(rests) == 1 and all(lot.lots for lot in hinted))
    return dict.fromkeys(hinted, Half(False, "")) if alone and wrap else {}


def _without_halves(lot: Lot, level: list[Lot], literal: bool) -> list[Lot]:
    """Move the halves' content into `lot`. Returns the folders that are left."""
    halves = halves_among(level)
    others = [one for one in level if one not in halves]
    of_classes = any(one.lots for one in halves)
    if literal and others and not of_classes:
        return level
    # `mango/test/` among mango's own pictures.
    only_tests = all(half_of(one.name) == Half(True, "") for one in halves)
    loose_half = bool(lot.loose) and only_tests and not of_classes
    for one, half in halves.items():
        if half.held_out or loose_half:
            one.hold_out()
        if half.rest and not of_classes:  # mango_train beside mango_test
            lot.adopt(Lot(half.rest, pictures=one.pictures))
        else:
            lot.absorb(one)
    if not of_classes or len({half.held_out for half in halves.values()}) < 2:
        return others
    # What lies beside halves of class folders, or loose in one of them, has no label.
    lot.strays += lot.pictures + [picture for one in others for picture in one.in_depth()]
    lot.pictures = []
    return []
