"""Tables of numbers whose rows have ids, so that only the rows that change need be stored."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import Bools, Ints, blocks

Table = dict[str, NDArray[Any]]  # columns of one length, of which one is "id"


def taken(table: Table, rows: Ints | Bools | slice) -> Table:
    """All the rows are taken without a copy."""
    if not isinstance(rows, slice) and rows.dtype == np.bool_ and rows.all():
        return dict(table)
    return {name: column[rows] for name, column in table.items()}


def joined(tables: Sequence[Table]) -> Table:
    """In order of id."""
    table = {name: np.concatenate([one[name] for one in tables]) for name in tables[0]}
    return table if (np.diff(table["id"]) > 0).all() else taken(table, np.argsort(table["id"]))


def rows_of(ids: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted`, of any shape, lies among `ids`; -1 if it doesn't."""
    if not len(ids):
        return np.full_like(wanted, -1)
    order = np.argsort(ids, kind="stable")
    rows = order[np.searchsorted(ids, wanted, sorter=order).clip(max=len(ids) - 1)]
    return np.where(ids[rows] == wanted, rows, -1)


def changed_rows(old: Table, new: Table) -> Ints:
    """The rows of `new` that `old` lacks, or holds otherwise."""
    rows = rows_of(old["id"], new["id"])
    changed, shared = rows < 0, np.flatnonzero(rows >= 0)
    # Mostly rows are only added at the end, and then comparing them needs no copy.
    in_place = np.array_equal(rows[shared], np.arange(len(shared)))
    in_place = in_place and not changed[: len(shared)].any()
    for name, column in new.items():
        if column is not old[name]:
            these, those = (slice(len(shared)),) * 2 if in_place else (shared, rows[shared])
            differs = column[these] != old[name][those]
            changed[shared] |= differs.any(axis=tuple(range(1, differs.ndim)))
    return np.flatnonzero(changed)


def packed_rows(table: Table, rows: Ints) -> Iterator[tuple[int, bytes]]:
    """Each one's id, and its cells side by side, in the order of the columns' names."""
    record = _record(table)
    for some in blocks(len(rows), record.itemsize):
        records = np.empty(len(rows[some]), record)
        for name, column in table.items():
            records[name] = column[rows[some]]
        data, size = records.tobytes(), record.itemsize
        for at, number in enumerate(records["id"].tolist()):
            yield number, data[at * size : (at + 1) * size]


def unpacked_rows(layout: Table, packed: Sequence[bytes]) -> Table:
    """`layout` has the columns, with no rows."""
    record = _record(layout)
    table = {name: np.empty((len(packed), *it.shape[1:]), it.dtype) for name, it in layout.items()}
    for some in blocks(len(packed), record.itemsize):
        records = np.frombuffer(b"".join(packed[some]), record)
        for name, column in table.items():
            column[some] = records[name]
    return table


def _record(table: Table) -> np.dtype[np.void]:
    return np.dtype([(name, table[name].dtype, table[name].shape[1:]) for name in sorted(table)])
