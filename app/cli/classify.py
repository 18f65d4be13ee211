"""`classify`."""

import argparse
import sys
from collections.abc import Iterable, Iterator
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
from handful.core.outputs.tables import WRITERS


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
        if options.format == "table":
            print_answers(answers, COLUMNS)
        else:
            columns = JSON_COLUMNS if options.format == "jsonl" else COLUMNS
            rows = ([*one.row(columns).values()] for one in answers)
            WRITERS[options.format](sys.stdout, columns, rows)
    return status


def print_answers(answers: Iterable[Prediction], columns: tuple[str, ...]) -> None:
    """A table for people to read, without the columns that this project has no use for."""
    rows = [_for_reading(one, columns) for one in answers]
    used = [
        place
        for place, column in enumerate(columns)
        if column not in ("box", "code") or any(row[place] for row in rows)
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
    }
    return [readable.get(column, cell) for column, cell in answer.row(columns).items()]
