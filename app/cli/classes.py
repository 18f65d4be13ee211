"""`rename` and `delete`."""

import argparse

from handful.app.cli.console import Commands, opened, project_command, terminal_job


def register(commands: Commands) -> None:
    rename = project_command(commands, "rename", "rename a class", _rename)
    rename.add_argument("name", metavar="CLASS")
    rename.add_argument("new_name", metavar="NEW_NAME")

    delete = project_command(commands, "delete", "delete a class; undo brings it back", _delete)
    delete.add_argument("name", metavar="CLASS")


def _rename(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.rename(options.name, options.new_name)
    return 0


def _delete(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.delete(options.name, terminal_job())
    return 0
