"""The images under review, kept in the project file but outside its undo history."""

import json
import os
import sqlite3
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any, NamedTuple, Protocol

import numpy as np

from handful.core.common.arrays import Floats, Ints, pack_vectors, unpack_vectors
from handful.core.common.detections import Detections
from handful.core.errors import HandfulError

_OBJECTS = """CREATE TABLE review_objects (
    id INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, boxes BLOB NOT NULL)"""
_NOTES = "CREATE TABLE review_notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
_SINCE_5 = ("sighting BLOB", "site TEXT", "shift REAL")
# What is large has a table of its own, so that listing the images reads few pages.
SCHEMA = (
    f"""CREATE TABLE review_images (
        id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL,
        root TEXT, batch INTEGER NOT NULL, digest BLOB, backbone TEXT, error TEXT,
        captured TEXT, follows INTEGER, copy TEXT, {", ".join(_SINCE_5)})""",
    "CREATE TABLE review_embeddings (id INTEGER PRIMARY KEY, vector BLOB NOT NULL)",
    "CREATE TABLE review_pasted (id INTEGER PRIMARY KEY, content BLOB NOT NULL)",
    """CREATE TABLE review_batches (
        number INTEGER PRIMARY KEY, name TEXT NOT NULL, added TEXT NOT NULL)""",
    """CREATE TABLE review_decisions (
        digest BLOB NOT NULL, class_id INTEGER, born INTEGER NOT NULL, died INTEGER)""",
    "CREATE INDEX review_decisions_by_digest ON review_decisions (digest)",
    "CREATE TABLE review_witnesses (class_id INTEGER PRIMARY KEY, digests BLOB NOT NULL)",
    """CREATE TABLE review_checks (
        digest BLOB NOT NULL, class_id INTEGER NOT NULL, confidence REAL NOT NULL)""",
    "CREATE TABLE review_version (id INTEGER PRIMARY KEY, version TEXT NOT NULL)",
    _OBJECTS,
    _NOTES,
)
HALF_PAGE = 8100  # bytes, less what the file needs for a row
CHANGED = "Changed files"  # a batch's name
_OF_AN_IMAGE = ("images", "embeddings", "pasted", "objects")
_OF_THE_LIST = (*_OF_AN_IMAGE, "batches", "checks")
_DAMAGED = "The stored review is damaged. Clear it, and add the images again."
_FIGURES = ("chances", "namings", "familiarity")
_BOX = np.dtype([("boxes", "<f4", 4), ("classes", "<i4"), *((it, "<f4") for it in _FIGURES)])


def _squeezed(vector: bytes) -> bytes:
    """A row over half a page would take a whole one. A close look's packs to well under that."""
    return vector if len(vector) <= HALF_PAGE else min(vector, zlib.compress(vector, 1), key=len)


def _unsqueezed(stored: object, size: int) -> bytes:
    """Of another size if it is damaged."""
    if not isinstance(stored, bytes):
        return b""
    try:
        return stored if len(stored) == size else zlib.decompressobj().decompress(stored, size + 1)
    except zlib.error:
        return b""


def _packed(found: Detections) -> bytes:
    boxes = np.empty(len(found.boxes), _BOX)
    for name in ("boxes", "classes", *_FIGURES):
        boxes[name] = getattr(found, name)
    return boxes.tobytes()


def _unpacked(stamp: object, stored: object) -> Detections:
    if not (isinstance(stamp, int) and isinstance(stored, bytes)) or len(stored) % _BOX.itemsize:
        raise HandfulError(_DAMAGED)
    boxes = np.frombuffer(stored, _BOX)
    return Detections(
        **{name: boxes[name] for name in ("boxes", "classes", *_FIGURES)}, stamp=stamp
    )


class Entry(NamedTuple):
    id: int
    path: str
    stamp: str  # of the file when it was listed or read; empty if there was none
    root: str | None  # the folder that it was added with; None for a pasted picture
    batch: int
    digest: bytes | None
    backbone: str | None  # the fingerprint of the one that embedded it
    error: str | None
    captured: str | None
    follows: int | None  # the id of the frame before it in a burst; 0 for none, None if unasked
    copy: str | None  # where an export last put it
    sighting: bytes | None = None  # packed
    site: str | None = None  # the user's, in place of its folder's name
    shift: float | None = None  # seconds that its camera's clock was behind


class Placing(NamedTuple):
    site: str | None = None
    shift: float | None = None


class Arrival(NamedTuple):
    path: str
    stamp: str
    root: str | None
    error: str | None
    content: bytes | None  # of a pasted picture
    placing: Placing = Placing()


class Outcome(NamedTuple):
    path: str
    stamp: str
    digest: bytes | None
    embedding: Floats | None
    error: str | None
    captured: str | None
    detections: Detections | None = None
    sighting: bytes | None = None


class Batch(NamedTuple):
    """What was added in one go."""

    number: int
    name: str
    added: str  # ISO date and time


class Listing(NamedTuple):
    version: str
    entries: list[Entry]  # in order of arrival
    batches: tuple[Batch, ...]
    pasted: list[int]
    notes: dict[str, Any]


class Keeper(Protocol):
    def reading(self) -> AbstractContextManager[sqlite3.Connection]: ...

    def writing(self) -> AbstractContextManager[sqlite3.Connection]: ...

    def compact(self) -> None: ...


def migrate_from_1(database: sqlite3.Connection) -> None:
    """The first release made its three tables on first use. Their images become one batch."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    reviewed = "review_images" in tables
    if reviewed:
        database.execute("ALTER TABLE review_images RENAME TO first_images")
    for statement in SCHEMA:
        if statement.split()[2] not in tables - {"review_images"}:
            database.execute(statement)
    if not reviewed:
        return
    # The first and last in order share what all share.
    ends = database.execute("SELECT min(path), max(path) FROM first_images").fetchone()
    if ends[0] is not None:
        root = os.path.dirname(os.path.commonprefix(ends))  # noqa: PTH120, RUF071
        database.execute(
            """INSERT INTO review_images (id, path, stamp, root, batch, digest, backbone, error)
            SELECT id, path, stamp, ?, 1, digest, backbone, error FROM first_images""",
            [root],
        )
        _open_batch(database, os.path.basename(root) or "Earlier pictures")  # noqa: PTH119
    database.execute("DROP TABLE first_images")


def migrate_from_4(database: sqlite3.Connection) -> None:
    """A file that began at format 1 has all this by now."""
    for table in (_OBJECTS, _NOTES):
        database.execute(table.replace("TABLE", "TABLE IF NOT EXISTS"))
    present = {row[1] for row in database.execute("PRAGMA table_info(review_images)")}
    for column in _SINCE_5:
        if column.split()[0] not in present:
            database.execute(f"ALTER TABLE review_images ADD COLUMN {column}")


def _version(database: sqlite3.Connection) -> str:
    return next((row[0] for row in database.execute("SELECT version FROM review_version")), "")


def _notes(database: sqlite3.Connection) -> dict[str, Any]:
    try:
        return {key: json.loads(it) for key, it in database.execute("SELECT * FROM review_notes")}
    except ValueError as error:
        raise HandfulError(_DAMAGED) from error


def _open_batch(database: sqlite3.Connection, name: str) -> int | None:
    added = datetime.now().isoformat(timespec="seconds")
    query = "INSERT INTO review_batches (name, added) VALUES (?, ?)"
    return database.execute(query, [name, added]).lastrowid


def _remove(database: sqlite3.Connection, ids: Iterable[int]) -> None:
    rows = [(each,) for each in ids]
    for table in _OF_AN_IMAGE:
        database.executemany(f"DELETE FROM review_{table} WHERE id = ?", rows)


class ReviewTable:
    def __init__(self, store: Keeper) -> None:
        self._store = store

    def version(self) -> str:
        """Changes with every write, by this process or another."""
        with self._store.reading() as database:
            return _version(database)

    def listing(self, after: int = 0) -> Listing:
        """Of the images whose id is past `after`."""
        images = f"SELECT {', '.join(Entry._fields)} FROM review_images WHERE id > ? ORDER BY id"
        batches = "SELECT number, name, added FROM review_batches ORDER BY number"
        with self._store.reading() as database:
            return Listing(
                _version(database),
                [Entry(*row) for row in database.execute(images, [after])],
                tuple(Batch(*row) for row in database.execute(batches)),
                [each for (each,) in database.execute("SELECT id FROM review_pasted")],
                _notes(database),
            )

    def pasted(self, id: int) -> bytes:
        with self._store.reading() as database:
            query = "SELECT content FROM review_pasted WHERE id = ?"
            return next((content for (content,) in database.execute(query, [id])), b"")

    def embeddings(self, ids: Ints, width: int) -> Floats:
        """[N, width], for a few thousand ids. Zeros where another process has removed one."""
        query = f"SELECT id, vector FROM review_embeddings WHERE id IN ({','.join('?' * len(ids))})"
        with self._store.reading() as database:
            found = dict(map(tuple, database.execute(query, ids.tolist())))
        missing = pack_vectors(np.zeros(width, np.float32))
        vectors = [_unsqueezed(found.get(each, missing), len(missing)) for each in ids.tolist()]
        if any(len(each) != len(missing) for each in vectors):
            raise HandfulError(_DAMAGED)
        return unpack_vectors(b"".join(vectors), width)

    def detections(self, ids: Ints) -> list[Detections | None]:
        """For a few thousand ids. None where there was nothing to look for when it was read."""
        query = f"SELECT * FROM review_objects WHERE id IN ({','.join('?' * len(ids))})"
        with self._store.reading() as database:
            found = {id: _unpacked(*rest) for id, *rest in database.execute(query, ids.tolist())}
        return [found.get(each) for each in ids.tolist()]

    def add(
        self, arrivals: Sequence[Arrival], name: str, number: int | None
    ) -> tuple[str, str, int | None]:
        """A known image starts over if it was unreadable, and is a new one if it changed.

        New ones join batch `number`, which takes this `name`, or else open one.
        Returns the versions before and after, and the batch if it holds any image.
        """
        with self.writing() as database:
            rename = "UPDATE review_batches SET name = ? WHERE number = ?"
            if not database.execute(rename, [name, number]).rowcount:
                number = _open_batch(database, name)
            # A path that led nowhere has been reported, and there is nothing to wait for.
            nowhere = """SELECT id FROM review_images
                WHERE stamp = '' AND root IS NOT NULL AND batch != ?"""
            _remove(database, [each for (each,) in database.execute(nowhere, [number])])
            database.executemany(
                """INSERT INTO review_images (path, stamp, root, error, site, shift, batch)
                VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE
                SET stamp = excluded.stamp, error = excluded.error, digest = NULL, backbone = NULL,
                    batch = iif(stamp = excluded.stamp AND error NOTNULL, batch, excluded.batch),
                    copy = iif(stamp = excluded.stamp, copy, NULL), sighting = NULL
                WHERE stamp != excluded.stamp OR error IS NOT NULL
                    OR batch IN (SELECT number FROM review_batches WHERE name = ?)""",
                ((*each[:4], *each.placing, number, CHANGED) for each in arrivals),
            )
            database.executemany(
                "REPLACE INTO review_pasted SELECT id, ? FROM review_images WHERE path = ?",
                [(each.content, each.path) for each in arrivals if each.content is not None],
            )
            database.execute(
                "DELETE FROM review_batches WHERE number NOT IN (SELECT batch FROM review_images)"
            )
            kept = database.execute(rename, [name, number]).rowcount
            return _version(database), self._next_version, number if kept else None

    def move(self, moves: Mapping[int, Arrival]) -> None:
        """Give images new places. Each replaces any image that was listed there."""
        with self.writing() as database:
            for id, to in moves.items():
                there = "SELECT id FROM review_images WHERE path = ? AND id != ?"
                _remove(database, [each for (each,) in database.execute(there, [to.path, id])])
                database.execute(
                    "UPDATE review_images SET path = ?, stamp = ?, root = ? WHERE id = ?",
                    [*to[:3], id],
                )

    def record(self, outcomes: Sequence[Outcome], backbone: str) -> tuple[str, str]:
        """Store what reading gave. Returns the versions before and after.

        Another picture under an old name, as on a camera's card, leaves the old one's batch. With
        another capture time it is of another card, to which the site and clock don't pass.
        """
        with self.writing() as database:
            other = "SELECT 1 FROM review_images WHERE path = ? AND digest != ?"
            replaced = [
                o.path for o in outcomes if database.execute(other, [o.path, o.digest]).fetchone()
            ]
            if replaced:
                query = "SELECT max(number), name FROM review_batches"
                number, name = database.execute(query).fetchone()
                number = number if name == CHANGED else _open_batch(database, CHANGED)
                query = "UPDATE review_images SET batch = ?, copy = NULL WHERE path = ?"
                database.executemany(query, [(number, path) for path in replaced])
            database.executemany(
                """UPDATE review_images SET site = NULL, shift = NULL WHERE id IN (
                    SELECT alike.id FROM review_images own CROSS JOIN review_images alike
                    WHERE own.path = ? AND own.captured != ?
                    AND coalesce(own.site, own.shift) NOTNULL AND alike.batch = own.batch
                    AND alike.site IS own.site AND alike.shift IS own.shift)""",
                [(each.path, each.captured) for each in outcomes],
            )
            database.executemany(
                """UPDATE review_images SET stamp = :stamp, backbone = :backbone, error = :error,
                digest = :digest, captured = :captured, sighting = :sighting,
                follows = iif(digest = :digest, follows, NULL) WHERE path = :path""",
                [{**each._asdict(), "backbone": backbone} for each in outcomes],
            )
            database.executemany(
                "REPLACE INTO review_embeddings SELECT id, ? FROM review_images WHERE path = ?",
                [
                    (_squeezed(pack_vectors(each.embedding)), each.path)
                    for each in outcomes
                    if each.embedding is not None
                ],
            )
            database.executemany(
                """DELETE FROM review_objects
                WHERE id = (SELECT id FROM review_images WHERE path = ?)""",
                [(each.path,) for each in outcomes if not each.detections],
            )
            database.executemany(
                "REPLACE INTO review_objects SELECT id, ?, ? FROM review_images WHERE path = ?",
                [
                    (it.stamp, _packed(it), each.path)
                    for each in outcomes
                    if (it := each.detections)
                ],
            )
            return _version(database), self._next_version

    def link(self, follows: Mapping[int, int]) -> tuple[str, str]:
        """Store which frame each image follows. Returns the versions before and after."""
        with self.writing() as database:
            query = "UPDATE review_images SET follows = ? WHERE id = ?"
            database.executemany(query, [(before, id) for id, before in follows.items()])
            return _version(database), self._next_version

    def sight(self, sightings: Mapping[int, bytes]) -> None:
        """By id. Those images are to be read again."""
        with self.writing() as database:
            query = "UPDATE review_images SET sighting = ?, backbone = NULL WHERE id = ?"
            database.executemany(query, [(seen, id) for id, seen in sightings.items()])

    def place(self, placings: Mapping[int, Placing]) -> None:
        with self.writing() as database:
            query = "UPDATE review_images SET site = ?, shift = ? WHERE id = ?"
            database.executemany(query, [(*placing, id) for id, placing in placings.items()])

    def note(self, notes: Mapping[str, Any]) -> None:
        """What the user says of a survey. It outlasts the list, and None takes it back."""
        with self.writing() as database:
            rows = [(key, json.dumps(value)) for key, value in notes.items()]
            database.executemany("REPLACE INTO review_notes VALUES (?, ?)", rows)
            database.execute("DELETE FROM review_notes WHERE value = 'null'")

    def note_copies(self, copies: Mapping[str, str | None]) -> None:
        with self.writing() as database:
            query = "UPDATE review_images SET copy = ? WHERE path = ?"
            database.executemany(query, [(copy, original) for original, copy in copies.items()])

    def remove(self, ids: Iterable[int]) -> None:
        with self.writing() as database:
            _remove(database, ids)

    def clear(self) -> None:
        with self.writing() as database:
            for table in _OF_THE_LIST:
                database.execute(f"DELETE FROM review_{table}")
        self._store.compact()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        self._next_version = uuid.uuid4().hex
        with self._store.writing() as database:
            yield database
            database.execute("REPLACE INTO review_version VALUES (1, ?)", [self._next_version])
