"""Some of a safetensors file's tensors as a file of their own, which ranged reads can fetch."""

import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

LONGEST_HEADER = 1 << 24
_CHUNK = 1 << 20

Read = Callable[[int, int], bytes]  # the bytes from a start to an end


class Extract(NamedTuple):
    """The part's file is `header`, then the whole file's bytes from `start` to `end`."""

    header: bytes
    start: int
    end: int


def index_of(read: Read) -> tuple[dict[str, Any], int]:
    """Each tensor's entry by name, and the place from which its offsets count."""
    length = int.from_bytes(read(0, 8), "little")
    if length > LONGEST_HEADER:
        raise ValueError("not a safetensors file")
    return json.loads(read(8, 8 + length)), 8 + length


def extract_of(read: Read, stem: str) -> Extract:
    """The tensors whose names begin with `stem`, which must lie together. An extract is its own."""
    index, base = index_of(read)
    spans = {name: entry["data_offsets"] for name, entry in index.items() if name.startswith(stem)}
    start, end = min(spans.values())[0], max(spans.values())[1]
    moved = {
        name: index[name] | {"data_offsets": [first - start, last - start]}
        for name, (first, last) in spans.items()
    }
    header = json.dumps(moved, sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return Extract(len(header).to_bytes(8, "little") + header, base + start, base + end)


def reader_of(file: Path) -> Read:
    def read(start: int, end: int) -> bytes:
        with file.open("rb") as stream:
            stream.seek(start)
            return stream.read(end - start)

    return read


def chunks_of(file: Path, stem: str = "") -> Iterator[bytes]:
    """The file's content or, given a `stem`, that of its extract."""
    read = reader_of(file)
    header, start, end = extract_of(read, stem) if stem else (b"", 0, file.stat().st_size)
    yield header
    for place in range(start, min(end, file.stat().st_size), _CHUNK):
        yield read(place, min(place + _CHUNK, end))


def checksum(file: Path, stem: str = "") -> str:
    """The SHA-256 of `chunks_of`, or nothing if the file has no such part."""
    digest = hashlib.sha256()
    try:
        for chunk in chunks_of(file, stem):
            digest.update(chunk)
    except (AttributeError, LookupError, TypeError, ValueError):
        return ""
    return digest.hexdigest()
