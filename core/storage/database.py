"""The project file as a SQLite database: opening it, and its failures in words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from handful.core.common.paths import is_literal, reachable
from handful.core.errors import HandfulError
from handful.core.storage import schema

APPLICATION_ID = 0x48616E64  # "Hand"
PATIENCE_SECONDS = 60


class Unwritable(HandfulError):
    """The file's disk is full, or it may not be written to."""


class Busy(HandfulError):
    """Another program has a lock on the file."""


def damaged(path: Path) -> HandfulError:
    return HandfulError(f"{path.name} is damaged, or was copied only in part. Use another copy.")


def _not_ours(path: Path) -> HandfulError:
    return HandfulError(
        f"{path.name} is not a Handful project or base model. Choose a .handful file."
    )


@contextmanager
def plain_failures(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into sentences that say what to do."""
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.Error as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                raise _not_ours(path) from error
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                raise Busy(
                    f"{path.name} is busy in another program. Let that finish, and try again."
                ) from error
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                advice = (
                    "could not be saved or read: its disk is full or out of reach. "
                    "Nothing was changed. Make room or reconnect the disk, and try again."
                )
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                advice = (
                    "is read-only, has moved, is held by another program, or is in a folder that "
                    "you may not write to. Nothing was changed. Try again, or use another folder."
                )
            case _:
                raise damaged(path) from error
        raise Unwritable(f"{path.name} {advice}") from error


def connect(path: Path, mode: str) -> sqlite3.Connection:
    # The URI's path starts with an empty authority, so that Windows network paths work too.
    address = "file://" + path.absolute().as_uri().removeprefix("file:").replace("///", "/", 1)
    if is_literal(spelled := os.fspath(reachable(path))):
        address = f"file:{quote(spelled)}"
    return sqlite3.connect(
        f"{address}?mode={mode}",
        uri=True,
        timeout=PATIENCE_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


def create_database(path: Path) -> None:
    with closing(connect(path, "rwc")) as database:
        database.execute("PRAGMA page_size = 16384")
        database.execute("BEGIN")
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
        for statement in schema.statements():
            database.execute(statement)
        database.commit()


def copy_in_memory(database: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    database.backup(copy)
    copy.execute("PRAGMA trusted_schema = OFF")
    return copy


def copy_to_file(database: sqlite3.Connection, path: Path) -> None:
    with closing(connect(path, "rwc")) as copy:
        database.backup(copy)


def open_database(path: Path) -> sqlite3.Connection:
    """Open a file that may be anyone's. The rollback journal keeps a project in one file."""
    if not reachable(path).exists():
        raise HandfulError(f"There is no project at {path}. Check the path, or make a new one.")
    if not reachable(path).is_file():
        raise _not_ours(path)
    with plain_failures(path):
        database = connect(path, "rw")
        try:
            _check(database, path)
            database.execute("PRAGMA secure_delete = ON")
        except BaseException:
            database.close()
            raise
    return database


def _check(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _not_ours(path)
    if database.execute("PRAGMA user_version").fetchone()[0] > schema.FORMAT_VERSION:
        raise HandfulError(f"{path.name} was made by a newer Handful. Update Handful to open it.")
    database.execute("PRAGMA trusted_schema = OFF")
    programs = "SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')"
    if database.execute(programs).fetchone():
        raise damaged(path)
