"""`report`."""

import argparse
from pathlib import Path

from handful.app.cli.console import Commands, opened, project_command, say, terminal_job


def register(commands: Commands) -> None:
    report = project_command(commands, "report", "write a one-file HTML report", _report)
    report.add_argument("out", metavar="OUT.html", type=Path)


def _report(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.outputs.save_report(options.out, terminal_job())
    say(f"Wrote {options.out}.")
    return 0
