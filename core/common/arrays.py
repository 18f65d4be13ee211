"""Array types and the vector helpers that every stage uses."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]

TINY = 1e-12
_HALF = np.dtype("<f2")
CELLS_AT_ONCE = 1_000_000


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), TINY)


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def blocks(rows: int, columns: int) -> list[slice]:
    """Runs of the rows, so that a table of images by classes need never be held whole."""
    step = max(CELLS_AT_ONCE // max(columns, 1), 1)
    return [slice(start, start + step) for start in range(0, rows, step)]


def pack_vectors(embeddings: Floats) -> bytes:
    """Half precision: its rounding is far below any backbone's own."""
    limit = np.finfo(_HALF).max
    return embeddings.clip(-limit, limit).astype(_HALF).tobytes()


def unpack_vectors(data: bytes, width: int) -> Floats:
    return np.frombuffer(data, _HALF).reshape(-1, width).astype(np.float32)
