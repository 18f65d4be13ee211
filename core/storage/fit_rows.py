"""The rows of a large project's head. Like a class or an image, each lives for some revisions."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from handful.core.storage import history

Row = tuple[str, int, bytes | None]  # its kind, its id, and its bytes unless it has gone

_ALIVE = "(died IS NULL OR died > :at) AND +born <= :at"  # the plus picks the other's index


class Rewrite(NamedTuple):
    rows: Iterable[Row] = ()
    whole: bool = False  # they take the place of all rows, not just of those with their ids
    alone: bool = False  # the heads of all other revisions are outdated


def exist(database: sqlite3.Connection, revision: int) -> bool:
    query = f"SELECT 1 FROM fit_rows WHERE {_ALIVE}"
    return database.execute(query, {"at": revision}).fetchone() is not None


def read(database: sqlite3.Connection, revision: int) -> dict[str, list[bytes]]:
    """Each kind's, in order of id."""
    rows: dict[str, dict[int, bytes]] = defaultdict(dict)
    query = f"SELECT kind, id, checksum, data FROM fit_rows WHERE {_ALIVE}"
    for kind, number, checksum, data in database.execute(query, {"at": revision}):
        if zlib.crc32(data) != checksum:
            raise ValueError("A row of the head is not as it was written.")
        rows[kind][number] = data
    return {kind: [some[number] for number in sorted(some)] for kind, some in rows.items()}


def write(database: sqlite3.Connection, revision: int, rewrite: Rewrite) -> None:
    """A revision that is not the last must have had no rows."""
    ends, retire = history.end_of(database, revision), "UPDATE fit_rows SET died = :at"
    if rewrite.alone:
        database.execute("DELETE FROM fit_rows")
    elif rewrite.whole:
        database.execute(f"{retire} WHERE died IS NULL AND +born < :at", {"at": revision})
    for kind, number, data in rewrite.rows:
        if not rewrite.whole:
            row = {"at": revision, "kind": kind, "id": number}
            database.execute(f"{retire} WHERE died IS NULL AND kind = :kind AND id = :id", row)
        if data is not None:
            cells = kind, number, revision, ends, zlib.crc32(data), data
            database.execute("INSERT INTO fit_rows VALUES (?, ?, ?, ?, ?, ?)", cells)
