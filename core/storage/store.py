"""Reading a project file, and changing it in one transaction."""

import json
import logging
import secrets
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar

from safetensors import SafetensorError

from handful.core.errors import HandfulError
from handful.core.storage import fit_rows, history, migrations
from handful.core.storage.database import (
    Unwritable,
    copy_to_file,
    create_database,
    damaged,
    open_database,
    plain_failures,
)
from handful.core.storage.project_file import ProjectFile
from handful.core.storage.schema import FORMAT_VERSION
from handful.core.storage.state import ClassRow, ImageRow, State
from handful.core.storage.vectors import VectorKey

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Picture(NamedTuple):
    thumbnail: bytes
    picture: bytes
    taken: str | None = None  # ISO date and time, by the camera's clock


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
    embeddings: dict[VectorKey, bytes] = field(default_factory=dict)
    pictures: dict[bytes, Picture] = field(default_factory=dict)
    # With a new backbone, its networks. Other embeddings go, and so does every earlier figure.
    networks: Collection[str] | None = None
    recast: history.Recast | None = None
    fit: fit_rows.Rewrite | None = None  # a large project's head


def create_file(file: Path, settings: Mapping[str, Any]) -> None:
    create_database(file)
    with closing(open_database(file)) as database:
        database.execute("BEGIN")
        _write_settings(database, {**settings, "revision": 0, "next_id": 1})
        database.commit()


class Store:
    """One open project file, and what it held when `refresh` last looked."""

    state: State
    settings: Mapping[str, Any]
    revision: int
    undo_label: str | None
    redo_label: str | None

    def __init__(self, file: Path, destination: Path | None = None) -> None:
        """A file that is still being made has a `destination`, which messages name instead."""
        self.path = destination or file
        self.stamp = -1  # changes with every write
        self._file = ProjectFile(file, self.path)
        self._refusal: str | None = None  # why the user may not change it
        self._is_copy = False
        try:
            self._bring_up_to_date(may_be_base=destination is None)
            self.refresh()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._file.transaction(writing=False) as database:
            yield database

    def refuse_changes(self) -> None:
        if self._refusal is not None:
            raise HandfulError(self._refusal)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        self.refuse_changes()
        with self._file.transaction(writing=True) as database:
            yield database

    @contextmanager
    def finishing_migration(self) -> Iterator[None]:
        """Allows changes to the copy in memory of a file that must stay in its old format."""
        refusal, self._refusal = self._refusal, None if self._is_copy else self._refusal
        try:
            yield
        finally:
            self._refusal = refusal

    def work_on_a_copy(self, refusal: str) -> None:
        self._file.work_in_memory()
        self._refusal, self._is_copy = refusal, True

    def refresh(self) -> None:
        """Catch up with another process's change, if there was one."""
        with self._decoding() as database:
            if _stamp(database) != self.stamp:
                self._load(database, None)

    def latest(
        self,
        action: Callable[Concatenate[Self, Arguments], Result],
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
            return history.state_beside(database, self.state, self.revision, revision)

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

    def vectors(self, keys: Iterable[VectorKey]) -> dict[VectorKey, bytes]:
        """The packed embeddings of those `keys` that have one."""
        query = "SELECT vector FROM embeddings WHERE digest = ? AND view = ? AND network = ?"
        with self._current() as database:
            found = ((key, database.execute(query, key).fetchone()) for key in keys)
            return {key: row[0] for key, row in found if row is not None}

    def thumbnail(self, digest: bytes) -> bytes:
        return self._from_pictures("thumbnail", digest)

    def picture(self, digest: bytes) -> bytes:
        return self._from_pictures("picture", digest)

    def capture_times(self) -> dict[bytes, str]:
        with self._current() as database:
            query = "SELECT digest, taken FROM pictures WHERE taken IS NOT NULL"
            return dict(map(tuple, database.execute(query)))

    def every_class(self) -> list[ClassRow]:
        """Those that only undo or redo would bring back too."""
        with self._current() as database:
            return history.every_class(database)

    def images_without_pictures(self) -> list[ImageRow]:
        with self._current() as database:
            return history.images_without_pictures(database)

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

    def commit(self, change: Change) -> bool:
        """Returns whether the file still holds just that: another process may follow at once."""
        with self.writing() as database:
            if _stamp(database) != self.stamp:
                raise Outdated
            self._write(database, change)
            written = _stamp(database)
        with self._decoding() as database:
            ours = _stamp(database) == written
            self._load(database, change.state if ours else None)
        return ours

    def clear_history(self) -> None:
        with self.writing() as database:
            self.refresh()
            history.forget_all_but(database, self.revision)
            _write_settings(database, {})
        self.compact()
        self.refresh()

    def compact(self) -> None:
        """Give the room of deleted rows back to the disk, if there is room to do so.

        They were overwritten as they were deleted, so without this the file is only larger.
        """
        try:
            with plain_failures(self.path):
                self._file.database.execute("VACUUM")
        except HandfulError as error:
            logging.getLogger(__name__).info("Not compacted: %s", error)

    def copy_to(self, file: Path, destination: Path) -> None:
        with plain_failures(destination):
            copy_to_file(self._file.database, file)

    def _bring_up_to_date(self, *, may_be_base: bool) -> None:
        """A base model, or a file that can't be written to, is migrated in memory only."""
        with self._decoding() as database:
            if may_be_base and _setting(database, "base_model"):
                self._refusal = (
                    f"{self.path.name} is a base model, which never changes. "
                    "Make a project from it."
                )
            if migrations.version_of(database) == FORMAT_VERSION:
                return
        if (refusal := self._refusal) is None:
            try:
                return self._migrate()
            except Unwritable as error:
                refusal = str(error)
        self.work_on_a_copy(refusal)
        self._migrate()

    def _migrate(self) -> None:
        with self._file.transaction(writing=True), self._decoding() as database:
            migrations.migrate(database)
            _write_settings(database, {})

    def _write(self, database: sqlite3.Connection, change: Change) -> None:
        revision = self.revision if change.revision is None else change.revision
        forgot: set[bytes] = set()
        if change.label is not None:
            forgot = history.forget_after(database, revision)
            revision += 1
            database.execute("INSERT INTO revisions VALUES (?, ?)", [revision, change.label])
        before = self.state
        if change.recast is not None:
            change.recast.write(database)
            before = history.state_at(database, revision, before.next_id)
        elif change.revision is not None:
            before = history.state_beside(database, before, self.revision, revision)
        if change.networks is not None:
            before = replace(before, figures=())
            database.execute("DELETE FROM figures")
            marks = ", ".join("?" * len(change.networks))
            database.execute(
                f"DELETE FROM embeddings WHERE network NOT IN ({marks})", list(change.networks)
            )
        if change.state is not None:
            history.write_difference(database, revision, before, change.state)
        database.executemany(
            "REPLACE INTO embeddings VALUES (?, ?, ?, ?)",
            ((*key, vector) for key, vector in change.embeddings.items()),
        )
        database.executemany(
            "REPLACE INTO pictures VALUES (?, ?, ?, ?)",
            ((digest, *picture) for digest, picture in change.pictures.items()),
        )
        for name, data in change.arrays.items():
            if data is None:
                database.execute("DELETE FROM arrays WHERE name = ?", [name])
            else:
                row = [name, zlib.crc32(data), data]
                database.execute("REPLACE INTO arrays VALUES (?, ?, ?)", row)
        if change.fit is not None:
            fit_rows.write(database, revision, change.fit)
        if forgot or change.recast is not None:
            history.drop_unused_content(database, None if change.recast else forgot)
        counters = {"revision": revision, "next_id": (change.state or self.state).next_id}
        _write_settings(database, change.settings | counters)

    def _load(self, database: sqlite3.Connection, state: State | None) -> None:
        rows = database.execute("SELECT key, value FROM settings")
        self.settings = settings = {key: json.loads(value) for key, value in rows}
        self.revision = int(settings["revision"])
        self.state = state or history.state_at(database, self.revision, int(settings["next_id"]))
        self.undo_label = history.label_of(database, self.revision)
        self.redo_label = history.label_of(database, self.revision + 1)
        self._decode(afresh=state is None)
        self.stamp = settings["stamp"]

    def _decode(self, *, afresh: bool) -> None:
        """For a subclass that knows what the settings and arrays mean."""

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
            except (LookupError, TypeError, ValueError, SafetensorError) as error:
                raise damaged(self.path) from error


def _setting(database: sqlite3.Connection, key: str) -> Any:
    (value,) = database.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
    return json.loads(value)


def _stamp(database: sqlite3.Connection) -> int:
    return int(_setting(database, "stamp"))


def _write_settings(database: sqlite3.Connection, settings: Mapping[str, Any]) -> None:
    rows: Iterable[tuple[str, Any]] = {**settings, "stamp": secrets.randbits(53)}.items()
    database.executemany(
        "REPLACE INTO settings VALUES (?, ?)", [(key, json.dumps(value)) for key, value in rows]
    )
