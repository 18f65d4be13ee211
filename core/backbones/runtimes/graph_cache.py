"""Prepared files in the cache folder. Each has its checksum in its name, and is checked on use."""

import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from handful.core.backbones.downloads.parts import chunks_of
from handful.core.backbones.downloads.weights import with_folder
from handful.core.common.files import written_whole
from handful.core.common.places import cache_dir


def cached(stem: str, suffix: str, make: Callable[[], bytes]) -> Path:
    """The file of that name, made anew if it is missing or damaged."""
    folder = cache_dir() / "graphs"
    for path in folder.glob(f"{stem}.{'?' * 8}{suffix}"):
        with suppress(OSError):
            if path.name == f"{stem}.{_checksum(chunks_of(path))}{suffix}":
                return path
            path.unlink()
    content = make()
    path = folder / f"{stem}.{_checksum([content])}{suffix}"
    with written_whole(with_folder(path)) as scratch:
        scratch.write_bytes(content)
    return path


def _checksum(chunks: Iterable[bytes]) -> str:
    value = 0
    for chunk in chunks:
        value = zlib.crc32(chunk, value)
    return f"{value:08x}"
