"""Rows as CSV that a spreadsheet opens correctly, or as JSON lines."""

import csv
import json
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple, TextIO

from handful.core.common.cells import guarded
from handful.core.common.files import written_whole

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
    # Python quotes a carriage return in a cell only if its own lines end with one.
    writer = csv.writer(SimpleNamespace(write=lambda line: stream.write(f"{line[:-2]}\n")))
    writer.writerow(map(_as_text, header))
    writer.writerows(map(_as_text, row) for row in rows)


def write_jsonl(stream: TextIO, header: Sequence[str], rows: Rows) -> None:
    for row in rows:
        stream.write(json.dumps(dict(zip(header, row, strict=True))) + "\n")


class Format(NamedTuple):
    title: str
    write: Callable[[TextIO, Sequence[str], Rows], None]

    def save(self, path: Path, header: Sequence[str], rows: Rows) -> None:
        with (
            written_whole(path) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as stream,
        ):
            self.write(stream, header, rows)


# By suffix. Each is an option of `sort`, and an entry of the window's Export menu.
FORMATS = {
    "csv": Format("Spreadsheet (CSV)", write_csv),
    "jsonl": Format("JSON lines", write_jsonl),
}
WRITERS = {kind: each.write for kind, each in FORMATS.items()}
save_csv = FORMATS["csv"].save
