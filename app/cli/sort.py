"""`sort`."""

import argparse
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    opened,
    print_table,
    project_command,
    report_skipped,
    say,
    terminal_job,
)
from handful.core.errors import HandfulError
from handful.core.outputs.tables import save_csv, save_jsonl


def register(commands: Commands) -> None:
    sort = project_command(commands, "sort", "classify a large folder for review; resumes", _sort)
    sort.add_argument(
        "paths", metavar="PATH", nargs="*", help="folders, zips or images; none: the whole review"
    )
    sort.add_argument("--into", metavar="FOLDER", type=Path, help="copy into a folder per class")
    sort.add_argument("--csv", metavar="FILE", type=Path, help="save a spreadsheet")
    sort.add_argument("--jsonl", metavar="FILE", type=Path, help="save JSON lines")


def _sort(options: argparse.Namespace) -> int:
    from handful.core.actions.creating import export_target
    from handful.core.common.results import Skipped
    from handful.core.outputs.folders import copy_into_folders
    from handful.core.review.results import Result

    tables = [
        (save, export_target(path, suffix))
        for save, path, suffix in (
            (save_csv, options.csv, ".csv"),
            (save_jsonl, options.jsonl, ".jsonl"),
        )
        if path
    ]
    job = terminal_job()
    with opened(options) as project:
        results = project.review.sort(options.paths or None, job)
    if not len(results):
        raise HandfulError("The review is empty. Give a folder to sort.")
    for save, path in tables:
        save(path, Result._fields, results)
    skipped = tuple(Skipped(one.path, one.error) for one in results if one.error)
    if options.into:
        copies = copy_into_folders(results, options.into, job)
        reason = "This earlier copy now has another label. Delete it, or sort into a new folder."
        skipped = (*copies.skipped, *(Skipped(str(path), reason) for path in copies.misplaced))
        say(f"Copied: {copies.copied:,}. Already there: {copies.already_there:,}.")
    unknown = sum(one.status == "unknown" for one in results)
    print_table(("class", "images"), [*results.class_counts().items(), ("(unknown)", unknown)])
    return report_skipped(skipped)
