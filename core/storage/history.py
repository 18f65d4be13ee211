"""Revisions. A change retires rows rather than deleting them, so undo only moves a pointer."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from operator import attrgetter
from typing import Any, NamedTuple

from handful.core.common.boxes import Box
from handful.core.storage.state import ClassRow, FiguresRow, ImageRow, Role, State, difference
from handful.core.storage.vectors import words_digest

_TABLES = {"classes": ClassRow, "images": ImageRow, "figures": FiguresRow}
_UNDONE = (*_TABLES, "review_decisions", "fit_rows")  # those two are written elsewhere
_ALIVE = "born <= :at AND (died IS NULL OR died > :at)"


class Recast(NamedTuple):
    """What takes the place of a base model's own, in every revision."""

    classes: Mapping[bytes, tuple[bytes, bytes]]  # carried digests -> carried mean and digests
    images: Mapping[bytes, bytes | None]  # by digest; None drops the image

    def applied(self, state: State) -> State:
        def recast(row: ClassRow) -> ClassRow:
            mean, digests = self.classes.get(row.carried_digests, (b"", b""))
            return row._replace(carried_mean=mean, carried_digests=digests)

        images = (
            row._replace(digest=digest)
            for row in state.images
            if (digest := row.digest if row.source else self.images[row.digest])
        )
        return replace(state, classes=tuple(map(recast, state.classes)), images=tuple(images))

    def write(self, database: sqlite3.Connection) -> None:
        classes = "SELECT carried_digests, rowid FROM classes WHERE length(carried_digests) > 0"
        database.executemany(
            "UPDATE classes SET carried_mean = ?, carried_digests = ? WHERE rowid = ?",
            [(*self.classes[digests], row) for digests, row in database.execute(classes)],
        )
        images = database.execute("SELECT digest, rowid FROM images WHERE source = ''")
        changes = [(self.images[digest] or b"", row) for digest, row in images]
        database.executemany("UPDATE images SET digest = ? WHERE rowid = ?", changes)
        database.execute("DELETE FROM images WHERE length(digest) = 0")


def _columns(table: str) -> str:
    return ", ".join(_TABLES[table]._fields)  # type: ignore[attr-defined]


def _rows(database: sqlite3.Connection, table: str, revision: int) -> list[Any]:
    query = f"SELECT {_columns(table)} FROM {table} WHERE {_ALIVE} ORDER BY id"
    return database.execute(query, {"at": revision}).fetchall()


def _class(*cells: Any) -> ClassRow:
    row = ClassRow(*cells)
    return row._replace(by_name=bool(row.by_name))


def _image(id: int, class_id: int, session: int, role: str, *cells: Any) -> ImageRow:
    source, digest, scene, picked, boxes, complete, rejected = cells
    said = bool(picked), _boxes(boxes), bool(complete), _boxes(rejected)
    return ImageRow(id, class_id, session, Role(role), source, digest, scene, *said)


def _boxes(cell: str) -> tuple[Box, ...]:
    return () if cell == "[]" else tuple(Box(*map(float, box)) for box in json.loads(cell))


def _figures(id: int, *tallies: str) -> FiguresRow:
    return FiguresRow(id, *(tuple(map(float, json.loads(tally))) for tally in tallies))


def _cells(row: Sequence[Any]) -> list[Any]:
    return [json.dumps(cell) if isinstance(cell, tuple) else cell for cell in row]


def state_at(database: sqlite3.Connection, revision: int, next_id: int) -> State:
    classes = [_class(*row) for row in _rows(database, "classes", revision)]
    images = [_image(*row) for row in _rows(database, "images", revision)]
    state = State(
        tuple(sorted(classes, key=lambda row: row.session)),
        tuple(images),
        tuple(_figures(*row) for row in _rows(database, "figures", revision)),
        next_id,
    )
    if any(image.class_id not in state.places for image in images) or state.without_examples():
        raise ValueError("The classes and their images disagree.")
    return state


def state_beside(database: sqlite3.Connection, state: State, now: int, revision: int) -> State:
    """As `state_at`, from the `state` at the revision `now`, reading only the rows that differ."""
    tables: dict[str, Any] = {}
    differs = "(born > :early AND born <= :late OR died > :early AND died <= :late)"
    span = {"early": min(now, revision), "late": max(now, revision), "at": revision}
    for table, row_of in (("classes", _class), ("images", _image), ("figures", _figures)):
        query = f"SELECT {_ALIVE}, {_columns(table)} FROM {table} WHERE {differs}"
        if found := database.execute(query, span).fetchall():
            ids = {cells[1] for cells in found}
            rows = [row for row in getattr(state, table) if row.id not in ids]
            rows += (row_of(*cells) for alive, *cells in found if alive)
            order = ("session", "id") if table == "classes" else ("id",)
            tables[table] = tuple(sorted(rows, key=attrgetter(*order)))
    return replace(state, **tables)


def end_of(database: sqlite3.Connection, revision: int) -> int | None:
    """When a row dies that is to count at this revision and no other."""
    return revision + 1 if label_of(database, revision + 1) is not None else None


def label_of(database: sqlite3.Connection, revision: int) -> str | None:
    found = database.execute("SELECT label FROM revisions WHERE number = ?", [revision]).fetchone()
    return found[0] if found else None


def write_difference(
    database: sqlite3.Connection, revision: int, before: State, after: State
) -> None:
    """Make `revision` hold `after`. Any later one, which redo would reach, stays as it is."""
    ends = end_of(database, revision)
    for table in _TABLES:
        old, new = difference(getattr(before, table), getattr(after, table))
        gone = [{"at": revision, "id": row.id} for row in old]
        if ends is not None:
            database.executemany(
                f"""INSERT INTO {table} SELECT {_columns(table)}, :at + 1, died FROM {table}
                WHERE id = :id AND born <= :at AND (died IS NULL OR died > :at + 1)""",
                gone,
            )
        database.executemany(f"DELETE FROM {table} WHERE id = :id AND born = :at", gone)
        database.executemany(f"UPDATE {table} SET died = :at WHERE id = :id AND {_ALIVE}", gone)
        if added := [(*_cells(row), revision, ends) for row in new]:
            marks = ", ".join("?" * len(added[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", added)


def every_class(database: sqlite3.Connection) -> list[ClassRow]:
    """As each was at any revision."""
    return [_class(*row) for row in database.execute(f"SELECT {_columns('classes')} FROM classes")]


def images_without_pictures(database: sqlite3.Connection) -> list[ImageRow]:
    """A base model's images, as each was at any revision; the earliest first."""
    query = f"SELECT {_columns('images')} FROM images WHERE source = '' ORDER BY born, id"
    return [_image(*row) for row in database.execute(query)]


def forget_after(database: sqlite3.Connection, revision: int) -> set[bytes]:
    """Drop whatever redo could bring back. Returns the digests of its pictures and names."""
    if not database.execute("DELETE FROM revisions WHERE number > ?", [revision]).rowcount:
        return set()
    images = database.execute("SELECT digest FROM images WHERE born > ?", [revision])
    names = database.execute("SELECT name, description FROM classes WHERE born > ?", [revision])
    digests = {digest for (digest,) in images} | set(starmap(words_digest, names))
    for table in _UNDONE:
        database.execute(f"DELETE FROM {table} WHERE born > ?", [revision])
        database.execute(f"UPDATE {table} SET died = NULL WHERE died > ?", [revision])
    return digests


def forget_all_but(database: sqlite3.Connection, revision: int) -> None:
    forget_after(database, revision)
    database.execute("DELETE FROM revisions")
    for table in _UNDONE:
        database.execute(f"DELETE FROM {table} WHERE died IS NOT NULL")
    drop_unused_content(database)


def drop_unused_content(database: sqlite3.Connection, among: set[bytes] | None = None) -> None:
    """The pictures and embeddings that no revision needs: all, or those of some digests."""
    if among is None:
        stored = database.execute("SELECT digest FROM pictures UNION SELECT digest FROM embeddings")
        among = {digest for (digest,) in stored}
    among = among.difference(digest for (digest,) in database.execute("SELECT digest FROM images"))
    among -= set(starmap(words_digest, database.execute("SELECT name, description FROM classes")))
    for table in ("pictures", "embeddings"):
        database.executemany(f"DELETE FROM {table} WHERE digest = ?", zip(among))
