"""What the commands share: progress and messages on standard error, and opening a project."""

import argparse
import re
import shutil
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from handful.core.backbones.downloads.hub import DOWNLOADING
from handful.core.common import alerts
from handful.core.errors import HandfulError
from handful.core.jobs import Job, Progress

if TYPE_CHECKING:
    from handful.core.common.results import Skipped
    from handful.core.common.snapshots import Accuracy
    from handful.core.project import Project

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_TERMINAL_SECONDS = 0.1
_LOG_SECONDS = 10.0


def terminal_job() -> Job:
    """Progress on one line of a terminal, or now and then in a log. Ctrl+C cancels."""
    live = sys.stderr.isatty()
    interval = _TERMINAL_SECONDS if live else _LOG_SECONDS
    due = time.monotonic() + interval
    announced: set[str] = set()

    def show(progress: Progress) -> None:
        nonlocal due
        if progress.stage.startswith(DOWNLOADING) and progress.stage not in announced:
            announced.add(progress.stage)  # it holds the size, which must not flash past
            say(progress.stage)
        if time.monotonic() < due:
            return
        due = time.monotonic() + interval
        text = progress.stage + (
            f": {progress.done:,} of {progress.total:,}" if progress.total else ""
        )
        if live:
            width = shutil.get_terminal_size().columns - 1
            _tell(plain(text)[:width].ljust(width) + "\r")
        else:
            say(text)

    return Job(show)


def clear_progress() -> None:
    if sys.stderr.isatty():
        _tell(" " * (shutil.get_terminal_size().columns - 1) + "\r")


def _tell(text: str) -> None:
    with suppress(OSError):  # a full or broken log must not stop the work
        print(text, end="", file=sys.stderr, flush=True)


def plain(text: str) -> str:
    """Names and paths must not act as a terminal's control codes."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def say(message: str) -> None:
    clear_progress()
    _tell(plain(message) + "\n")


def report_skipped(skipped: Iterable["Skipped"]) -> int:
    """Name each skipped image. Returns the exit status."""
    status = 0
    for one in skipped:
        say(f"Skipped {one.path}: {one.reason}")
        status |= one.failed
    return status


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[plain("" if cell is None else str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    clear_progress()
    for row in cells:
        padded = (
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        print("  ".join(padded).rstrip())


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in text
    )


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def accuracy_text(accuracy: "Accuracy | None") -> str:
    if accuracy is None:
        return "no figure"
    noun = {0: "test images", accuracy.images: "examples"}.get(accuracy.left_out, "images")
    scenes = f" of {accuracy.scenes:,} scenes" if accuracy.scenes < accuracy.images else ""
    interval = f"{accuracy.low:.0%} to {accuracy.high:.0%}"
    return f"{accuracy.value:.1%} ({interval}; {accuracy.images:,} {noun}{scenes})"


def project_command(
    commands: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], int]
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    parser.add_argument("project", metavar="PROJECT", type=Path, help="a .handful file")
    parser.add_argument(
        "--download",
        action="store_true",
        help="allow downloading a backbone from outside the catalogue that the project names",
    )
    parser.set_defaults(run=run)
    return parser


@contextmanager
def opened(options: argparse.Namespace) -> Iterator["Project"]:
    from handful.core.backbones.downloads.weights import NeedsDownload
    from handful.core.project import Project

    stop_listening = alerts.listen(say)
    try:
        with Project.open(options.project, may_download=options.download or None) as project:
            yield project
    except NeedsDownload as need:
        raise HandfulError(f"{need.need} Add --download to fetch it.") from need
    finally:
        stop_listening()
        clear_progress()
