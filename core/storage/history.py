"""Revisions. A change retires rows rather than deleting them, so undo only moves a pointer."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from handful.core.common.boxes import Box
from handful.core.storage.state import ClassRow, FiguresRow, ImageRow, Role, State
from handful.core.storage.vectors import words_digest

_TABLES = {"classes": ClassRow, "images": ImageRow, "figures": FiguresRow}
_UNDONE = (*_TABLES, "review_decisions")  # the review writes its own rows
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
    source, digest, scene, picked, boxes = cells
    marks = () if boxes == "[]" else tuple(Box(*map(float, box)) for box in json.loads(boxes))
    return ImageRow(id, class_id, session, Role(role), source, digest, scene, bool(picked), marks)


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


def label_of(database: sqlite3.Connection, revision: int) -> str | None:
    found = database.execute("SELECT label FROM revisions WHERE number = ?", [revision]).fetchone()
    return found[0] if found else None


def write_difference(
    database: sqlite3.Connection, revision: int, before: State, after: State
) -> None:
    """Make `revision` hold `after`. Any later one, which redo would reach, stays as it is."""
    ends = revision + 1 if label_of(database, revision + 1) is not None else None
    for table in _TABLES:
        old: Sequence[Any] = getattr(before, table)
        new: Sequence[Any] = getattr(after, table)
        kept = set(old) & set(new)
        gone = [{"at": revision, "id": row.id} for row in old if row not in kept]
        if ends is not None:
            database.executemany(
                f"""INSERT INTO {table} SELECT {_columns(table)}, :at + 1, died FROM {table}
                WHERE id = :id AND born <= :at AND (died IS NULL OR died > :at + 1)""",
                gone,
            )
        database.executemany(f"DELETE FROM {table} WHERE id = :id AND born = :at", gone)
        database.executemany(f"UPDATE {table} SET died = :at WHERE id = :id AND {_ALIVE}", gone)
        if added := [(*_cells(row), revision, ends) for row in new if row not in kept]:
            marks = ", ".join("?" * len(added[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", added)


def every_class(database: sqlite3.Connection) -> list[ClassRow]:
    """As each was at any revision."""
    return [_class(*row) for row in database.execute(f"SELECT {_columns('classes')} FROM classes")]


def images_without_pictures(database: sqlite3.Connection) -> list[ImageRow]:
    """A base model's images, as each was at any revision; the earliest first."""
    query = f"SELECT {_columns('images')} FROM images WHERE source = '' ORDER BY born, id"
    return [_image(*row) for row in database.execute(query)]


def forget_after(database: sqlite3.Connection, revision: int) -> bool:
    """Drop whatever redo could bring back. Returns whether there was any."""
    if not database.execute("DELETE FROM revisions WHERE number > ?", [revision]).rowcount:
        return False
    for table in _UNDONE:
        database.execute(f"DELETE FROM {table} WHERE born > ?", [revision])
        database.execute(f"UPDATE {table} SET died = NULL WHERE died > ?", [revision])
    return True


def forget_all_but(database: sqlite3.Connection, revision: int) -> None:
    forget_after(database, revision)
    database.execute("DELETE FROM revisions")
    for table in _UNDONE:
        database.execute(f"DELETE FROM {table} WHERE died IS NOT NULL")
    drop_unused_content(database)


def drop_unused_content(database: sqlite3.Connection) -> None:
    unused = "digest NOT IN (SELECT digest FROM images)"
    database.execute(f"DELETE FROM pictures WHERE {unused}")
    worded = {words_digest(row.name, row.description) for row in every_class(database)}
    others = database.execute(f"SELECT DISTINCT digest FROM embeddings WHERE {unused}").fetchall()
    database.executemany(
        "DELETE FROM embeddings WHERE digest = ?", (row for row in others if row[0] not in worded)
    )
