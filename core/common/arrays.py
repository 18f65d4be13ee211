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
    xp = vectors.__array_namespace__()
    return vectors / xp.maximum(xp.sqrt(xp.sum(vectors * vectors, axis=-1, keepdims=True)), TINY)


def dot(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`. ndonnx wraps `@` in a branch that takes a quarter of a second to trace."""
    return rows.__array_namespace__().tensordot(rows, matrix, axes=1)


def clamp(values: Floats, least: float, most: float) -> Floats:
    xp = values.__array_namespace__()
    return xp.minimum(xp.maximum(values, least), most)


def softmax(logits: Floats) -> Floats:
    xp = logits.__array_namespace__()
    weights = xp.exp(logits - xp.max(logits, axis=-1, keepdims=True))
    return weights / xp.sum(weights, axis=-1, keepdims=True)


def blocks(rows: int, columns: int, most: int | None = None) -> list[slice]:
    """Runs of the rows, so that a table of images by classes need never be held whole."""
    step = max(min(CELLS_AT_ONCE // max(columns, 1), most or rows), 1)
    return [slice(start, start + step) for start in range(0, rows, step)]


def rows_of(ids: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` lies among `ids`; -1 if it doesn't."""
    if not len(ids):
        return np.full_like(wanted, -1)
    order = np.argsort(ids, kind="stable")
    rows = order[np.searchsorted(ids, wanted, sorter=order).clip(max=len(ids) - 1)]
    return np.where(ids[rows] == wanted, rows, -1)


def pack_vectors(embeddings: Floats) -> bytes:
    """Half precision: its rounding is far below any backbone's own."""
    limit = np.finfo(_HALF).max
    return embeddings.clip(-limit, limit).astype(_HALF).tobytes()


def unpack_vectors(data: bytes, width: int) -> Floats:
    return np.frombuffer(data, _HALF).reshape(-1, width).astype(np.float32)
