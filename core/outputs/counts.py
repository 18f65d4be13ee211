"""The further columns that a table of pictures has in a project that finds objects."""

from collections.abc import Iterable, Sequence
from typing import Any

from handful.core.common.answers import Prediction

NESTED = ("count", "counts", "objects")  # in JSON
_OF_CLASS = "count: "


def flat_columns(names: Iterable[str]) -> tuple[str, ...]:
    """For a spreadsheet. The prefix keeps a class from being taken for another column."""
    return ("count", *(_OF_CLASS + name for name in names))


def is_count(column: str) -> bool:
    return column in NESTED or column.startswith(_OF_CLASS)


def row_of(answer: Prediction, columns: Sequence[str]) -> dict[str, Any]:
    """As `Prediction.row`, with these columns too. They are empty where there is no answer."""
    own = [column for column in columns if is_count(column) and column != "objects"]
    row = dict.fromkeys(columns) | answer.row(tuple(it for it in columns if it not in own))
    if answer.found is not None:
        counts = answer.counts
        totals = {"count": sum(counts.values()), "counts": counts}
        row |= {it: totals.get(it, counts.get(it.removeprefix(_OF_CLASS), 0)) for it in own}
    return row
