"""`undo`, `redo`, `refit` and `clear-history`."""

import argparse

from handful.app.cli.console import Commands, opened, project_command, say, terminal_job


def register(commands: Commands) -> None:
    project_command(commands, "undo", "take back the last change", _undo)
    project_command(commands, "redo", "make an undone change again", _redo)
    project_command(commands, "refit", "do now the full fit that a large project puts off", _refit)
    project_command(
        commands, "clear-history", "give up undo, and wipe deleted pictures", _clear_history
    )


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


def _refit(options: argparse.Namespace) -> int:
    with opened(options) as project:
        fitted = project.refit(terminal_job())
    say("Fitted in full." if fitted else "It is fitted in full already, so nothing changed.")
    return 0


def _clear_history(options: argparse.Namespace) -> int:
    with opened(options) as project:
        project.clear_history()
    return 0
