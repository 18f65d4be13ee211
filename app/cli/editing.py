"""`rename`, `delete`, `undo`, `redo` and `set`."""

import argparse

from handful.app.cli.console import Commands, opened, project_command, say, terminal_job
from handful.app.cli.making import BACKBONE_HELP
from handful.core.errors import HandfulError


def register(commands: Commands) -> None:
    rename = project_command(commands, "rename", "rename a class", _rename)
    rename.add_argument("name", metavar="CLASS")
    rename.add_argument("new_name", metavar="NEW_NAME")

    delete = project_command(commands, "delete", "delete a class; undo brings it back", _delete)
    delete.add_argument("name", metavar="CLASS")

    project_command(commands, "undo", "take back the last change", _undo)
    project_command(commands, "redo", "make an undone change again", _redo)
    project_command(
        commands, "clear-history", "give up undo, and wipe deleted pictures", _clear_history
    )

    settings = project_command(commands, "set", "change the strictness or the backbone", _set)
    settings.add_argument(
        "--strictness", type=float, help="from 0, never unknown, to 1; the default is 0.5"
    )
    settings.add_argument("--backbone", metavar="NAME", help=BACKBONE_HELP)


def _rename(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.rename(options.name, options.new_name)
    return 0


def _delete(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.delete(options.name, terminal_job())
    return 0


def _undo(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.undo(terminal_job())
        say(f"Undone: {project.snapshot().redo}.")
    return 0


def _redo(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.redo(terminal_job())
        say(f"Redone: {project.snapshot().undo}.")
    return 0


def _clear_history(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.clear_history()
    return 0


def _set(options: argparse.Namespace) -> int:
    if options.strictness is None and options.backbone is None:
        raise HandfulError("Say what to change, with --strictness or --backbone.")
    with opened(options) as project:
        if options.strictness is not None:
            project.set_strictness(options.strictness)
        if options.backbone is not None:
            project.change_backbone(options.backbone, terminal_job())
    return 0
