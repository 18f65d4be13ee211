"""The record of inspected parts. It is only ever added to, and is no part of undo."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

from handful.core.common.boxes import Box
from handful.core.common.verdicts import FAIL, VERDICTS, Part, Totals
from handful.core.storage.store import Store

COLUMNS = tuple(field.name for field in fields(Part))
_AT_ONCE = 5000  # rows, so that a long export doesn't keep the line from writing


def add(store: Store, parts: Sequence[Part], stamp: str) -> list[Part]:
    """Returns them with their numbers. A stamp tells one state of a file from the next."""
    marks = ", ".join(f":{name}" for name in COLUMNS)
    statement = f"INSERT INTO parts ({', '.join(COLUMNS)}, stamp) VALUES ({marks}, :stamp)"
    numbered = []
    with store.writing() as database:
        for part in parts:
            cells = {"number": None, "box": part.box and json.dumps(part.box), "stamp": stamp}
            number = database.execute(statement, vars(part) | cells).lastrowid
            numbered.append(replace(part, number=number or 0))
    return numbered


def has_begun(store: Store) -> bool:
    with store.reading() as database:
        return database.execute("SELECT 1 FROM parts LIMIT 1").fetchone() is not None


def holds(store: Store, files: Sequence[tuple[str, str]]) -> list[bool]:
    """For each path and stamp."""
    query = "SELECT 1 FROM parts WHERE path = ? AND stamp = ?"
    with store.reading() as database:
        return [database.execute(query, file).fetchone() is not None for file in files]


def parts(store: Store, since: str = "") -> Iterator[Part]:
    """Oldest first, of the shifts that began on or after a day."""
    query = f"""SELECT {", ".join(COLUMNS)} FROM parts NOT INDEXED
        WHERE number > ? AND shift >= ? ORDER BY number LIMIT {_AT_ONCE}"""
    last = 0
    while True:
        with store.reading() as database:
            rows = database.execute(query, [last, since]).fetchall()
        if not rows:
            return
        last = rows[-1][0]
        yield from map(_part, rows)


def totals(store: Store, since: str = "") -> list[Totals]:
    query = "SELECT shift, verdict, label, count(*) FROM parts WHERE shift >= ? GROUP BY 1, 2, 3"
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    defects: dict[str, Counter[str | None]] = defaultdict(Counter)
    with store.reading() as database:
        for shift, verdict, label, count in database.execute(query, [since]):
            verdicts[shift][verdict] += count
            if verdict == FAIL:
                defects[shift][label] += count

    def of(shift: str) -> Totals:
        passed, checked, failed = (verdicts[shift][verdict] for verdict in VERDICTS)
        return Totals(shift, passed, checked, failed, tuple(defects[shift].most_common()))

    return [*map(of, sorted(verdicts))]


def _part(row: Sequence[Any]) -> Part:
    cells = dict(zip(COLUMNS, row, strict=True))
    cells["box"] = cells["box"] and Box(*json.loads(cells["box"]))
    return Part(**cells)
