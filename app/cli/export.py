"""`export` and `copy`."""

import argparse
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    opened,
    project_command,
    say,
    terminal_job,
)
from handful.core.errors import HandfulError
from handful.core.storage.bases import SUFFIX


def register(commands: Commands) -> None:
    export = project_command(commands, "export", "write an ONNX model or a base model", _export)
    export.add_argument(
        "out", metavar="OUT", type=Path, help="a .onnx file, or a .handful file for a base model"
    )
    export.add_argument(
        "--thumbnails", action="store_true", help="give a base model a small picture of each class"
    )

    copy = project_command(commands, "copy", "save a copy of the whole project", _copy)
    copy.add_argument("out", metavar="OUT", type=Path, help="a new .handful file")


def _export(options: argparse.Namespace) -> int:
    is_base = options.out.suffix.lower() == SUFFIX
    if options.thumbnails and not is_base:
        raise HandfulError(f"Only a base model has thumbnails. End its name with {SUFFIX}.")
    with opened(options) as project:
        if is_base:
            project.export_base(options.out, terminal_job(), thumbnails=options.thumbnails)
            held = "a thumbnail of each class, and no" if options.thumbnails else "no pictures or"
            say(f"Wrote the base model {options.out}. It holds {held} paths.")
        else:
            checked = project.export_onnx(options.out, terminal_job())
            say(f"Wrote {options.out}. Pictures on which it agrees with the project: {checked}.")
            say("Its class names are also in a JSON file beside it.")
    return 0


def _copy(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.save_copy(options.out)
    say(f"Wrote {options.out}.")
    return 0
