"""`set`."""

import argparse

from handful.app.cli.console import Commands, opened, project_command, terminal_job
from handful.app.cli.new import BACKBONE_HELP
from handful.core.errors import HandfulError


def register(commands: Commands) -> None:
    settings = project_command(commands, "set", "change the strictness or the backbone", _set)
    settings.add_argument(
        "--strictness", type=float, help="from 0, never unknown, to 1; the default is 0.5"
    )
    settings.add_argument("--backbone", metavar="NAME", help=BACKBONE_HELP)


def _set(options: argparse.Namespace) -> int:
    if options.strictness is None and options.backbone is None:
        raise HandfulError("Say what to change, with --strictness or --backbone.")
    with opened(options) as project:
        project.configure(
            strictness=options.strictness, backbone=options.backbone, job=terminal_job()
        )
    return 0
