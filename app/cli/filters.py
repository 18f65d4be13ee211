"""The options by which commands choose among a review's images."""

import argparse
from datetime import date
from typing import TYPE_CHECKING

from handful.app.cli.console import say
from handful.core.common.names import name_key
from handful.core.errors import HandfulError
from handful.core.review.filters import LATEST, Filter, Status

if TYPE_CHECKING:
    from handful.core.project import Project
    from handful.core.review.results import Results

STATUSES = tuple(status.name.lower() for status in Status)


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("filters").add_argument
    add("--status", choices=STATUSES, action="append", default=[], help="may be repeated")
    add("--class", dest="name", metavar="CLASS", help="those with this label")
    add("--folder", metavar="FOLDER", help="those in this folder, in depth")
    add("--site", metavar="SITE", help="those of this site")
    add("--batch", type=_batch, metavar="N|latest", help="`review --batches` lists them")
    add("--since", type=_day, metavar="YYYY-MM-DD", help="taken on this day or later")
    add("--until", type=_day, metavar="YYYY-MM-DD", help="taken on this day or earlier")
    add("--min-confidence", type=share, metavar="SHARE", help="from 0 to 1")
    add("--max-confidence", type=share, metavar="SHARE")
    add("--file", default="", metavar="TEXT", help="a part of the file's name, or a * pattern")


def filter_from(options: argparse.Namespace, project: "Project") -> Filter:
    known = {name_key(one.name) for one in project.snapshot().classes}
    if options.name is not None and name_key(options.name) not in known:
        raise HandfulError(f"There is no class called '{options.name}'. Check its spelling.")
    return Filter(
        statuses=tuple(Status[status.upper()] for status in options.status),
        name=options.name,
        folder=options.folder,
        batch=options.batch,
        since=options.since,
        until=options.until,
        least=options.min_confidence or 0.0,
        most=1.0 if options.max_confidence is None else options.max_confidence,
        file_name=options.file,
        site=options.site,
    )


def say_missing(results: "Results") -> None:
    if len(missing := results.missing()):
        say(
            f"Left out, as they are no longer in {results.common_folder(missing)}: "
            f"{len(missing):,}. If they have moved, `handful locate` finds them again; "
            "`handful review --status missing --clear` forgets them."
        )


def share(text: str) -> float:
    """Takes 0.9, or 90%."""
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError("give a share from 0 to 1, such as 0.9")
    return value


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, such as 20")
    return int(text)


def _batch(text: str) -> int:
    return LATEST if text == "latest" else whole_number(text)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give a day as year-month-day: 2026-05-31") from None
