"""Embeddings by the content of their image, so that a second pass over a folder is quick."""

import hashlib
import logging
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from handful.core.common.arrays import Floats

LIMIT_BYTES = 1 << 30

_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 8000;
CREATE TABLE IF NOT EXISTS embeddings (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL);
"""
_BYTES_IN_USE = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST = (
    "DELETE FROM embeddings WHERE rowid IN (SELECT rowid FROM embeddings ORDER BY rowid LIMIT 32)"
)


class EmbeddingCache:
    """One runtime's view of a file that all backbones, threads and processes share.

    Past `limit` bytes the oldest entries go. A cache that cannot be used acts as an empty one.
    """

    def __init__(self, path: Path, runtime: str, limit: int = LIMIT_BYTES) -> None:
        self._path = path
        self._prefix = hashlib.sha256(runtime.encode()).digest()[:8]
        self._limit = limit
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def find(self, digest: bytes) -> Floats | None:
        with self._guarded():
            query = "SELECT value FROM embeddings WHERE key = ?"
            for (value,) in self._open().execute(query, (self._prefix + digest,)).fetchall():
                return np.frombuffer(value, np.float32)
        return None

    def add(self, embeddings: Mapping[bytes, Floats]) -> None:
        rows = [(self._prefix + digest, value.tobytes()) for digest, value in embeddings.items()]
        with self._guarded(), self._open() as database:
            database.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", rows)
            while database.execute(_BYTES_IN_USE).fetchone()[0] > self._limit:
                if not database.execute(_DROP_OLDEST).rowcount:
                    break

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=1, check_same_thread=False)
            self._database.executescript(_SETUP)
        return self._database

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                logging.getLogger(__name__).info("Embedding cache not used: %s", error)
                self.close()
                if type(error) is sqlite3.DatabaseError:  # damaged, and not merely busy or full
                    with suppress(OSError):
                        self._path.unlink()
