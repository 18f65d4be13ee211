"""Revisions. A change retires rows rather than deleting them, so undo only moves a pointer."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from handful.core.storage.state import ClassRow, FiguresRow, ImageRow, Role, State

_TABLES = {"classes": ClassRow, "images": ImageRow, "figures": FiguresRow}


def _rows(database: sqlite3.Connection, table: str, revision: int) -> list[Any]:
    return database.execute(
        f"SELECT {', '.join(_TABLES[table]._fields)} FROM {table} "  # type: ignore[attr-defined]
        "WHERE born <= :at AND (died IS NULL OR died > :at) ORDER BY id",
        {"at": revision},
    ).fetchall()


def state_at(database: sqlite3.Connection, revision: int, next_id: int) -> State:
    classes = [ClassRow(*row) for row in _rows(database, "classes", revision)]
    images = [
        ImageRow(id, class_id, session, Role(role), source, digest)
        for id, class_id, session, role, source, digest in _rows(database, "images", revision)
    ]
    state = State(
        tuple(sorted(classes, key=lambda row: row.session)),
        tuple(images),
        tuple(FiguresRow(*row) for row in _rows(database, "figures", revision)),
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
    for table in _TABLES:
        old: Sequence[Any] = getattr(before, table)
        new: Sequence[Any] = getattr(after, table)
        kept = set(old) & set(new)
        database.executemany(
            f"UPDATE {table} SET died = :at WHERE id = :id AND born <= :at "
            "AND (died IS NULL OR died > :at)",
            ({"at": revision, "id": row.id} for row in old if row not in kept),
        )
        if added := [(*row, revision) for row in new if row not in kept]:
            marks = ", ".join("?" * len(added[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({marks}, NULL)", added)


def forget_after(database: sqlite3.Connection, revision: int) -> bool:
    """Drop whatever redo could bring back. Returns whether there was any."""
    if not database.execute("DELETE FROM revisions WHERE number > ?", [revision]).rowcount:
        return False
    for table in _TABLES:
        database.execute(f"DELETE FROM {table} WHERE born > ?", [revision])
        database.execute(f"UPDATE {table} SET died = NULL WHERE died > ?", [revision])
    return True


def forget_all_but(database: sqlite3.Connection, revision: int) -> None:
    forget_after(database, revision)
    database.execute("DELETE FROM revisions")
    for table in _TABLES:
        database.execute(f"DELETE FROM {table} WHERE died IS NOT NULL")
    drop_unused_content(database)


def drop_unused_content(database: sqlite3.Connection) -> None:
    for table in ("embeddings", "pictures"):
        database.execute(f"DELETE FROM {table} WHERE digest NOT IN (SELECT digest FROM images)")
