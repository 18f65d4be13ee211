"""The half of an image-text network that embeds words. It runs on the CPU, without torch.

The token table is downloaded whole, as asking for single rows would tell the hub the words.
"""

import hashlib
import unicodedata
import zlib
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from handful.core.backbones.downloads.weights import (
    NeedsDownload,
    misfit,
    needs_download,
    obtain,
    present,
)
from handful.core.backbones.embedding_cache import EmbeddingCache, cache_file, key_of
from handful.core.backbones.families.transformer import Tensors
from handful.core.backbones.runtimes.graph_cache import cached
from handful.core.backbones.runtimes.preparing import RECIPE, prepared_graph
from handful.core.backbones.spec import BackboneSpec, WordsSpec
from handful.core.common.arrays import Floats
from handful.core.errors import HandfulError
from handful.core.jobs import UNWATCHED, Job

__all__ = ["NeedsDownload", "Words", "load_words"]

STAGE = "Reading words"
LONGEST_TEXT = 2000  # characters; the network reads only the first few dozen words
_ROWS_AT_ONCE = 8192


def load_words(spec: BackboneSpec, job: Job = UNWATCHED, *, may_download: bool) -> "Words":
    if spec.words is None:
        raise HandfulError(
            f"{spec.title} knows pictures only, not words. Choose default or accurate instead."
        )
    if not may_download and needs_download(spec.words):
        raise NeedsDownload(spec.words)
    job.step(f"Loading {spec.words.title}")
    return Words(spec.words, job, may_download)


class Words:
    """Texts in, embeddings out. Several threads may use one at once."""

    def __init__(self, spec: WordsSpec, job: Job, may_download: bool) -> None:
        self.spec = spec
        self._tokenizer_file = obtain(spec.tokenizer, job, None, may_download)
        self._weights = present(spec.weights) or obtain(spec.weights, job, None, may_download)
        self._graph = prepared_graph(spec, job)
        # The table is too large to check at every start, so each row is checked as it is used.
        checksums = cached(spec.fingerprint, ".rows", lambda: self._row_checksums(job))
        self._checksums = np.fromfile(checksums, "<u4")

    def embed(self, texts: Sequence[str], job: Job = UNWATCHED) -> Floats:
        """[N, width], as the network gives them: not of unit length."""
        embeddings = np.zeros((len(texts), self.spec.width), np.float32)
        with closing(EmbeddingCache(cache_file())) as cache:
            for index, text in enumerate(map(_plain, texts)):
                job.step(STAGE, index, len(texts))
                digest = hashlib.sha256(text.encode()).digest()
                key = key_of(digest, "words", f"{self.spec.fingerprint}-{RECIPE}")
                if (embedding := cache.find(key)) is None:
                    embedding = self._embed_one(text, job)
                    cache.add({key: embedding})
                embeddings[index] = embedding
        return embeddings

    @cached_property
    def _session(self) -> Any:
        from handful.core.backbones.runtimes.cpu import lone_session

        return lone_session(self._graph)

    @cached_property
    def _tokenizer(self) -> Any:
        from sentencepiece import SentencePieceProcessor

        return SentencePieceProcessor(model_proto=self._tokenizer_file.read_bytes())

    def _embed_one(self, text: str, job: Job) -> Floats:
        length = self._session.get_inputs()[0].shape[0]
        tokens = self.spec.kind.code().framed(self._tokenizer.encode(text), length)
        rows = self._rows(tokens)
        if rows is None:
            self._weights = obtain(self.spec.weights, job, None, False)  # says what is wrong
            rows = self._rows(tokens)
        if rows is None:
            raise misfit(self.spec)
        return self._session.run(["embedding"], {"tokens": rows})[0][0]

    def _rows(self, tokens: list[int]) -> Floats | None:
        """The tokens' rows of the table, unless one is damaged."""
        try:
            tensors = Tensors(self._weights)
            rows = np.concatenate([self._span(tensors, token, token + 1) for token in tokens])
        except (SafetensorError, OSError):
            return None
        return rows if np.array_equal(_checksums_of(rows), self._checksums[tokens]) else None

    def _span(self, tensors: Tensors, start: int, end: int) -> Floats:
        return tensors.rows(self.spec.kind.code().TOKEN_TABLE, start, end)

    def _row_checksums(self, job: Job) -> bytes:
        weights: Path = obtain(self.spec.weights, job, None, False)
        count, checksums = Tensors(weights).length(self.spec.kind.code().TOKEN_TABLE), []
        for start in range(0, count, _ROWS_AT_ONCE):
            job.step(f"Preparing {self.spec.title} for this computer", start, count)
            end = min(start + _ROWS_AT_ONCE, count)
            checksums += _checksums_of(self._span(Tensors(weights), start, end))
        return np.array(checksums, "<u4").tobytes()


def _checksums_of(rows: Floats) -> list[int]:
    return [zlib.crc32(row) for row in rows]


def _plain(text: str) -> str:
    """Lower case, as the network was trained, and the same however it was typed or pasted."""
    whole = text[:LONGEST_TEXT].encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFKC", whole).lower().split())
