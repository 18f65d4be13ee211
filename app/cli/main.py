"""The entry point: a command, or else the window."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from handful.core.errors import Cancelled, HandfulError

# Each has `register(commands)`, and imports the engine only when one of its commands runs.
_MODULES = (
    "new",
    "teach",
    "classify",
    "evaluate",
    "info",
    "classes",
    "history",
    "settings",
    "export",
    "sort",
    "review",
    "report",
    "benchmark",
    "train",
)
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments:
        return _open_window(None)
    parser, commands = _parser()
    first = arguments[0]
    if len(arguments) == 1 and first not in commands and _looks_like_a_file(first):
        return _open_window(Path(first).expanduser())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = parser.parse_args(arguments)
    try:
        status = options.run(options)
        sys.stdout.flush()
    except HandfulError as error:
        from handful.app.cli.console import say

        say(str(error))
        return 1
    except (Cancelled, KeyboardInterrupt):
        print("Stopped.", file=sys.stderr)
        return INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # as after `| head`
            place = f" {error.filename}" if error.filename else ""
            print(f"Could not read or write{place}: {error.strerror}.", file=sys.stderr)
        # Python would fail again on flushing what is left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 1
    return status


def _looks_like_a_file(word: str) -> bool:
    """So that a mistyped command gets the usage, not a window."""
    return not word.startswith("-") and bool(Path(word).suffix or Path(word).exists())


def _open_window(project: Path | None) -> int:
    from handful.app.launch import open_window

    return open_window(project)


def _parser() -> tuple[argparse.ArgumentParser, set[str]]:
    parser = argparse.ArgumentParser(
        prog="handful",
        description="Learn a new image class from a handful of pictures. "
        "With no command, or with only a project file, the window opens.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _MODULES:
        import_module(f"handful.app.cli.{module}").register(commands)
    return parser, set(commands.choices)
