"""The work on an image before the network: read it, look in the cache, decode it."""

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from handful.core.backbones.embedding_cache import EmbeddingCache, key_of
from handful.core.backbones.print_cache import keep_print
from handful.core.common.arrays import Bools, Floats, Pixels
from handful.core.common.child import Child
from handful.core.images import decoding
from handful.core.images.capture import capture_time
from handful.core.images.sources import Source, UnreadableImage, digest
from handful.core.jobs import Job

DECODER = 3  # raise this whenever the same file would give other pixels
UNUSABLE = "The backbone gave no usable answer for it. Try another backbone."


@dataclass(frozen=True)
class Order:
    """What to make of each file."""

    side: int
    pictures: bool = False
    thumbnails: bool = False
    prints: bool = False
    cache: Path | None = None
    runtimes: tuple[str, ...] = ()  # one for each network


def _key(digest: bytes, runtime: str) -> bytes:
    return key_of(digest, f"whole {DECODER}", runtime)


class Shortcut(NamedTuple):
    """A network whose embedding may be all that is needed of a picture."""

    network: int
    settles: Callable[[Floats], Bools]

    def taken(self, parts: Mapping[int, Floats]) -> bool:
        return self.network in parts and bool(self.settles(parts[self.network][None])[0])


@dataclass
class Found:
    digest: bytes | None = None
    parts: dict[int, Floats] = field(default_factory=dict)  # embeddings, by the network's index
    row: int = -1  # among the pixels, if a network has still to see it
    error: str | None = None
    picture: bytes | None = None
    thumbnail: bytes | None = None
    taken: datetime | None = None

    def read(self, source: Source) -> bytes:
        content = source.read()
        self.digest, self.taken = digest(content), capture_time(content)
        return content

    def keep_copies(self, image: Image.Image, order: Order, side: int = decoding.COPY_SIDE) -> None:
        self.picture = decoding.reduced_copy(image, side) if order.pictures else None
        self.thumbnail = decoding.thumbnail(image) if order.thumbnails else None


def decoded_side(side: int) -> int:
    """Enough for a project's copy too, so that teaching and classifying see the same pixels."""
    return max(side, decoding.COPY_SIDE)


def pixels_of(image: Image.Image, side: int) -> Pixels:
    """The whole picture squashed to [side, side, 3]: a crop could lose the subject."""
    return resized(image, side, side)


def resized(image: Image.Image, width: int, height: int) -> Pixels:
    # Across, then down, as an export does. In one call Pillow picks the order, by its version.
    narrowed = image.resize((width, image.height), Image.Resampling.BICUBIC)
    return np.asarray(narrowed.resize((width, height), Image.Resampling.BICUBIC))


class Reader:
    """Reads on the calling thread, or in a process kept for that thread."""

    def __init__(
        self, order: Order, in_processes: bool = False, shortcut: Shortcut | None = None
    ) -> None:
        self._order, self.shortcut = order, shortcut
        self._cache = order.cache and EmbeddingCache(order.cache)
        self._in_processes = in_processes
        self._children: dict[int, Child] = {}

    def read(self, sources: Sequence[Source]) -> tuple[list[Found], Pixels]:
        """What each source gave, and the pixels of those that still need a network."""
        if not self._in_processes:
            rows: list[Pixels] = []
            return [self._read_one(source, rows) for source in sources], np.array(rows, np.uint8)
        thread = threading.get_ident()
        if thread not in self._children:
            self._children[thread] = Child(OPENBLAS_NUM_THREADS="1")
        return self._children[thread].call(_read_in_child, self._order, [*map(_portable, sources)])

    def remember(self, runtime: str, embeddings: Mapping[bytes, Floats]) -> None:
        """Keep one network's embeddings, given by their files' digests."""
        if self._cache:
            self._cache.add({_key(d, runtime): one for d, one in embeddings.items()})

    def close(self) -> None:
        for child in self._children.values():
            child.dismiss()  # so that they end side by side
        for child in self._children.values():
            child.stop()
        if self._cache:
            self._cache.close()

    def _read_one(self, source: Source, rows: list[Pixels]) -> Found:
        order, found, side = self._order, Found(), decoded_side(self._order.side)
        try:
            content = found.read(source)
            assert found.digest
            found.parts = self._remembered(found.digest)
            whole = 0 < len(found.parts) == len(order.runtimes)
            whole = whole or bool(self.shortcut and self.shortcut.taken(found.parts))
            if whole and not (order.pictures or order.thumbnails):
                return found
            image = decoding.decode(content, side)
            if order.prints and self._cache:
                keep_print(self._cache, found.digest, image)
            found.keep_copies(image, order)
        except UnreadableImage as error:
            return Found(found.digest, error=str(error))
        if not whole:
            found.row = len(rows)
            rows.append(pixels_of(image, order.side))
        return found

    def _remembered(self, digest: bytes) -> dict[int, Floats]:
        if not self._cache:
            return {}
        found = (self._cache.find(_key(digest, runtime)) for runtime in self._order.runtimes)
        return {index: part for index, part in enumerate(found) if part is not None}


def _portable(source: Source) -> Source:
    """An open zip cannot go to another process, but a member's bytes can."""
    if source.member is None:
        return source
    try:
        return Source(source.path, source.read())
    except UnreadableImage as error:
        return Source(source.path, problem=str(error))


_reader_for = functools.cache(Reader)


def _read_in_child(order: Order, sources: list[Source], job: Job) -> tuple[list[Found], Pixels]:
    return _reader_for(order).read(sources)
