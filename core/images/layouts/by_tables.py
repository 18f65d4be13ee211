"""Classes and marks from tables, be they typed or exported."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from handful.core.common.boxes import NO_OBJECT, UNNAMED
from handful.core.common.cells import NO_VALUE
from handful.core.common.names import loose_key, means_unknown, name_key
from handful.core.errors import HandfulError
from handful.core.images.labels import matching
from handful.core.images.labels.rows import Row, Table
from handful.core.images.layouts.classes import Example, Sorting, joined, refused
from handful.core.images.layouts.folder_names import half_of, held_out_among
from handful.core.images.sources import Source

_SEVERAL = "It shows several classes, and a picture gets one label in this project."

Match = tuple[Table, Row, Source]


def by_labels(tables: Sequence[Table], every_object: bool, known: str = "") -> Sorting:
    """Unless `every_object` is wanted, an export's picture of several classes is left out.

    `known` is any class of the project, for pictures of nothing to be kept under.
    """
    signs = any(row.label == "+" for one in tables for row in one.rows)  # then "-" is a class
    rows, mixed = _labelled(tables, every_object, signs)
    used = {source for *_, source in rows}.union(mixed)
    rest = [(one, *match) for one in tables for match in one.matches() if match[1] not in used]
    boxless = known and not rows and all(one.has_boxes for one in tables)
    faults = _faults(tables) if every_object else ()
    if every_object and (boxless or any(row.box for _, row, _ in rows)):
        stand_ins, reports = _unnamed(tables, rows, signs)
        rows, faults = rows + stand_ins, faults + reports
        # A picture that is listed with no box shows what is no object.
        nothing = rows[0][1].label if rows else known
        boxed = {source for _, row, source in rest if row.fault or row.box}
        empty = (one for one in rest if one[2] not in boxed)
        rows += [(one, replace(row, label=nothing, box=NO_OBJECT), it) for one, row, it in empty]
        rest = []
    by_table = held_out_among([PurePath(one.source.path).with_suffix("").parts for one, *_ in rows])
    by_folder = held_out_among([_route(row, source) for _, row, source in rows])
    examples = (
        Example(row.label, source, any(halves) or _is_test(row.split), row.box)
        for (_, row, source), *halves in zip(rows, by_table, by_folder, strict=True)
    )
    return joined(
        [
            Sorting(tuple(examples), faults),
            refused(mixed, _SEVERAL, on_purpose=True),
            refused(
                (source for *_, source in rest), "Its labels give it no class.", on_purpose=True
            ),
            not_found(tables),
        ]
    )


def _unnamed(
    tables: Sequence[Table], labelled: Sequence[Match], signs: bool
) -> tuple[list[Match], tuple[Source, ...]]:
    """For boxes of no one class: stand-ins, lest they be learned as background, and reports."""
    named = {source: (table, row) for table, row, source in labelled}
    stand_ins, reports = list[Match](), list[Source]()
    for row, source in (match for one in tables for match in one.matches()):
        if row.box and (row.crowd or not _names_a_class(row, signs)):
            reason = f"{row.where} has a box of no class, or a crowd. That is left out."
            reports.append(Source(source.path, problem=reason, on_purpose=True))
            if source in named:
                table, other = named[source]
                stand_ins.append((table, replace(other, box=UNNAMED), source))
    return stand_ins, tuple(reports)


def _names_a_class(row: Row, signs: bool) -> bool:
    none = NO_VALUE.fullmatch(row.label) and not (signs and row.label == "-")
    return not (none or means_unknown(row.label))


def _faults(tables: Sequence[Table]) -> tuple[Source, ...]:
    rows = (match for table in tables for match in table.matches())
    return tuple(Source(source.path, problem=row.fault) for row, source in rows if row.fault)


def _labelled(
    tables: Sequence[Table], every_object: bool, signs: bool
) -> tuple[list[Match], list[Source]]:
    """The rows that give a class, and the pictures that have too many."""
    of_picture: dict[Source, list[Match]] = defaultdict(list)
    for table in tables:
        for row, source in table.matches():
            if _names_a_class(row, signs) and not (every_object and (row.fault or row.crowd)):
                of_picture[source].append((table, row, source))
    rows, mixed = [], []
    for source, some in of_picture.items():
        (table, first, _), boxed = some[0], all(row.box for _, row, _ in some)
        other = next((r for _, r, _ in some if loose_key(r.label) != loose_key(first.label)), None)
        if other and table.exported and not (every_object and boxed):
            mixed.append(source)
        elif other and not boxed:  # only marks can say which part belongs to which class
            raise HandfulError(
                f"{first.path} has two labels, '{first.label}' ({first.where}) and "
                f"'{other.label}' ({other.where}). Keep one of them, or give each its mark."
            )
        else:  # an export that was converted has every box twice
            rows += [one for one in some if one[0] is table or not table.exported]
    return rows, mixed


def _is_test(split: str) -> bool:
    return (half := half_of(split)) is not None and half.held_out


def _route(row: Row, source: Source) -> tuple[str, ...]:
    """Its folders, but for the one of its class, which may be called "train"."""
    return tuple(p for p in PurePath(source.path).parent.parts if p.lower() != row.label.lower())


def not_found(tables: Sequence[Table]) -> Sorting:
    missing = (
        Source(
            matching.missing(table.source, row.path) if row.path else table.source.path,
            problem=f"{row.where} "
            + ("labels a picture that was not found, or several." if row.path else "has no path."),
        )
        for table in tables
        for row in table.rows
        if row.path not in table.found and (row.label or not table.has_labels)
    )
    return Sorting(left_out=tuple(missing))


def marked(sorting: Sorting, tables: Sequence[Table], every_object: bool = False) -> Sorting:
    """A mark belongs to its picture's class, unless its label names another of these."""
    names = {name_key(one.name): one.name for one in sorting.examples if one.name}
    marks: dict[str, list[tuple[Row, bool]]] = defaultdict(list)
    for table in tables:
        for row, source in table.matches():
            if row.box:
                marks[source.path].append((row, every_object or not table.exported))
    more = (
        one._replace(name=name, box=row.box)
        for one in sorting.examples
        for row, may_differ in marks.get(one.source.path, ())
        if name_key(name := names.get(name_key(row.label), one.name)) == name_key(one.name)
        or may_differ
    )
    faults = _faults(tables) if every_object else ()
    return replace(sorting, examples=(*sorting.examples, *more), left_out=sorting.left_out + faults)
