"""`classify`."""

import argparse
import sys
from collections.abc import Iterator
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
from handful.core.errors import HandfulError
from handful.core.outputs.tables import WRITERS

COLUMNS = ("path", "label", "best", "confidence", "error")
Row = tuple[str, str | None, str | None, float | None, str | None]


def register(commands: Commands) -> None:
    classify = project_command(commands, "classify", "name the class of each image", _classify)
    classify.add_argument("paths", metavar="PATH", nargs="+", help="images, folders or zips")
    classify.add_argument("--format", choices=("table", "csv", "jsonl"), default="table")


def _classify(options: argparse.Namespace) -> int:
    status = 0

    def rows() -> Iterator[Row]:
        nonlocal status
        for batch in project.stream(options.paths, terminal_job()):
            clear_progress()
            for one in batch:
                if one.error is not None:
                    status = 1
                    say(f"Skipped {one.path}: {one.error}")
                confidence = None if one.confidence is None else round(one.confidence, 4)
                yield one.path, one.label, one.best, confidence, one.error

    with opened(options) as project:
        answers = rows()
        if (first := next(answers, None)) is None:
            raise HandfulError(
                "No images were found there. Choose image files, or folders of them."
            )
        answers = chain([first], answers)
        if options.format == "table":
            print_table(COLUMNS, map(_for_reading, answers))
        else:
            WRITERS[options.format](sys.stdout, COLUMNS, answers)
    return status


def _for_reading(row: Row) -> tuple[str | None, ...]:
    path, label, best, confidence, error = row
    return path, label or (best and "(unknown)"), best, percent(confidence), error
