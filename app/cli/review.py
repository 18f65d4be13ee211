"""`review`, `locate`, `find`, `discover` and `explain`."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from handful.app.cli.classify import print_answers, write_answers
from handful.app.cli.console import (
    Commands,
    opened,
    percent,
    plain,
    print_table,
    project_command,
    say,
    terminal_job,
)
from handful.app.cli.filters import add_filter_options, filter_from, say_missing, whole_number
from handful.core.errors import HandfulError
from handful.core.outputs.tables import WRITERS, Rows

FORMATS = ("table", "csv", "jsonl")
READ_COLUMNS = ("path", "label", "best", "confidence", "status", "error", "code", "verdict")


def register(commands: Commands) -> None:
    review = project_command(commands, "review", "list sorted images, least certain first", _review)
    add_filter_options(review)
    review.add_argument("--limit", type=whole_number, metavar="N")
    review.add_argument("--format", choices=FORMATS, default="table")
    instead = review.add_mutually_exclusive_group()
    instead.add_argument("--batches", action="store_true", help="list the batches instead")
    instead.add_argument(
        "--clear", action="store_true", help="take them off the list; teaching stays"
    )

    locate = project_command(commands, "locate", "find sorted images that have moved", _locate)
    locate.add_argument("paths", metavar="FOLDER", nargs="+", help="where they are now")

    find = project_command(commands, "find", "list sorted images, the closest first", _find)
    sought = find.add_mutually_exclusive_group(required=True)
    sought.add_argument("--like", metavar="IMAGE", help="to this picture")
    sought.add_argument("--text", metavar="WORDS", help="to these words")
    add_filter_options(find)
    find.add_argument("--limit", type=whole_number, metavar="N")
    find.add_argument("--format", choices=FORMATS, default="table")

    discover = project_command(commands, "discover", "group the unfamiliar images", _discover)
    discover.add_argument("--format", choices=FORMATS, default="table")

    explain = project_command(commands, "explain", "show why an image gets its answer", _explain)
    explain.add_argument("image", metavar="IMAGE")
    explain.add_argument(
        "--overlay", metavar="OUT.png", type=Path, help="save the regions that drove the match"
    )


def _review(options: argparse.Namespace) -> int:
    from handful.core.review.results import RESULT_COLUMNS, Filter

    with opened(options) as project:
        wanted = filter_from(options, project)
        if options.clear and wanted == Filter() and options.limit is None:
            project.review.clear()
            return 0
        whole = project.review.results(terminal_job())
        results = whole.where(wanted)
        rows = results.least_certain_first(results.rows())[: options.limit].tolist()
        if options.clear:
            project.review.remove(results.paths[row] for row in rows)
            say(f"Taken off the list: {len(rows):,}.")
            return 0
    if not whole.paths:
        say("The review is empty. Add a folder with `handful sort`.")
    say_missing(whole)
    if options.batches:
        sizes = Counter(results.batch[results.rows()].tolist())
        batches = [(*batch, sizes[batch.number]) for batch in results.batches]
        _write(options.format, ("batch", "name", "added", "images"), batches)
    elif options.format == "table":
        print_answers(map(results.at, rows), READ_COLUMNS, counting=results.finds_objects)
    else:
        write_answers(options.format, map(results.at, rows), RESULT_COLUMNS, results.counted)
    return 0


def _write(format: str, header: Sequence[str], rows: Rows) -> None:
    if format == "table":
        print_table(header, map(tuple, rows))
    else:
        WRITERS[format](sys.stdout, header, rows)


def _locate(options: argparse.Namespace) -> int:
    job = terminal_job()
    with opened(options) as project:
        found = project.review.locate(options.paths, job)
        results = project.review.results(job)
    if not found and len(results.missing()):
        raise HandfulError("None of the missing images is there. Choose another folder.")
    say(f"Found again: {found:,}.")
    say_missing(results)
    return 0


def _find(options: argparse.Namespace) -> int:
    job = terminal_job()
    with opened(options) as project:
        wanted, results = filter_from(options, project), project.review.results(job)
        if not results.paths:
            raise HandfulError("The review is empty. Add a folder with `handful sort`.")
        found = project.review.find(
            like=options.like,
            text=options.text,
            limit=options.limit,
            among=results.where(wanted),
            job=job,
        )
    say_missing(results)
    columns = ("label", "best", "confidence", "status", "code")
    rows: Rows = ([one.path, round(near, 4), *one.row(columns).values()] for one, near in found)
    _write(options.format, ("path", "likeness", *columns), rows)
    return 0


def _discover(options: argparse.Namespace) -> int:
    with opened(options) as project:
        groups = list(enumerate(project.review.discover(terminal_job()), 1))
    if not groups:
        say("No group was found: that takes four alike images that the model barely knows.")
    if options.format == "table":
        print_table(
            ("group", "images", "nearest", "proposal", "most typical"),
            ((n, len(one.paths), one.nearest, one.proposal, one.paths[0]) for n, one in groups),
        )
    else:
        rows = ((n, one.nearest, path, one.proposal) for n, one in groups for path in one.paths)
        WRITERS[options.format](sys.stdout, ("group", "nearest", "path", "proposal"), rows)
    return 0


def _explain(options: argparse.Namespace) -> int:
    with opened(options) as project:
        found = project.review.explain(options.image, terminal_job(), regions=bool(options.overlay))
    if options.overlay:
        found.save_overlay(options.overlay)
    print(plain(f"Answer: {found.prediction.label or '(unknown)'}\n"))
    matches = [one for one in found.prediction.matches if one.confidence]
    print_table(("class", "confidence"), ((one.name, percent(one.confidence)) for one in matches))
    if found.neighbours:
        print()
        print_table(
            ("nearest example", "class", "cosine"),
            ((one.source, one.name, f"{one.cosine:.2f}") for one in found.neighbours),
        )
    return 0
