"""Rows as CSV that a spreadsheet opens correctly, or as JSON lines."""

import csv
import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TextIO

from handful.core.common.answers import Prediction
from handful.core.common.cells import guarded, unguarded
from handful.core.common.files import written_whole
from handful.core.common.paths import reachable
from handful.core.errors import HandfulError
from handful.core.outputs.counts import NESTED, flat_columns, row_of

Cell = str | int | float | bool | list[float] | None
Rows = Iterable[Iterable[Cell]]


def _as_text(cell: Cell) -> Cell:
    if isinstance(cell, list):
        return json.dumps(cell)
    return guarded(cell) if isinstance(cell, str) else cell


def _starts_a_file(stream: TextIO) -> bool:
    with suppress(OSError):
        status = os.fstat(stream.fileno())
        return stat.S_ISREG(status.st_mode) and status.st_size == 0
    return False


def write_csv(stream: TextIO, header: Sequence[str], rows: Rows) -> None:
    """Write to a UTF-8 stream, row by row. None is an empty cell.

    Excel takes a file for UTF-8 only if it has a byte-order mark. A pipe or terminal gets none.
    """
    if _starts_a_file(stream):
        stream.write("\ufeff")
    add_csv(stream, header, chain([header], rows))


def add_csv(stream: TextIO, header: Sequence[str], rows: Rows) -> None:
    # Python quotes a carriage return in a cell only if its own lines end with one.
    writer = csv.writer(SimpleNamespace(write=lambda line: stream.write(f"{line[:-2]}\n")))
    writer.writerows(map(_as_text, row) for row in rows)


def read_csv(stream: TextIO) -> Iterator[dict[str, Any]]:
    """A table of no rows gives an empty one, for its columns."""
    reader = csv.reader(stream)
    header = next(reader, [])
    for cells in chain([next(reader, [])], reader):
        yield dict.fromkeys(header) | dict(zip(header, map(unguarded, cells), strict=False))


def write_jsonl(stream: TextIO, header: Sequence[str], rows: Rows) -> None:
    for row in rows:
        stream.write(json.dumps(dict(zip(header, row, strict=True))) + "\n")


def read_jsonl(stream: TextIO) -> Iterator[dict[str, Any]]:
    for line in stream:
        with suppress(ValueError):  # a power cut may tear a line
            if isinstance(row := json.loads(line), dict):
                yield row


def rows_of(answers: Iterable[Prediction], columns: Sequence[str]) -> Rows:
    return (row_of(answer, columns).values() for answer in answers)


class Format(NamedTuple):
    title: str
    write: Callable[[TextIO, Sequence[str], Rows], None]
    add: Callable[[TextIO, Sequence[str], Rows], None]  # to a table that has been started
    read: Callable[[TextIO], Iterator[dict[str, Any]]]
    nested: bool = False  # a cell may hold a list or a record

    def columns(self, usual: Sequence[str], counted: Sequence[str]) -> tuple[str, ...]:
        """With those of the `counted` classes, if there are any."""
        more = NESTED if self.nested else flat_columns(counted)
        return tuple(dict.fromkeys((*usual, *(more if counted else ()))))

    def rows_in(self, path: Path) -> Iterator[dict[str, Any]]:
        try:
            with reachable(path).open(encoding="utf-8-sig", errors="replace", newline="") as stream:
                yield from self.read(stream)
        except FileNotFoundError:
            return
        except (OSError, csv.Error) as error:
            cause = getattr(error, "strerror", error)
            raise HandfulError(f"Could not read {path}: {cause}.") from error

    def columns_in(self, path: Path) -> list[str]:
        return [*next(self.rows_in(path), ())]

    def save(self, path: Path, header: Sequence[str], rows: Rows) -> None:
        with (
            written_whole(path) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as stream,
        ):
            self.write(stream, header, rows)


# By suffix. Each is an option of `sort`, and an entry of the window's Export menu.
FORMATS = {
    "csv": Format("Spreadsheet (CSV)", write_csv, add_csv, read_csv),
    "jsonl": Format("JSON lines", write_jsonl, write_jsonl, read_jsonl, nested=True),
}
WRITERS = {kind: each.write for kind, each in FORMATS.items()}
save_csv = FORMATS["csv"].save
