"""The project file as a SQLite database: its tables, its version, and its failures in words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from handful.core.errors import HandfulError

APPLICATION_ID = 0x48616E64  # "Hand"
FORMAT_VERSION = 1
PATIENCE_SECONDS = 60

# docs/format.md describes these. A row counts from revision `born` until revision `died`.
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE arrays (name TEXT PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE revisions (number INTEGER PRIMARY KEY, label TEXT NOT NULL);
CREATE TABLE classes (
    id INTEGER NOT NULL, name TEXT NOT NULL, session INTEGER NOT NULL,
    carried_mean BLOB NOT NULL, carried_digests BLOB NOT NULL, born INTEGER NOT NULL, died INTEGER);
CREATE TABLE images (
    id INTEGER NOT NULL, class_id INTEGER NOT NULL, session INTEGER NOT NULL, role TEXT NOT NULL,
    source TEXT NOT NULL, digest BLOB NOT NULL, born INTEGER NOT NULL, died INTEGER);
CREATE TABLE figures (
    id INTEGER NOT NULL,
    base_correct INTEGER NOT NULL, base_images INTEGER NOT NULL, base_left_out INTEGER NOT NULL,
    new_correct INTEGER NOT NULL, new_images INTEGER NOT NULL, new_left_out INTEGER NOT NULL,
    born INTEGER NOT NULL, died INTEGER);
CREATE TABLE embeddings (digest BLOB PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE pictures (digest BLOB PRIMARY KEY, thumbnail BLOB NOT NULL, picture BLOB NOT NULL);
CREATE INDEX images_by_id ON images (id);
"""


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
                advice = "is busy in another program. Let that finish, and try again."
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                advice = (
                    "could not be saved or read: its disk is full or out of reach. "
                    "Nothing was changed. Make room or reconnect the disk, and try again."
                )
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                advice = (
                    "is read-only, has moved, or is in a folder that you may not write to. "
                    "Nothing was changed. Use a folder of your own."
                )
            case _:
                raise damaged(path) from error
        raise HandfulError(f"{path.name} {advice}") from error


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    # The URI's path starts with an empty authority, so that Windows network paths work too.
    address = "file://" + path.absolute().as_uri().removeprefix("file:").replace("///", "/", 1)
    return sqlite3.connect(
        f"{address}?mode={mode}",
        uri=True,
        timeout=PATIENCE_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


def create_database(path: Path) -> None:
    with closing(_connect(path, "rwc")) as database:
        database.executescript(_SCHEMA)


def open_database(path: Path) -> sqlite3.Connection:
    """Open a file that may be anyone's. The rollback journal keeps a project in one file."""
    if not path.exists():
        raise HandfulError(f"There is no project at {path}. Check the path, or make a new one.")
    if not path.is_file():
        raise _not_ours(path)
    with plain_failures(path):
        database = _connect(path, "rw")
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
    if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
        raise HandfulError(f"{path.name} was made by a newer Handful. Update Handful to open it.")
    database.execute("PRAGMA trusted_schema = OFF")
    programs = "SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')"
    if database.execute(programs).fetchone():
        raise damaged(path)
