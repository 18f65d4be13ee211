"""Taught patches, and how far other patches lie from them."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import Floats, Ints, unit
from handful.core.common.sheets import PATCH_STEP, Sheet

FAR = 1.0  # the distance to an empty bank
REMEMBERED = 40_000  # about 2 KB each
UNTILED = 1024  # patches. More are told apart by a sketch, which is a random projection
SKETCH = 64
MOST_SPREAD = 2048


class _Memo:
    """Results of pure functions. A new head mostly compares the same sheets and banks again."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, NDArray[Any]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, work: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        with self._lock:
            result = self._kept.pop(key, None)
        result = work() if result is None else result
        with self._lock:
            self._kept[key] = result
            if len(self._kept) > REMEMBERED:
                self._kept.popitem(last=False)
        return result


_memo = _Memo()


@dataclass(frozen=True, eq=False)
class Bank:
    patches: NDArray[np.int8]  # [R, D]
    owners: Ints  # [R]: the shot that each came from

    @classmethod
    def joined(cls, banks: Sequence["Bank"], depth: int) -> "Bank":
        patches = [np.zeros((0, depth), np.int8), *(bank.patches for bank in banks)]
        owners = [np.zeros(0, np.int64), *(bank.owners for bank in banks)]
        return cls(np.concatenate(patches), np.concatenate(owners))

    @classmethod
    def of(cls, sheet: Sheet, places: Ints, owner: int) -> "Bank":
        return cls(sheet.patches[places], np.full(len(places), owner))

    @cached_property
    def key(self) -> bytes:
        return hashlib.sha256(self.patches.tobytes()).digest()

    @cached_property
    def vectors(self) -> Floats:
        xp = self.patches.__array_namespace__()
        return xp.astype(self.patches, xp.float32) * float(PATCH_STEP)

    @cached_property
    def shots(self) -> frozenset[int]:
        return frozenset(self.owners.tolist())

    def without(self, shots: frozenset[int]) -> "Bank":
        if self.shots.isdisjoint(shots):
            return self
        kept = ~np.isin(self.owners, list(shots))
        return Bank(self.patches[kept], self.owners[kept])

    def distances(self, vectors: Floats) -> Floats:
        """From each of [N, D] to the nearest patch here: 1 less the cosine."""
        return 1 - (self.vectors @ vectors.T).max(axis=0, initial=1 - FAR)

    def remembered_distances(self, sheet: Sheet) -> Floats:
        def work() -> NDArray[np.float16]:
            return self.distances(sheet.vectors()).astype(np.float16)

        return _memo.get((sheet.key, self.key), work).astype(np.float32)


def spread_out(sheet: Sheet, count: int) -> Ints:
    """Places of patches, each the farthest from those before it: any first few cover the rest."""

    def work() -> NDArray[np.int32]:
        vectors, table = sheet.vectors(), None
        if len(vectors) > UNTILED:
            vectors = unit(np.ascontiguousarray(vectors[:, :SKETCH]))
        else:
            table = vectors @ vectors.T
        order = np.zeros(min(len(vectors), MOST_SPREAD), np.int32)
        nearest = np.full(len(vectors), -np.inf, np.float32)
        order[0] = (vectors @ vectors.sum(axis=0)).argmax()
        for step in range(1, len(order)):
            last = order[step - 1]
            cosines = vectors @ vectors[last] if table is None else table[last]
            np.maximum(nearest, cosines, out=nearest)
            nearest[last] = np.inf
            order[step] = nearest.argmin()
        return order

    return _memo.get(sheet.key, work)[:count].astype(np.int64)
