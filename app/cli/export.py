"""`export`."""

import argparse
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    opened,
    project_command,
    say,
    terminal_job,
)


def register(commands: Commands) -> None:
    export = project_command(commands, "export", "write an ONNX model or a base model", _export)
    export.add_argument(
        "out", metavar="OUT", type=Path, help="a .onnx file, or a .handful file for a base model"
    )


def _export(options: argparse.Namespace) -> int:
    from handful.core.storage.bases import SUFFIX

    with opened(options) as project:
        if options.out.suffix.lower() == SUFFIX:
            project.export_base(options.out, terminal_job())
            say(f"Wrote the base model {options.out}. It holds no pictures or paths.")
        else:
            checked = project.export_onnx(options.out, terminal_job())
            say(f"Wrote {options.out}. It agrees with the project on {checked} pictures.")
    return 0
