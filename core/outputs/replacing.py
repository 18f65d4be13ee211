"""Which files an export may take the place of: Handful's own, while nothing in them is lost."""

from pathlib import Path

from handful.core.common.answers import COLUMNS
from handful.core.common.names import name_key
from handful.core.common.paths import reachable
from handful.core.errors import HandfulError
from handful.core.outputs.counts import is_count
from handful.core.outputs.tables import Format
from handful.core.review.results import RESULT_COLUMNS, Results

LOG_COLUMNS = (*RESULT_COLUMNS, "time", "id")


def holds_something(path: Path) -> bool:
    return (file := reachable(path)).exists() and file.stat().st_size > 0


def not_ours(path: Path) -> HandfulError:
    return HandfulError(
        f"{path} exists already, and is not as Handful wrote it. Choose another name, or delete it."
    )


def refuse_foreign_table(path: Path, kind: Format, *, log: bool) -> None:
    """Handful knows its tables by their columns. Only a `log` may go on from a log."""
    if not holds_something(path):
        return
    columns = kind.columns_in(path)
    ours = all(column in LOG_COLUMNS or is_count(column) for column in columns)
    if tuple(columns[:4]) != COLUMNS[:4] or not ours:
        raise not_ours(path)
    if "time" in columns and not log:
        raise HandfulError(
            f"{path} is the log of a watched folder, which is never rewritten. Choose another name."
        )


def refuse_corrected_table(path: Path, kind: Format, results: Results) -> None:
    """A label that was typed into it exists nowhere else, until the project has it too."""
    typed = {
        row["path"]: name_key(str(label))
        for row in kind.rows_in(path)
        if (label := row.get("label"))
        and row.get("status") in ("predicted", "unknown")
        and label != row.get("best")
    }
    for row, picture in enumerate(results.paths):
        label = results.label[row]
        if picture in typed and label >= 0 and name_key(results.names[label]) == typed[picture]:
            del typed[picture]
    if typed:
        raise HandfulError(
            f"{path} has labels that were corrected by hand, as for {next(iter(typed))}. "
            "Teach it first, or choose another name."
        )
