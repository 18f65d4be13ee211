"""The review's tables of a project that can't be written to, so that it can still classify."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from handful.core.storage.review_table import SCHEMA
from handful.core.storage.store import Store


class InMemory:
    """Begins as the file's list, and is gone when the project closes."""

    def __init__(self, store: Store) -> None:
        self._database = database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, database.close)
        with store.reading() as file, database:
            for statement in SCHEMA:
                database.execute(statement)
                _, kind, name, *_ = statement.split()
                if kind == "TABLE":
                    rows = file.execute(f"SELECT * FROM {name}")
                    marks = ", ".join("?" * len(rows.description))
                    database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._database:
            yield self._database

    writing = reading

    def compact(self) -> None:
        self._database.execute("VACUUM")
