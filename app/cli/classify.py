"""`classify`."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from handful.app.cli.console import (
    Commands,
    clear_progress,
    opened,
    percent,
    print_table,
    project_command,
    say,
    terminal_job,
)
from handful.core.common.answers import COLUMNS, JSON_COLUMNS, Prediction
from handful.core.errors import HandfulError
from handful.core.outputs.counts import row_of
from handful.core.outputs.tables import FORMATS, rows_of

_OF_ONE_CLASS = ("label", "best", "familiarity", "box", "code")


def register(commands: Commands) -> None:
    classify = project_command(commands, "classify", "name the class of each image", _classify)
    classify.add_argument("paths", metavar="PATH", nargs="+", help="images, folders or zips")
    classify.add_argument("--format", choices=("table", "csv", "jsonl"), default="table")


def _classify(options: argparse.Namespace) -> int:
    status = 0

    def streamed() -> Iterator[Prediction]:
        nonlocal status
        for batch in project.stream(options.paths, terminal_job()):
            clear_progress()
            for one in batch:
                if one.error is not None:
                    status = 1
                    say(f"Skipped {one.path}: {one.error}")
                yield one

    with opened(options) as project:
        answers = streamed()
        if (first := next(answers, None)) is None:
            raise HandfulError(
                "No images were found there. Choose image files, or folders of them."
            )
        answers = chain([first], answers)
        snapshot = project.snapshot()
        counted = [one.name for one in snapshot.classes if snapshot.look == "objects"]
        if options.format == "table":
            print_answers(answers, COLUMNS, counting=bool(counted))
        else:
            usual = JSON_COLUMNS if options.format == "jsonl" else COLUMNS
            write_answers(options.format, answers, usual, counted)
    return status


def write_answers(
    kind: str, answers: Iterable[Prediction], usual: Sequence[str], counted: Sequence[str]
) -> None:
    columns = FORMATS[kind].columns(usual, counted)
    FORMATS[kind].write(sys.stdout, columns, rows_of(answers, columns))


def counts_text(answer: Prediction) -> str:
    parts = [f"{count:,} {name}" for name, count in answer.counts.items()]
    if unknown := len(answer.regions) - len(answer.objects):
        parts.append(f"({unknown:,} unknown)")
    return ", ".join(parts) or "(nothing)"


def print_answers(
    answers: Iterable[Prediction], columns: tuple[str, ...], *, counting: bool = False
) -> None:
    """A table for people to read, without the columns that this project has no use for."""
    if counting:
        path, *rest = (column for column in columns if column not in _OF_ONE_CLASS)
        columns = path, "count", "counts", *rest
    rows = [_for_reading(one, columns) for one in answers]
    used = [
        place
        for place, column in enumerate(columns)
        if column not in ("box", "code", "verdict") or any(row[place] for row in rows)
    ]
    print_table(
        [columns[place] for place in used], ([row[place] for place in used] for row in rows)
    )


def _for_reading(answer: Prediction, columns: tuple[str, ...]) -> list[object]:
    readable = {
        "label": answer.label or (answer.best and "(unknown)"),
        "confidence": percent(answer.confidence),
        "familiarity": None if answer.familiarity is None else f"{answer.familiarity:.2f}",
        "box": answer.box and " ".join(f"{side:.2f}" for side in answer.box),
        "counts": None if answer.found is None else counts_text(answer),
    }
    return [readable.get(column, cell) for column, cell in row_of(answer, columns).items()]
