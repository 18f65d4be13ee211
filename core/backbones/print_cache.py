"""Pictures' prints, kept beside their embeddings so that finding scenes decodes no file twice."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from handful.core.backbones.embedding_cache import EmbeddingCache, cache_file, key_of
from handful.core.common.arrays import Floats
from handful.core.common.processor import cores, quiet_blas
from handful.core.images.decoding import COPY_SIDE, decode
from handful.core.images.prints import packed_print
from handful.core.images.sources import Source, UnreadableImage, digest
from handful.core.jobs import UNWATCHED, Job

MOST_THREADS = 8
_STEP = 32
_VIEW = "print 2"  # raise this whenever the same file would give another print


def keep_print(cache: EmbeddingCache, file_digest: bytes, image: Image.Image) -> Floats:
    packed = np.frombuffer(packed_print(image), np.float32)
    cache.add({key_of(file_digest, _VIEW, ""): packed})
    return packed


class PrintCache:
    def __init__(self) -> None:
        self._cache = EmbeddingCache(cache_file())

    def packed(self, sources: Mapping[bytes, Source], job: Job = UNWATCHED) -> dict[bytes, bytes]:
        """By digest. A file is read only if its print was not kept. Empty if it can't be."""
        kept = {each: self._cache.find(key_of(each, _VIEW, "")) for each in sources}
        found = {each: one.tobytes() for each, one in kept.items() if one is not None}
        if missing := [each for each in sources if each not in found]:
            with quiet_blas, ThreadPoolExecutor(min(cores(), MOST_THREADS)) as pool:
                for start in range(0, len(missing), _STEP):
                    job.step("Looking for copies", start, len(missing))
                    some = missing[start : start + _STEP]
                    made = pool.map(self._made, (sources[each] for each in some))
                    found.update(zip(some, made, strict=True))
        return found

    def close(self) -> None:
        self._cache.close()

    def _made(self, source: Source) -> bytes:
        try:
            content = source.read()
            return keep_print(self._cache, digest(content), decode(content, COPY_SIDE)).tobytes()
        except UnreadableImage:
            return b""
