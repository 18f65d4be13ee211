"""`summary`, `events` and `sites`."""

import argparse
import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from handful.app.cli.console import (
    Commands,
    opened,
    print_table,
    project_command,
    say,
    terminal_job,
)
from handful.app.cli.filters import add_filter_options, filter_from, say_missing, whole_number
from handful.core.errors import HandfulError
from handful.core.outputs.tables import WRITERS
from handful.core.review.filters import GROUPINGS, Filter, Status

_OWN_GAP = object()


def register(commands: Commands) -> None:
    summary = project_command(commands, "summary", "count the review's answers", _summary)
    summary.add_argument(
        "--by", default="class", metavar="A,B", help=f"some of {', '.join(GROUPINGS)}"
    )
    summary.add_argument(
        "--events",
        metavar="MINUTES",
        type=float,
        nargs="?",
        const=_OWN_GAP,
        help="count independent events, parted by this gap or else the project's",
    )

    events = project_command(commands, "events", "list a survey's events, or correct one", _events)
    events.add_argument("--gap", metavar="MINUTES", type=float, help="set the project's gap")
    events.add_argument("--event", metavar="N", type=whole_number, help="the one to correct")
    events.add_argument(
        "--count",
        metavar="CLASS=N",
        type=_count,
        nargs="*",
        help="its animals; 0 takes a species out, and nothing gives the count back to Handful",
    )

    sites = project_command(commands, "sites", "list a survey's sites, or change one", _sites)
    sites.add_argument("--name", dest="new_name", help="the site of the chosen pictures")
    sites.add_argument(
        "--starts",
        metavar="TIME",
        type=_time,
        help="when the first of them was really taken; the rest move with it",
    )
    for parser in (summary, events, sites):
        parser.add_argument("--format", choices=("table", *WRITERS), default="table")
        add_filter_options(parser)


def _summary(options: argparse.Namespace) -> int:
    by, job = [one.strip().lower() for one in options.by.split(",")], terminal_job()
    with opened(options) as project:
        wanted, results = filter_from(options, project), project.review.results(job)
        if not results.paths:
            raise HandfulError("The review is empty. `handful sort` fills it.")
        say_missing(results)
        if waiting := results.where(wanted).count(Status.WAITING):
            say(f"Left out, as they have yet to be read: {waiting:,}. `handful sort` goes on.")
        if options.events is None:
            table = project.survey.by_pictures(by, wanted, job)
        else:
            minutes = None if options.events is _OWN_GAP else options.events
            table = project.survey.by_events(by, wanted, minutes, job)
    return _print(options, *table)


def _events(options: argparse.Namespace) -> int:
    if (options.event is None) != (options.count is None):
        raise HandfulError("A correction takes both --event and --count.")
    with opened(options) as project:
        wanted, job = filter_from(options, project), terminal_job()
        if options.gap is not None:
            project.survey.set_gap(options.gap)
        if options.event is not None:
            project.survey.count(options.event, dict(options.count) or None, job)
        header, rows = project.survey.events(wanted, None, job)
    return _print(options, header, [row for row in rows if options.event in (None, row[0])])


def _sites(options: argparse.Namespace) -> int:
    with opened(options) as project:
        wanted, job = filter_from(options, project), terminal_job()
        if options.new_name is not None or options.starts:
            if wanted == Filter() and len(project.survey.sites(job=job)) > 1:
                raise HandfulError("Say which pictures, with --site, --folder or --file.")
            count = project.survey.place(wanted, site=options.new_name, starts=options.starts)
            say(f"Changed for {count:,} images.")
            wanted = Filter()
        return _print(options, *project.survey.site_table(wanted, job))


def _print(options: argparse.Namespace, header: Sequence[str], rows: Sequence[Any]) -> int:
    if options.format == "table":
        print_table(header, rows)
    else:
        WRITERS[options.format](sys.stdout, header, rows)
    return 0


def _count(text: str) -> tuple[str, int]:
    name, _, number = text.rpartition("=")
    if not (name and number.isdecimal()):
        raise argparse.ArgumentTypeError("give a class and a number, such as hare=2")
    return name, int(number)


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError('give a time such as "2026-05-31 14:05"') from None
