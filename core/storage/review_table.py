"""The images under review, kept in the project file but outside its undo history."""

import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from handful.core.common.arrays import Floats, Ints, pack_vectors, unpack_vectors
from handful.core.errors import HandfulError

if TYPE_CHECKING:
    from handful.core.storage.store import Store

# Embeddings have a table of their own, so that listing the images reads few pages.
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS review_images (
        id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL,
        digest BLOB, backbone TEXT, error TEXT)""",
    "CREATE TABLE IF NOT EXISTS review_embeddings (id INTEGER PRIMARY KEY, vector BLOB NOT NULL)",
    "CREATE TABLE IF NOT EXISTS review_version (id INTEGER PRIMARY KEY, version TEXT NOT NULL)",
)


class Entry(NamedTuple):
    id: int
    path: str
    digest: bytes | None
    backbone: str | None  # the fingerprint of the one that embedded it
    error: str | None


class Outcome(NamedTuple):
    path: str
    digest: bytes | None
    embedding: Floats | None
    error: str | None


def as_stored(embeddings: Floats) -> Floats:
    """Rounded as the table rounds them, so that answers are the same after a restart."""
    return unpack_vectors(pack_vectors(embeddings), embeddings.shape[-1]).reshape(embeddings.shape)


def _version(database: sqlite3.Connection) -> str:
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'review_version'").fetchone():
        return ""
    return next((row[0] for row in database.execute("SELECT version FROM review_version")), "")


class ReviewTable:
    def __init__(self, store: "Store") -> None:
        self._store = store

    def version(self) -> str:
        """Changes with every write, by this process or another."""
        with self._store.reading() as database:
            return _version(database)

    def entries(self) -> tuple[str, list[Entry]]:
        """The version, and every image in the order that it was added."""
        with self._store.reading() as database:
            if not (version := _version(database)):
                return version, []
            query = "SELECT id, path, digest, backbone, error FROM review_images ORDER BY id"
            return version, [Entry(*row) for row in database.execute(query)]

    def embeddings(self, ids: Ints, width: int) -> Floats:
        """[N, width], for a few thousand ids. Zeros where another process has removed one."""
        query = f"SELECT id, vector FROM review_embeddings WHERE id IN ({','.join('?' * len(ids))})"
        with self._store.reading() as database:
            found = dict(map(tuple, database.execute(query, ids.tolist())))
        missing = pack_vectors(np.zeros(width, np.float32))
        vectors = [found.get(each, missing) for each in ids.tolist()]
        if any(not isinstance(each, bytes) or len(each) != len(missing) for each in vectors):
            raise HandfulError("The stored review is damaged. Clear it, and add the images again.")
        return unpack_vectors(b"".join(vectors), width)

    def add(self, stamped_paths: Iterable[tuple[str, str, str | None]]) -> None:
        """Take (path, stamp, error). A known image starts over if it changed or was unreadable."""
        with self._writing() as database:
            database.executemany(
                """INSERT INTO review_images (path, stamp, error) VALUES (?, ?, ?)
                ON CONFLICT (path) DO UPDATE
                SET stamp = excluded.stamp, error = excluded.error, digest = NULL, backbone = NULL
                WHERE stamp != excluded.stamp OR error IS NOT NULL""",
                stamped_paths,
            )

    def record(self, outcomes: Sequence[Outcome], backbone: str) -> tuple[str, str]:
        """Store what reading gave. Returns the versions before and after."""
        with self._writing() as database:
            database.executemany(
                "UPDATE review_images SET digest = ?, backbone = ?, error = ? WHERE path = ?",
                [(each.digest, backbone, each.error, each.path) for each in outcomes],
            )
            database.executemany(
                "REPLACE INTO review_embeddings SELECT id, ? FROM review_images WHERE path = ?",
                [
                    (pack_vectors(each.embedding), each.path)
                    for each in outcomes
                    if each.embedding is not None
                ],
            )
            return _version(database), self._next_version

    def clear(self) -> None:
        with self._writing() as database:
            database.execute("DELETE FROM review_images")
            database.execute("DELETE FROM review_embeddings")
        self._store.compact()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self._next_version = uuid.uuid4().hex
        with self._store.writing() as database:
            for statement in _SCHEMA:
                database.execute(statement)
            yield database
            database.execute("REPLACE INTO review_version VALUES (1, ?)", [self._next_version])
