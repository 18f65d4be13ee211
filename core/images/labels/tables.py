"""The rows of a table of labels or marks, as people, spreadsheets and other tools save one."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from handful.core.common.boxes import Box
from handful.core.common.cells import DELIMITERS, LINES_ABOVE_HEADER, NO_VALUE, Record, records
from handful.core.errors import HandfulError
from handful.core.images import formats
from handful.core.images.labels.columns import (
    Column,
    known_titles,
    labels_of,
    path_column,
    titled,
)
from handful.core.images.labels.exports import read_export, studio_rows
from handful.core.images.labels.matching import is_picture
from handful.core.images.labels.rows import ROUNDING, SHARES, Row, Table, from_corner
from handful.core.images.labels.text_files import text_of
from handful.core.images.sources import Source

_HEADERLESS = {2: ["path", "label"], 6: ["path", *Box._fields, "label"]}
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|N/A|REF!|VALUE!|DIV/0!)")
_JSON = re.compile(r'\[\s*\{\s*".*\]|\{\s*".*\}', re.DOTALL)


class NoHeader(HandfulError):
    """Nothing shows that the table is about pictures."""


def read_table(source: Source, column: str = "") -> Table:
    """`column` is the title of the one that holds the labels, where the user has chosen."""
    if formats.suffix_of(source.path) == ".json":
        return read_export(source)
    header, body = _header_and_body(source)
    columns = [Column(title, [cells[at] for _, cells in body]) for at, title in enumerate(header)]
    path = path_column(columns)
    others = [one for one in columns if one is not path and not one.names_files]
    sides = _side_columns(others, source)
    labels = labels_of(others, column, with_boxes=bool(sides))
    if path is None or not (sides or labels.columns) or (labels.guessed and not path.names_files):
        raise NoHeader(
            f"{source.path} has no header that names its columns. Call the pictures' column "
            "'path' or 'filename', and the classes' column 'label' or 'class'."
        )
    wheres = [f"Line {line} of {source.path}" for line, _ in body]
    boxes, faults, in_pixels = _boxes(sides, wheres)
    rest = [one for one in columns if one is not path]
    folders, splits, copies = (
        next((one.cells for one in titled(role, rest)), [""] * len(body))
        for role in ("folder", "split", "copy")
    )
    rows: list[Row] = []
    for at, where in enumerate(wheres):
        written, size = _in_folder(path.cells[at], folders[at]), None if in_pixels else SHARES
        row = Row(
            where, written, "", boxes[at], size, splits[at], copies[at], faults.get(where, "")
        )
        if (box := row.box) and not (box.left < box.right and box.top < box.bottom):
            advice = "left must be less than right, and top than bottom"
            row = replace(row, box=None, fault=f"{where} has an empty mark: {advice}.")
        rows += [one for label in labels.at(at) for one in _labelled(row, label)] or [row]
    from_studio = any(_JSON.fullmatch(cell) for one in labels.columns[:1] for cell in one.values)
    return Table(
        source,
        tuple(row for row in rows if row.path or row.label),
        has_labels=bool(labels.columns),
        has_boxes=bool(sides) or from_studio,
        exported=labels.one_hot or from_studio,
        holds_answers=bool(titled("status", others)) and not labels.one_hot,
        holds_counts=any(one.title.startswith("count: ") for one in others),
        columns=() if labels.one_hot else tuple(one.title for one in labels.columns),
        rivalled=labels.rivalled,
        guessed=labels.guessed and not source.path.endswith("_classes.csv"),  # Roboflow's
    )


def _header_and_body(source: Source) -> tuple[list[str], list[Record]]:
    """Every record of the body is as wide as the header."""
    if formats.suffix_of(source.path) in formats.WORKBOOK_SUFFIXES:
        raise NoHeader(f"{source.path} is a workbook. Save its sheet as 'CSV UTF-8'.")
    text = text_of(source)
    headers = [(delimiter, *one) for delimiter in DELIMITERS for one in _headers(text, delimiter)]
    if not headers:
        return [], []
    delimiter, start, header = max(headers, key=lambda one: (known_titles(one[2]), len(one[2])))
    body = []
    for line, cells in records(text, delimiter, strict_in=source.path):
        if line > start and any(cells[len(header) :]):
            raise (HandfulError if known_titles(header) > 1 else NoHeader)(
                f"Line {line} of {source.path} has more cells than the header. "
                f"Put quotation marks round a cell that holds {delimiter!r}."
            )
        if line > start and cells != header:  # tables that were joined repeat their header
            body.append((line, (cells + [""] * len(header))[: len(header)]))
    return header, body


def _headers(text: str, delimiter: str) -> Iterator[Record]:
    """The lines that could be the header: those above the first file name."""
    start = [*islice(records(text, delimiter), LINES_ABOVE_HEADER)]
    above = [*takewhile(lambda record: not any(map(is_picture, record[1])), start)]
    for line, cells in above:
        if len(cells) > 1 and (known_titles(cells) > 1 or len(above) < len(start)):
            yield line, cells
    if start and not above and (header := _HEADERLESS.get(len(first := start[0][1]))):
        yield 0, header if is_picture(first[0]) else header[::-1]


def _in_folder(path: str, folder: str) -> str:
    bare = path and not re.search(r"[/\\]", path)
    return "/".join([folder.rstrip("/\\"), path]) if bare and folder else path


def _labelled(row: Row, label: str) -> list[Row]:
    if _SPREADSHEET_ERROR.fullmatch(label):
        raise HandfulError(
            f"{row.where} has the spreadsheet error {label} for a label. Correct it."
        )
    if not _JSON.fullmatch(label):
        return [replace(row, label=label)]
    try:
        return [*studio_rows(row, json.loads(label))]
    except (ValueError, LookupError, TypeError) as error:
        raise HandfulError(f"{row.where} has damaged JSON for a label. Export it again.") from error


def _side_columns(columns: Sequence[Column], source: Source) -> list[Column]:
    """Left and top, and then right and bottom, or else width and height."""
    found = {
        role: some[0]
        for role in (*Box._fields, "width", "height")
        if (some := titled(role, columns))
    }
    for roles in (Box._fields, ("left", "top", "width", "height")):
        if found.keys() >= set(roles):
            return [found[role] for role in roles]
    if len(missing := [side for side in Box._fields if side not in found]) == 1:
        raise HandfulError(f"{source.path} has no column '{missing[0]}', which a mark needs.")
    return []


def _boxes(
    sides: Sequence[Column], wheres: Sequence[str]
) -> tuple[list[Box | None], dict[str, str], bool]:
    """Each row's box, why some have none, and whether the table's are in pixels."""
    boxes, faults = list[Box | None](), dict[str, str]()
    build = Box if titled("right", sides) else from_corner
    for where, *cells in zip(wheres, *(one.cells for one in sides), strict=True):
        blank = all(map(NO_VALUE.fullmatch, cells))
        try:
            boxes.append(None if blank else build(*(_number(cell, where) for cell in cells)))
        except HandfulError as error:
            boxes.append(None)
            faults[where] = str(error)
    numbers = [
        (side, where) for box, where in zip(boxes, wheres, strict=True) for side in box or ()
    ]
    large = [max(box) > 1 + ROUNDING for box in boxes if box]
    if 2 * sum(large) < len(large):  # among shares, a larger number is a slip
        return boxes, faults, False
    most, where = max(numbers, default=(0, ""))
    if 1 + ROUNDING < most <= 100 and any(side % 1 for side, _ in numbers):
        raise HandfulError(
            f"{where} has {most:g} for a side, which could be pixels, per cent or a slip. Give "
            "shares from 0 to 1, whole pixels, or per cent with the % sign."
        )
    return boxes, faults, most > 1 + ROUNDING


def _number(cell: str, where: str) -> float:
    written = unicodedata.normalize("NFKC", cell).replace(",", ".")
    if not (found := re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *(%?)", written)):
        raise HandfulError(f"{where} has '{cell}' for a side of its mark. Give a number.")
    return float(found[1]) / (100 if found[2] else 1)
