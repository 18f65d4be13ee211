"""A journal left beside a project, which SQLite would roll back without a question or a word."""

import mmap
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from handful.core.common.files import move
from handful.core.storage.database import connect

_FIRST_PAGE = b"\0\0\0\1SQLite format 3\0"  # as a journal records it: its number, then its content
_COUNTER = slice(24, 28)  # of that page; every transaction adds one


def settle_journal(path: Path) -> str:
    """Set aside a journal that belongs to another version of the file. Returns what to tell.

    A sync client copies the two files at different times, and the wrong journal would do damage.
    """
    journal = path.with_name(f"{path.name}-journal")
    if not journal.exists() or not _awaits_rollback(path):
        return ""
    try:
        if _fits(journal, path):
            return (
                f"The last change to {path.name} was interrupted as it was being saved, "
                "and has been taken back. Check that your latest work is there."
            )
        aside = journal.with_name(f"{journal.name}.unused-{secrets.token_hex(2)}")
        move(journal, aside)
    except FileNotFoundError:  # another process has dealt with it
        return ""
    return (
        f"{journal.name} belonged to another version of the project, and was renamed "
        f"{aside.name}. Check that your latest work is there; then that file can be deleted."
    )


def _awaits_rollback(path: Path) -> bool:
    """False while its writer is at work."""
    try:
        with closing(connect(path, "ro")) as database:
            database.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_READONLY_ROLLBACK
    return False


def _fits(journal: Path, path: Path) -> bool:
    with journal.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as pages:
        if (start := pages.find(_FIRST_PAGE)) < 0:
            return True
        before = int.from_bytes(pages[start + 4 : start + 4 + _COUNTER.stop][_COUNTER])
    with path.open("rb") as file:
        return int.from_bytes(file.read(_COUNTER.stop)[_COUNTER]) - before in (0, 1)
