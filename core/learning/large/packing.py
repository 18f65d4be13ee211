"""A large head as rows of bytes, each known by its table and its id."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from safetensors.numpy import load, save

from handful.core.common.arrays import Ints
from handful.core.learning.large.head import LargeHead
from handful.core.learning.large.tables import (
    Table,
    changed_rows,
    packed_rows,
    rows_of,
    taken,
    unpacked_rows,
)
from handful.core.learning.method import Method
from handful.core.learning.packing import pack_head, unpack_head
from handful.core.learning.spaces import Foundation

FRAME = "frame"  # two rows: the head without its classes, and the columns of the tables

Row = tuple[str, int, bytes | None]


def all_rows(head: LargeHead) -> Iterator[Row]:
    layouts = {
        f"{kind}/{name}": np.zeros((0, *column.shape[1:]), column.dtype)
        for kind, table in head.tables.items()
        for name, column in table.items()
    }
    yield FRAME, 0, pack_head(head.frame)
    yield FRAME, 1, save(layouts)
    for kind, table in head.tables.items():
        yield from ((kind, *row) for row in packed_rows(table, np.arange(len(table["id"]))))


def new_rows(old: LargeHead, new: LargeHead) -> Iterator[Row]:
    """What an update changed. A row that has gone has no bytes."""
    for kind, table in new.tables.items():
        gone = np.setdiff1d(old.tables[kind]["id"], table["id"], assume_unique=True)
        yield from ((kind, number, None) for number in gone.tolist())
        rows = changed_rows(old.tables[kind], table)
        yield from ((kind, *row) for row in packed_rows(table, rows))


def unpack_large_head(
    rows: Mapping[str, Sequence[bytes]], method: Method, foundation: Foundation, classes: Ints
) -> LargeHead:
    """Each table's `rows` are in order of id."""
    frame, columns = rows[FRAME]
    layouts: dict[str, Table] = {}
    for key, column in load(columns).items():
        kind, name = key.split("/")
        layouts.setdefault(kind, {})[name] = column
    tables = {kind: unpacked_rows(layout, rows.get(kind, ())) for kind, layout in layouts.items()}
    if not np.array_equal(ids := tables["classes"]["id"], classes):
        if not np.array_equal(ids, np.sort(classes)):
            raise ValueError("The head is of other classes.")
        tables["classes"] = taken(tables["classes"], rows_of(ids, classes))
    return LargeHead.of(unpack_head(frame, method, foundation, 0), tables)
