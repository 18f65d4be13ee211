"""`review`, `correct`, `discover` and `explain`."""

import argparse
import sys
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    opened,
    percent,
    plain,
    print_table,
    project_command,
    report_skipped,
    say,
    terminal_job,
)
from handful.core.common.files import written_whole
from handful.core.outputs.tables import WRITERS

STATUSES = ("predicted", "unknown", "decided", "unreadable", "waiting")
FORMATS = ("table", "csv", "jsonl")


def register(commands: Commands) -> None:
    review = project_command(commands, "review", "list sorted images, least certain first", _review)
    review.add_argument("--status", choices=STATUSES, action="append", default=[])
    review.add_argument("--class", dest="name", metavar="CLASS")
    review.add_argument("--limit", type=int, metavar="N")
    review.add_argument("--format", choices=FORMATS, default="table")
    review.add_argument("--clear", action="store_true", help="empty the list; teaching stays")

    correct = project_command(commands, "correct", "decide the class of some images", _correct)
    correct.add_argument("paths", metavar="PATH", nargs="+")
    decision = correct.add_mutually_exclusive_group(required=True)
    decision.add_argument("--name", metavar="CLASS", help="an existing class, or a new one")
    decision.add_argument("--confirm", action="store_true", help="each image's nearest class")

    discover = project_command(commands, "discover", "group the unfamiliar images", _discover)
    discover.add_argument("--format", choices=FORMATS, default="table")

    explain = project_command(commands, "explain", "show why an image gets its answer", _explain)
    explain.add_argument("image", metavar="IMAGE")
    explain.add_argument(
        "--overlay", metavar="OUT.png", type=Path, help="save the regions that drove the match"
    )


def _review(options: argparse.Namespace) -> int:
    from handful.core.review.results import Result, Status

    with opened(options) as project:
        if options.clear:
            project.review.clear()
            return 0
        name = options.name and project.store.state.named(options.name).name
        results = project.review.results(terminal_job())
    if not len(results):
        say("The review is empty. Add a folder with `handful sort`.")
    rows = results.rows(*(Status[status.upper()] for status in options.status), name=name)
    listed = map(results.at, results.least_certain_first(rows)[: options.limit].tolist())
    if options.format == "table":
        print_table(
            Result._fields, ((*one[:3], percent(one.confidence), *one[4:]) for one in listed)
        )
    else:
        WRITERS[options.format](sys.stdout, Result._fields, listed)
    return 0


def _correct(options: argparse.Namespace) -> int:
    job = terminal_job()
    with opened(options) as project:
        if options.confirm:
            report = project.review.confirm(options.paths, job)
        else:
            report = project.correct(options.paths, options.name, job)
    names = ", ".join((*report.created, *report.extended))
    say(f"Learned {report.examples:,} for {names}." if names else "Those were decided so already.")
    return report_skipped(report.skipped)


def _discover(options: argparse.Namespace) -> int:
    with opened(options) as project:
        groups = list(enumerate(project.review.discover(terminal_job()), 1))
    if not groups:
        say("No group was found: that takes four alike images that the model barely knows.")
    if options.format == "table":
        print_table(
            ("group", "images", "nearest", "most typical"),
            ((number, len(one.paths), one.nearest, one.paths[0]) for number, one in groups),
        )
    else:
        rows = ((number, one.nearest, path) for number, one in groups for path in one.paths)
        WRITERS[options.format](sys.stdout, ("group", "nearest", "path"), rows)
    return 0


def _explain(options: argparse.Namespace) -> int:
    from handful.core.actions.creating import refuse_existing
    from handful.core.review.explanation import explain

    if options.overlay:
        refuse_existing(options.overlay)  # it could be one of the user's pictures
    with opened(options) as project:
        found = explain(project, options.image, terminal_job(), regions=bool(options.overlay))
    print(plain(f"Answer: {found.prediction.label or '(unknown)'}\n"))
    matches = found.prediction.matches
    print_table(("class", "confidence"), ((one.name, percent(one.confidence)) for one in matches))
    if found.neighbours:
        print()
        print_table(
            ("nearest example", "class", "cosine"),
            ((one.source, one.name, f"{one.cosine:.2f}") for one in found.neighbours),
        )
    if found.overlay is not None:
        with written_whole(options.overlay) as scratch:
            found.overlay.save(scratch, "PNG")
    return 0
