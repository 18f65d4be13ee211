"""Embeddings by the content of their image, so that a second pass over a folder is quick."""

import hashlib
import logging
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from handful.core.common.arrays import Floats
from handful.core.common.places import cache_dir

LIMIT_BYTES = 1 << 30

# Nothing waits for the disk: what a power cut damages is noticed, and made again.
_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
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


def cache_file() -> Path:
    return cache_dir() / "embeddings.sqlite"


def key_of(digest: bytes, view: str, runtime: str) -> bytes:
    """What an embedding depends on: a file's content, what of it was shown, and to what."""
    return hashlib.sha256(f"{runtime} {view}".encode()).digest()[:8] + digest


class EmbeddingCache:
    """A file that all networks, threads and processes share.

    Past `limit` bytes the oldest entries go. A cache that cannot be used acts as an empty one,
    and an entry that fails its checksum as a missing one.
    """

    def __init__(self, path: Path, limit: int = LIMIT_BYTES) -> None:
        self._path = path
        self._limit = limit
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def find(self, key: bytes) -> Floats | None:
        with self._guarded():
            query = "SELECT CAST(value AS BLOB) FROM embeddings WHERE key = ?"
            for (value,) in self._open().execute(query, (key,)).fetchall():
                if value and value == _sealed(key, value[:-4]):
                    return np.frombuffer(value[:-4], np.float32)
        return None

    def add(self, embeddings: Mapping[bytes, Floats]) -> None:
        rows = [(key, _sealed(key, value.tobytes())) for key, value in embeddings.items()]
        with self._guarded(), self._open() as database:
            database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)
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


def _sealed(key: bytes, content: bytes) -> bytes:
    """The checksum covers the key too, as a damaged index could lead to another's entry."""
    return content + zlib.crc32(key + content).to_bytes(4, "little")
