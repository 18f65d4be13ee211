"""Classes and marks from tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from handful.core.common.boxes import Box
from handful.core.common.names import means_unknown, name_key
from handful.core.errors import HandfulError
from handful.core.images.layouts import table_paths
from handful.core.images.layouts.classes import ClassFolder, Sorting, joined, refused
from handful.core.images.layouts.folder_names import held_out_among
from handful.core.images.layouts.tables import NoHeader, Row, Table, read_table
from handful.core.images.sources import Source
from handful.core.jobs import Job

Listing = tuple[Table, Mapping[str, Source]]  # with the picture that each written path means

# Many programs keep a plain list of classes in labels.txt.
_NAMED_FOR_LABELS = re.compile(r"(?:label|annotation)(?!.*\.txt$)", re.IGNORECASE)


def listing_of(source: Source, pictures: Sequence[Source], job: Job) -> Listing:
    """A table that the user named. Its pictures may be among those that came with it."""
    table = read_table(source)
    if not table.rows:
        raise HandfulError(f"{source.path} lists no pictures under its header.")
    paths = dict.fromkeys(row.path for row in table.rows if row.path)
    found = table_paths.among(source, paths, pictures) if pictures else {}
    if len(found) < len(paths):
        found |= table_paths.on_disk(source, paths, job)
    if copies := {row.copy: row.path for row in table.rows if row.copy and row.path not in found}:
        found |= {copies[key]: one for key, one in table_paths.on_disk(source, copies, job).items()}
    return table, found


def listings_among(
    tables: Sequence[Source], pictures: Sequence[Source]
) -> tuple[list[Listing], list[HandfulError]]:
    """Tables that lay among the pictures and label some, and why a likely one can't be read."""
    listings: list[Listing] = []
    failures = []
    for source in tables:
        name = PurePath(source.path).name
        try:
            table = read_table(source)
        except HandfulError as error:
            if is_meant_for_labels(source, error):
                failures.append(error)
            continue
        # Competitions ship a table of made-up labels, to show the form of an entry.
        if table.has_labels and "submission" not in name.lower():
            paths = {row.path for row in table.rows if row.path}
            if found := table_paths.among(source, paths, pictures):
                listings.append((table, found))
    return listings, failures


def is_meant_for_labels(source: Source, error: HandfulError) -> bool:
    """Whether a table that could not be read may matter. Most that lie about are other data."""
    named = _NAMED_FOR_LABELS.search(PurePath(source.path).name)
    return bool(named) or not isinstance(error, NoHeader)


def not_found(listings: Sequence[Listing]) -> tuple[Source, ...]:
    return tuple(
        Source(
            table_paths.missing(table.source, row.path) if row.path else table.source.path,
            problem=f"Line {row.line} of {PurePath(table.source.path).name} "
            + ("names it, but no such file was found, or several." if row.path else "has no path."),
        )
        for table, found in listings
        for row in table.rows
        if row.path not in found and (row.label or not table.has_labels)
    )


def by_labels(listings: Sequence[Listing]) -> Sorting:
    rows = [
        (t, row, found[row.path]) for t, found in listings for row in t.rows if row.path in found
    ]
    labelled = [one for one in rows if one[1].label and not means_unknown(one[1].label)]
    _refuse_two_labels(labelled)
    halves = zip(
        held_out_among(
            [PurePath(table.source.path).with_suffix("").parts for table, *_ in labelled]
        ),
        held_out_among([_route(row, source) for _, row, source in labelled]),
        strict=True,
    )
    parts = []
    for (_, row, source), held_out in zip(labelled, halves, strict=True):
        train, test = ((), (source,)) if row.held_out or any(held_out) else ((source,), ())
        boxes = {source.path: (row.box,)} if row.box else {}
        parts.append(Sorting((ClassFolder(row.label, train, test, boxes),)))
    taught = {source for *_, source in labelled}
    blank = (source for *_, source in rows if source not in taught)
    left_out = refused(blank, "The table gives it no class.", on_purpose=True)
    return joined([*parts, Sorting(left_out=left_out + not_found(listings))])


def _route(row: Row, source: Source) -> tuple[str, ...]:
    """Its folders, but for the one of its class, which may be called "train"."""
    return tuple(p for p in PurePath(source.path).parent.parts if p.lower() != row.label.lower())


def _refuse_two_labels(rows: Sequence[tuple[Table, Row, Source]]) -> None:
    """Only marks can say which part of a picture belongs to which class."""
    first: dict[Source, tuple[Table, Row]] = {}
    for table, row, source in rows:
        earlier_table, earlier = first.setdefault(source, (table, row))
        if name_key(earlier.label) != name_key(row.label) and not (row.box and earlier.box):
            raise HandfulError(
                f"{row.path} is '{earlier.label}' on line {earlier.line} of "
                f"{earlier_table.source.path}, and '{row.label}' on line {row.line} of "
                f"{table.source.path}. Keep one of them, or give each its mark."
            )


def marked(
    classes: Sequence[ClassFolder], table: Table, found: Mapping[str, Source] | None = None
) -> list[ClassFolder]:
    """A mark belongs to its picture's class, unless its label names another of these."""
    if not table.has_boxes:
        raise HandfulError(f"{table.source.path} has no columns left, top, right and bottom.")
    pictures = [source for one in classes for source in one.train + one.test]
    paths = {row.path for row in table.rows}
    if found is None:
        found = table_paths.among(table.source, paths, pictures)
    # A table of defects says nothing of the good parts beside them.
    if not found and not table_paths.is_at_home(table.source, paths, pictures):
        raise HandfulError(
            f"{table.source.path} lists none of those pictures. "
            "Its paths should start from the folder that it is in."
        )
    keys = {name_key(one.name) for one in classes}
    marks: dict[str, list[tuple[str, Box]]] = {}
    for row in table.rows:
        if row.box and row.path in found:
            key = name_key(row.label) if name_key(row.label) in keys else ""
            marks.setdefault(found[row.path].path, []).append((key, row.box))
    parts = [Sorting(tuple(classes))]
    for one in classes:
        for source, held_out in (*((s, False) for s in one.train), *((s, True) for s in one.test)):
            train, test = ((), (source,)) if held_out else ((source,), ())
            for key, box in marks.get(source.path, ()):
                part = replace(one, name=key or one.name, train=train, test=test)
                parts.append(Sorting((replace(part, boxes={source.path: (box,)}),)))
    return list(joined(parts).classes)
