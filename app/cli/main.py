"""The entry point: a command, or else the window."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from handful.app.cli.console import say
from handful.app.cli.wildcards import expanded
from handful.core.errors import Cancelled, HandfulError

# Each has `register(commands)`, and imports the engine only when one of its commands runs.
_MODULES = (
    "new",
    "teach",
    "classify",
    "evaluate",
    "line",
    "info",
    "classes",
    "history",
    "settings",
    "export",
    "sort",
    "review",
    "decide",
    "survey",
    "report",
    "serve",
    "benchmark",
    "train",
    "associate",
    "licences",
)
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    _replace_closed_streams()
    try:
        return _run(list(sys.argv[1:] if arguments is None else arguments))
    except HandfulError as error:
        say(str(error))
    except (Cancelled, KeyboardInterrupt):
        say("Stopped.")
        return INTERRUPTED
    except OSError as error:
        if not _is_closed_pipe(error):
            place = f" {error.filename}" if error.filename else ""
            say(f"Could not read or write{place}: {error.strerror or error}.")
    finally:
        _drop_what_cannot_be_written()
    return 1


def _run(arguments: list[str]) -> int:
    if not arguments:
        return _open_window(None)
    parser, commands = _parser()
    first = arguments[0]
    if len(arguments) == 1 and first not in commands and _looks_like_a_file(first):
        return _open_window(Path(first).expanduser())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        options = parser.parse_args(arguments)
        if getattr(options, "paths", None):
            options.paths = expanded(options.paths)
        return options.run(options)
    finally:
        sys.stdout.flush()


def _is_closed_pipe(error: OSError) -> bool:
    """As after `| head`. Windows calls it an invalid argument."""
    invalid = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    return invalid or isinstance(error, BrokenPipeError)


def _replace_closed_streams() -> None:
    """In this order each gets its own descriptor back, which a user's file must not take."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            nowhere = Path(os.devnull).open(mode, encoding="utf-8")  # noqa: SIM115
            os.set_inheritable(nowhere.fileno(), True)
            setattr(sys, name, nowhere)


def _drop_what_cannot_be_written() -> None:
    """Python would try again as it exits, and print a traceback."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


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
