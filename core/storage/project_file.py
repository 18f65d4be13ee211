"""Transactions on a project file that other programs may hold, replace or move while it is open."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from handful.core.common import files, paths
from handful.core.common.alerts import alert
from handful.core.errors import HandfulError
from handful.core.storage.conflicts import conflict_name, conflict_note
from handful.core.storage.database import (
    Busy,
    Unwritable,
    copy_in_memory,
    copy_to_file,
    damaged,
    open_database,
    plain_failures,
)
from handful.core.storage.journals import settle_journal

# The setting `writers` has the number of the latest save by each of the last so many openings.
WRITERS_KEPT = 100

Writers = dict[str, int]


class _Look(NamedTuple):
    identity: int
    size: int
    modified: int


class ProjectFile:
    """Follows whatever file is at `path`, and raises an alert if that costs any work."""

    def __init__(self, path: Path, named: Path) -> None:
        """`named` is what messages call it."""
        self._path, self._named = paths.reachable(path), named
        self._writer = secrets.token_hex(4)
        self._writers: Writers = {}  # as last seen
        self._astray = ""  # why the open file is no longer the one at the path
        self._follows = True
        self._settle_journal()
        self._look = _look_at(self._path)
        self.database = open_database(self._path)
        if named == path:
            alert(conflict_note(self._path))

    def close(self) -> None:
        """A version that has just been replaced would go with the last handle on it."""
        if self._follows:
            with suppress(HandfulError):
                self._follow()
        self._follows = False
        self.database.close()

    def work_in_memory(self) -> None:
        with plain_failures(self._named), closing(self.database) as original:
            self.database = copy_in_memory(original)
        self._follows, self._astray = False, ""

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        if self.database.in_transaction:
            yield self.database
            return
        if self._follows:
            self._settle_journal()
            self._follow()
        with plain_failures(self._named):
            try:
                self._begin_writing() if writing else self.database.execute("BEGIN")
                self._accept(self._writers_in(self.database))
                writers, changes = self._writers, self.database.total_changes
                yield self.database
                if self.database.total_changes != changes:
                    writers = self._sign()
                self.database.commit()
                self._writers = writers
            finally:
                self.database.rollback()
                if writing:
                    self._end_writing()

    def _begin_writing(self) -> None:
        if self._astray:
            raise Unwritable(self._astray)
        if not (paths.ON_WINDOWS and self._follows):
            self.database.execute("BEGIN IMMEDIATE")
            return
        # SQLite opens a file read-only, without a word, if another program is holding it.
        if self._is_read_only() and os.access(self._path, os.W_OK):
            with suppress(OSError):
                files.patiently(lambda: self._path.open("r+b")).close()
                self._reopen()
        # Otherwise the commit is the journal's deletion, which a scanner that reads it prevents.
        self.database.execute("PRAGMA journal_mode = TRUNCATE")
        self.database.execute("BEGIN IMMEDIATE")

    def _is_read_only(self) -> bool:
        try:
            self.database.execute("DELETE FROM settings WHERE 0")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY:
                raise
            return True
        return False

    def _end_writing(self) -> None:
        if paths.ON_WINDOWS:
            with suppress(sqlite3.Error):
                self.database.execute("PRAGMA journal_mode = DELETE")  # removes the emptied journal
        look = _look_at(self._path)
        if look and self._look and look.identity == self._look.identity and not self._astray:
            self._look = look

    def _follow(self) -> None:
        """An open handle stays with a file that was replaced, and SQLite keeps pages of it."""
        look = _look_at(self._path)
        if look == self._look and not self._astray:
            return
        if look is None:
            self._go_astray("has been moved, renamed or deleted")
            return
        try:
            self._reopen()
        except Busy:
            raise
        except HandfulError:
            if self._is_still(look):
                raise
            self._go_astray("has been replaced by a file that can't be opened")

    def _reopen(self) -> None:
        look, database = _look_at(self._path), open_database(self._path)
        try:
            with plain_failures(self._named):
                self._accept(self._writers_in(database), may_rescue=not self._is_still(look))
        except BaseException:
            database.close()
            raise
        self.database.close()
        self.database, self._look, self._astray = database, look, ""

    def _is_still(self, look: _Look | None) -> bool:
        return bool(look and self._look and look.identity == self._look.identity)

    def _accept(self, writers: Writers, *, may_rescue: bool = False) -> None:
        if not _descends(writers, self._writers):
            kept = self._rescued() if may_rescue else None
            alert(
                f"Another program, perhaps one that syncs files, has replaced {self._named.name} "
                "with a version that lacks some of its changes. Handful goes on with that version. "
                + (
                    f"The one that was open is kept beside it, as {kept.name}."
                    if kept
                    else "Look for the other in that program's version history, or beside this one."
                )
            )
            self._writer = secrets.token_hex(4)
        self._writers = writers

    def _rescued(self) -> Path | None:
        """Where the open version is now: some clients rename it, and others just drop it."""
        with suppress(OSError):
            for other in self._path.parent.glob(f"*{self._path.suffix}"):
                if self._is_still(_look_at(other)):
                    return other
        with suppress(HandfulError, sqlite3.Error):
            with files.written_whole(kept := conflict_name(self._path)) as scratch:
                copy_to_file(self.database, scratch)
            return kept
        return None

    def _go_astray(self, event: str) -> None:
        if not self._astray:
            self._astray = (
                f"{self._named.name} {event} since it was opened, so no change can be saved. "
                "Put it back, open it where it is now, or save a copy before you close it."
            )
            alert(self._astray)

    def _sign(self) -> Writers:
        writers = self._writers | {self._writer: max(self._writers.values(), default=0) + 1}
        writers = dict(sorted(writers.items(), key=lambda one: one[1])[-WRITERS_KEPT:])
        self.database.execute("REPLACE INTO settings VALUES ('writers', ?)", [json.dumps(writers)])
        return writers

    def _writers_in(self, database: sqlite3.Connection) -> Writers:
        found = database.execute("SELECT value FROM settings WHERE key = 'writers'").fetchone()
        try:
            writers = json.loads(found[0]) if found else {}
            return {writer: int(number) for writer, number in writers.items()}
        except (AttributeError, TypeError, ValueError) as error:
            raise damaged(self._named) from error

    def _settle_journal(self) -> None:
        try:
            alert(settle_journal(self._path))
        except OSError as error:
            raise Unwritable(
                f"Could not deal with the journal beside {self._named.name}: "
                f"{error.strerror or error}. Copy both files to a folder of your own."
            ) from error


def _look_at(path: Path) -> _Look | None:
    with suppress(OSError):
        status = path.stat()
        return _Look(status.st_ino, status.st_size, status.st_mtime_ns)
    return None


def _descends(now: Writers, before: Writers) -> bool:
    """Whether a file holds the latest save of an earlier state, as far as can be told."""
    if not before:
        return True
    writer, number = max(before.items(), key=lambda one: one[1])
    forgotten = len(now) >= WRITERS_KEPT and min(now.values()) > number
    return forgotten or now.get(writer, 0) >= number
