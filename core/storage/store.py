"""Reading a project file, and changing it in one transaction."""

import dataclasses
import json
import secrets
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from safetensors import SafetensorError

from handful.core.actions.recent_heads import RecentHeads
from handful.core.backbones.spec import BackboneSpec
from handful.core.errors import HandfulError
from handful.core.learning import packing
from handful.core.learning.head import DEFAULT_STRICTNESS, Head
from handful.core.learning.method import Method
from handful.core.learning.scorecard import Scorecard
from handful.core.learning.spaces import Foundation
from handful.core.storage import history
from handful.core.storage.database import create_database, damaged, open_database, plain_failures
from handful.core.storage.state import State

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Pictures = Mapping[bytes, tuple[bytes, bytes]]  # digest -> thumbnail, picture


class Outdated(Exception):
    """Another process changed the project while this one was working on a change."""


@dataclass
class Change:
    """What one transaction writes. With a `label` it is a new revision, which undo takes back."""

    label: str | None = None
    state: State | None = None
    revision: int | None = None  # an earlier or later one to move to
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, bytes | None] = field(default_factory=dict)
    embeddings: Mapping[bytes, bytes] = field(default_factory=dict)
    pictures: Pictures = field(default_factory=dict)


class Store:
    """One open project file, and what it held when `refresh` last looked."""

    state: State
    spec: BackboneSpec
    method: Method
    scorecard: Scorecard
    revision: int
    strictness: float
    credit: str
    is_base_model: bool
    undo_label: str | None
    redo_label: str | None
    recent_heads: RecentHeads
    _head: Head | None
    _foundation: Foundation | None

    def __init__(self, file: Path, destination: Path | None = None) -> None:
        """A file that is still being made has a `destination`, which messages name instead."""
        self.path = destination or file
        self.stamp = -1  # changes with every write
        self._database = open_database(file)
        self._fingerprint = ""
        try:
            self.refresh()
        except BaseException:
            self.close()
            raise
        self._frozen = self.is_base_model and destination is None

    @classmethod
    def create(
        cls,
        file: Path,
        destination: Path,
        spec: BackboneSpec,
        method: Method,
        credit: str,
        is_base_model: bool,
    ) -> "Store":
        create_database(file)
        settings = {
            "backbone": spec.to_record(),
            "method": dataclasses.asdict(method),
            "credit": credit,
            "base_model": is_base_model,
            "strictness": DEFAULT_STRICTNESS,
            "revision": 0,
            "next_id": 1,
        }
        with closing(open_database(file)) as database:
            _write_settings(database, settings)
        return cls(file, destination)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN") as database:
            yield database

    def refuse_base_model(self) -> None:
        if self._frozen:
            raise HandfulError(
                f"{self.path.name} is a base model, which never changes. Make a project from it."
            )

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        self.refuse_base_model()
        with self._transaction("BEGIN IMMEDIATE") as database:
            yield database

    def refresh(self) -> None:
        """Catch up with another process's change, if there was one."""
        with self._decoding() as database:
            if _stamp(database) != self.stamp:
                self._load(database, None)

    def latest(
        self,
        action: Callable[Concatenate["Store", Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Act on what the file holds now, starting again if another process gets in first."""
        while True:
            self.refresh()
            with suppress(Outdated):
                return action(self, *args, **kwargs)

    def state_at(self, revision: int) -> State:
        with self._current() as database:
            return history.state_at(database, revision, self.state.next_id)

    def head(self) -> Head | None:
        if self._head is None and self.state.classes:
            with self._current():
                classes = len(self.state.classes)
                data = self.array("head") or b""
                self._head = packing.unpack_head(data, self.method, self.foundation(), classes)
        return self._head

    def foundation(self) -> Foundation:
        if self._foundation is None:
            with self._current():
                data = self.array("foundation")
                self._foundation = packing.unpack_foundation(data) if data else Foundation()
        return self._foundation

    def array(self, name: str) -> bytes | None:
        with self._decoding() as database:
            query = "SELECT checksum, rowid FROM arrays WHERE name = ?"
            if (found := database.execute(query, [name]).fetchone()) is None:
                return None
            # Unlike a query, this copies the megabytes without holding the interpreter lock.
            with database.blobopen("arrays", "data", found[1], readonly=True) as blob:
                data = blob.read()
            if zlib.crc32(data) != found[0]:
                raise damaged(self.path)
            return data

    def embeddings(self, digests: Sequence[bytes], unsaved: Mapping[bytes, bytes]) -> bytes:
        """Packed embeddings, end to end. Those in `unsaved` take the place of stored ones."""
        with self._current() as database:
            vectors = self._vectors
            for digest in digests:
                if digest not in vectors and digest not in unsaved:
                    query = "SELECT vector FROM embeddings WHERE digest = ?"
                    (vectors[digest],) = database.execute(query, [digest]).fetchone()
                    if len(vectors[digest]) != 2 * self.spec.width:
                        raise damaged(self.path)
            return b"".join([unsaved.get(digest) or vectors[digest] for digest in digests])

    def embedded(self, digests: Iterable[bytes]) -> set[bytes]:
        """Those of `digests` whose embeddings are stored."""
        with self._current() as database:
            query = "SELECT 1 FROM embeddings WHERE digest = ?"
            return {digest for digest in digests if database.execute(query, [digest]).fetchone()}

    def thumbnail(self, digest: bytes) -> bytes:
        return self._from_pictures("thumbnail", digest)

    def picture(self, digest: bytes) -> bytes:
        return self._from_pictures("picture", digest)

    def pictured(self) -> list[bytes]:
        """The digest of every stored picture, those that only undo would need included."""
        with self._current() as database:
            return [digest for (digest,) in database.execute("SELECT digest FROM pictures")]

    def lacks_pictures(self) -> bool:
        """Whether any revision has something from a base model."""
        with self._current() as database:
            query = """SELECT 1 FROM images WHERE source = ''
                UNION ALL SELECT 1 FROM classes WHERE length(carried_digests) > 0"""
            return database.execute(query).fetchone() is not None

    def commit(self, change: Change, head: Head | None = None) -> None:
        """`head` is the one among the change's arrays, which saves reading it back."""
        with self.writing() as database:
            if _stamp(database) != self.stamp:
                raise Outdated
            self._write(database, change)
            written = _stamp(database)
        if self._head is not None:
            self.recent_heads.add(self.state, self._head, self.scorecard)
        head = head if "head" in change.arrays else self._head
        with self._decoding() as database:
            ours = _stamp(database) == written
            self._load(database, change.state if ours else None)
            self._head = head if ours else None
            if "foundation" in change.arrays:
                self._foundation, self.recent_heads = None, RecentHeads()

    def clear_history(self) -> None:
        with self.writing() as database:
            self.refresh()
            history.forget_all_but(database, self.revision)
            _write_settings(database, {})
        self.compact()
        self.refresh()

    def compact(self) -> None:
        """Give the room of deleted rows back to the disk."""
        with plain_failures(self.path):
            self._database.execute("VACUUM")

    def _write(self, database: sqlite3.Connection, change: Change) -> None:
        revision = self.revision if change.revision is None else change.revision
        forgot = False
        if change.label is not None:
            forgot = history.forget_after(database, revision)
            revision += 1
            database.execute("INSERT INTO revisions VALUES (?, ?)", [revision, change.label])
        if change.state is not None and change.revision is None:
            history.write_difference(database, revision, self.state, change.state)
        database.executemany("REPLACE INTO embeddings VALUES (?, ?)", change.embeddings.items())
        database.executemany(
            "INSERT OR IGNORE INTO pictures VALUES (?, ?, ?)",
            ((digest, *pair) for digest, pair in change.pictures.items()),
        )
        for name, data in change.arrays.items():
            if data is None:
                database.execute("DELETE FROM arrays WHERE name = ?", [name])
            else:
                row = [name, zlib.crc32(data), data]
                database.execute("REPLACE INTO arrays VALUES (?, ?, ?)", row)
        if forgot:
            history.drop_unused_content(database)
        counters = {"revision": revision, "next_id": (change.state or self.state).next_id}
        _write_settings(database, change.settings | counters)

    def _load(self, database: sqlite3.Connection, state: State | None) -> None:
        rows = database.execute("SELECT key, value FROM settings")
        settings = {key: json.loads(value) for key, value in rows}
        self.spec = BackboneSpec.from_record(settings["backbone"])
        self.method = Method(**settings["method"])
        self.revision = int(settings["revision"])
        self.strictness = float(settings["strictness"])
        self.credit = str(settings["credit"])
        self.is_base_model = bool(settings["base_model"])
        self.state = state or history.state_at(database, self.revision, int(settings["next_id"]))
        self.undo_label = history.label_of(database, self.revision)
        self.redo_label = history.label_of(database, self.revision + 1)
        self.scorecard = Scorecard.blank()
        if classes := len(self.state.classes):
            self.scorecard = packing.unpack_scorecard(self.array("scorecard") or b"", classes)
        self._head = None
        if state is None or self.spec.fingerprint != self._fingerprint:
            self._fingerprint = self.spec.fingerprint
            self._foundation = None
            self._vectors: dict[bytes, bytes] = {}
            self.recent_heads = RecentHeads()
        self.stamp = settings["stamp"]

    def _from_pictures(self, column: str, digest: bytes) -> bytes:
        with self._current() as database:
            query = f"SELECT {column} FROM pictures WHERE digest = ?"
            return database.execute(query, [digest]).fetchone()[0]

    @contextmanager
    def _current(self) -> Iterator[sqlite3.Connection]:
        """Read, provided that the file still holds what `refresh` saw."""
        with self._decoding() as database:
            if _stamp(database) != self.stamp:
                raise Outdated
            yield database

    @contextmanager
    def _decoding(self) -> Iterator[sqlite3.Connection]:
        """Read values that are only as sound as the file is."""
        with self.reading() as database:
            try:
                yield database
            except (KeyError, TypeError, ValueError, SafetensorError) as error:
                raise damaged(self.path) from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        database = self._database
        if database.in_transaction:
            yield database
            return
        with plain_failures(self.path):
            database.execute(begin)
            try:
                yield database
                database.commit()
            finally:
                database.rollback()


def _stamp(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT value FROM settings WHERE key = 'stamp'").fetchone()[0])


def _write_settings(database: sqlite3.Connection, settings: Mapping[str, Any]) -> None:
    rows: Iterable[tuple[str, Any]] = {**settings, "stamp": secrets.randbits(53)}.items()
    database.executemany(
        "REPLACE INTO settings VALUES (?, ?)", [(key, json.dumps(value)) for key, value in rows]
    )
