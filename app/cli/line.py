"""`inspect` and `record`."""

import argparse
import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from handful.app.cli.console import (
    Commands,
    clear_progress,
    opened,
    plain,
    print_table,
    project_command,
    say,
    terminal_job,
)
from handful.core.common.verdicts import Part, Totals, defect_name
from handful.core.errors import HandfulError
from handful.core.outputs.tables import WRITERS

TOTAL_COLUMNS = ("shift", "parts", "pass", "check", "fail")


def register(commands: Commands) -> None:
    summary = "give each part a verdict, and keep it in the record"
    inspect = project_command(commands, "inspect", summary, _inspect)
    inspect.add_argument("paths", metavar="PATH", nargs="+", help="images, folders or zips")
    inspect.add_argument("--watch", action="store_true", help="go on with new files until Ctrl+C")

    record = project_command(commands, "record", "total the inspected parts by shift", _record)
    record.add_argument("--parts", action="store_true", help="list every part instead")
    record.add_argument("--since", metavar="YYYY-MM-DD", type=date.fromisoformat)
    record.add_argument("--format", choices=("table", *WRITERS), default="table")


def _inspect(options: argparse.Namespace) -> int:
    status, job, seen = 0, terminal_job(), False
    with opened(options) as project:
        project.line.refuse_unready()
        project.load_backbone(job)
        parts: Iterable[Part]
        if options.watch:
            parts = project.line.watch(options.paths, job)
            say("Watching for new files. Ctrl+C stops.")
        else:
            parts = project.line.stream(options.paths, job)
        with suppress(*[KeyboardInterrupt] * options.watch):
            for part in parts:
                status, seen = status | (part.error is not None), True
                clear_progress()
                print("\t".join(map(plain, (part.path, part.verdict, part.finding))), flush=True)
    if not (seen or options.watch):
        raise HandfulError("No images were found there. Choose image files, or folders of them.")
    return status


def _record(options: argparse.Namespace) -> int:
    from handful.core.outputs.line import PART_COLUMNS

    with opened(options) as project:
        if options.parts:
            header, rows = PART_COLUMNS, project.line.table(options.since)
        else:
            header, rows = _totalled(project.line.totals(options.since))
        if options.format == "table":
            print_table(header, [[*row] for row in rows])
        else:
            WRITERS[options.format](sys.stdout, header, rows)
    return 0


def _totalled(shifts: list[Totals]) -> tuple[tuple[str, ...], list[list[str | int]]]:
    """With a column for each defect."""
    defects = [*dict.fromkeys(label for one in shifts for label, _ in one.defects)]
    rows: list[list[str | int]] = [
        [
            one.shift,
            one.parts,
            one.passed,
            one.checked,
            one.failed,
            *(dict(one.defects).get(label, 0) for label in defects),
        ]
        for one in shifts
    ]
    return (*TOTAL_COLUMNS, *(f"fail: {defect_name(label)}" for label in defects)), rows
