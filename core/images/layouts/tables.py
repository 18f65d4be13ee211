"""The rows of a table of labels or marks, as people and spreadsheets save one."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from handful.core.common.boxes import Box
from handful.core.common.cells import unguarded
from handful.core.errors import HandfulError
from handful.core.images import formats
from handful.core.images.layouts.folder_names import half_of
from handful.core.images.layouts.text_files import text_of
from handful.core.images.sources import Source

# The titles that each column may have, without case or punctuation; the surest first.
_TITLES = {
    "path": "path filepath imagepath imgpath filename filenames file imagename imagefile "
    "imagefilename relativepath image img photo picture imageid id name",
    "folder": "relativepath folder directory subfolder",
    "label": "label labels labelname classlabel classname class classes category categoryname "
    "species speciesname commonname scientificname taxon product productname defect defecttype",
    "copy": "copy",
    "split": "split subset set",
    "status": "status confidence",
    "left": "left xmin",
    "top": "top ymin",
    "right": "right xmax",
    "bottom": "bottom ymax",
}
_RANKS = {"phylum", "order", "family", "genus"}  # beside these, "class" is Mammalia or Aves
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_LINES_LOOKED_AT = 2000
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|N/A|REF!|VALUE!|DIV/0!)")
_ROUNDING = 0.02  # how far a share may stray past an edge


class NoHeader(HandfulError):
    """Nothing shows that the table is about pictures."""


@dataclass(frozen=True)
class Row:
    line: int
    path: str  # as written
    label: str
    box: Box | None
    held_out: bool
    copy: str  # where Handful's own export says that it copied the file


@dataclass(frozen=True)
class Table:
    source: Source
    rows: tuple[Row, ...]
    has_labels: bool
    has_boxes: bool
    holds_answers: bool  # Handful's own export, whose labels may be only the model's


def read_table(source: Source) -> Table:
    if formats.suffix_of(source.path) in formats.WORKBOOK_SUFFIXES:
        raise NoHeader(f"{source.path} is a workbook. Save its sheet as 'CSV UTF-8'.")
    text = text_of(source)
    try:
        delimiter, header_line, columns, width = _header(text, source.path)
        records = [one for one in _records(text, delimiter, strict=True) if one[0] > header_line]
    except csv.Error as error:
        raise HandfulError(
            f"{source.path} is not a well-formed table: {error}. Look for a stray quotation mark."
        ) from error
    sides = [side for side in Box._fields if side in columns]
    if 1 < len(sides) < 4:
        missing = next(side for side in Box._fields if side not in columns)
        raise HandfulError(f"{source.path} has no column '{missing}', which a mark needs.")
    rows = []
    for line, record in records:
        where = f"Line {line} of {source.path}"
        if any(record[width:]):
            raise HandfulError(
                f"{where} has more cells than the header. "
                f"Put quotation marks round a cell that holds {delimiter!r}."
            )
        if _columns(record) != columns:  # tables that were joined repeat their header
            cells = {role: record[at] if at < len(record) else "" for role, at in columns.items()}
            rows.append(_row(line, cells, where, boxed=len(sides) == 4))
    listed = tuple(row for row in rows if row.path or row.label)
    return Table(source, listed, "label" in columns, len(sides) == 4, "status" in columns)


def _records(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    # Spaces round a quoted cell are a typist's, and would be an error to a strict reader.
    text = re.sub(rf'" +(?={re.escape(delimiter)}|\r|\n|$)', '"', text)
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
    for record in reader:
        cells = [unguarded(cell.strip()) for cell in record]
        if any(cells):
            yield reader.line_num, cells


def _columns(record: Sequence[str]) -> dict[str, int]:
    titles = [re.sub(r"[\W_]", "", cell.casefold()) for cell in record]
    if "species" in titles and _RANKS.intersection(titles):
        titles = ["" if title == "class" else title for title in titles]
    columns: dict[str, int] = {}
    for role, usual in _TITLES.items():
        if title := next((title for title in usual.split() if title in titles), None):
            columns[role] = titles.index(title)
    if "folder" in columns and columns["folder"] == columns.get("path"):
        del columns["folder"]
    return columns


def _header(text: str, path: str) -> tuple[str, int, dict[str, int], int]:
    """The delimiter, the header's line, each column's place, and the header's width."""
    starts = {
        delimiter: list(islice(_records(text, delimiter, strict=False), _LINES_LOOKED_AT))
        for delimiter in _DELIMITERS
    }
    for delimiter, records in starts.items():
        for line, record in records[:_LINES_ABOVE_HEADER]:
            columns = _columns(record)
            if "path" in columns and columns.keys() & {"label", *Box._fields}:
                return delimiter, line, columns, len(record)
    for delimiter, records in starts.items():
        line, cells = records[0] if records else (0, [])
        pictures = [formats.suffix_of(cell) in formats.PICTURE_SUFFIXES for cell in cells]
        if sorted(pictures) == [False, True]:  # two columns and no header
            places = {"path": pictures.index(True), "label": pictures.index(False)}
            return delimiter, line - 1, places, 2
    refusal = HandfulError if any(map(_seems_to_label, starts.values())) else NoHeader
    raise refusal(
        f"{path} has no header that names its columns. Call the pictures' column 'path' or "
        "'filename', and the classes' column 'label' or 'class'."
    )


def _seems_to_label(records: Sequence[tuple[int, list[str]]]) -> bool:
    """Whether it lists pictures beside a few words that repeat, or beside columns of 0 and 1."""
    columns = list(zip(*(cells for _, cells in records[1:]), strict=False))
    listing = [
        all(formats.suffix_of(cell) in formats.PICTURE_SUFFIXES for cell in one) for one in columns
    ]
    values = [set(one) - {""} for one in columns]
    return any(listing) and (
        values.count({"0", "1"}) > 1
        or any(
            1 < len(some) <= (len(records) - 1) / 2 and all(cell[0].isalpha() for cell in some)
            for some, is_listing in zip(values, listing, strict=True)
            if not is_listing
        )
    )


def _row(line: int, cells: dict[str, str], where: str, *, boxed: bool) -> Row:
    label = cells.get("label", "")
    if _SPREADSHEET_ERROR.fullmatch(label):
        raise HandfulError(f"{where} has the spreadsheet error {label} for a label. Correct it.")
    sides = [cells[side] for side in Box._fields] if boxed else []
    half = half_of(cells.get("split", ""))
    held_out = half is not None and half.held_out
    box = _box(sides, where) if any(sides) else None
    path, folder = cells["path"], cells.get("folder", "").rstrip("/\\")
    if path and folder and not re.search(r"[/\\]", path):
        path = f"{folder}/{path}"
    return Row(line, path, label, box, held_out, cells.get("copy", ""))


def _box(sides: Sequence[str], where: str) -> Box:
    shares = []
    for title, written in zip(Box._fields, sides, strict=True):
        try:
            share = float(unicodedata.normalize("NFKC", written).replace(",", ".").rstrip("%"))
        except ValueError:
            share = float("nan")
        share /= 100 if written.endswith("%") else 1
        if not -_ROUNDING <= share <= 1 + _ROUNDING:
            raise HandfulError(
                f"{where} has '{written}' for {title}. A mark's sides are shares of the "
                "picture's width and height, from 0 to 1, and not pixels."
            )
        shares.append(min(max(share, 0.0), 1.0))
    box = Box(*shares)
    if box.left >= box.right or box.top >= box.bottom:
        raise HandfulError(
            f"{where} has an empty mark: left must be less than right, and top less than bottom."
        )
    return box
