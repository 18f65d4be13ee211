"""Changing whole classes: `rename`, `edit`, `delete`, `merge` and `split`."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from handful.app.cli import examples
from handful.app.cli.console import (
    Commands,
    opened,
    print_table,
    project_command,
    say,
    terminal_job,
)
from handful.app.cli.teach import print_losses
from handful.core.common.verdicts import FAIL, PASS
from handful.core.errors import HandfulError

if TYPE_CHECKING:
    from handful.core.common.snapshots import ExampleInfo


def register(commands: Commands) -> None:
    rename = project_command(commands, "rename", "rename a class", _rename)
    rename.add_argument("name", metavar="CLASS")
    rename.add_argument("new_name", metavar="NEW_NAME")

    edit = project_command(commands, "edit", "give a class a description, code or verdict", _edit)
    edit.add_argument("name", metavar="CLASS")
    edit.add_argument("--describe", metavar="WORDS", help="what it looks like; '' for nothing")
    edit.add_argument("--code", help="given with every answer, such as a product number")
    edit.add_argument("--verdict", choices=(PASS, FAIL), help="of its parts, in a close look")

    delete = project_command(commands, "delete", "delete classes; undo brings them back", _delete)
    delete.add_argument("names", metavar="CLASS", nargs="+")

    merge = project_command(commands, "merge", "make one class of several", _merge)
    merge.add_argument("names", metavar="CLASS", nargs="+")
    merge.add_argument(
        "--into", metavar="NAME", required=True, help="a new name, or a class that takes them in"
    )

    split = project_command(commands, "split", "propose groups in a class, or split it", _split)
    split.add_argument("name", metavar="CLASS")
    how = split.add_mutually_exclusive_group()
    how.add_argument("--groups", metavar="N", type=int, help="how many to propose")
    how.add_argument(
        "--into", metavar="NAME", nargs="+", help="split it: a name for each group, in their order"
    )
    examples.register(commands)


def _rename(options: argparse.Namespace) -> int:
    with opened(options) as project:
        print_losses(project.rename(options.name, options.new_name, terminal_job()))
    return 0


def _edit(options: argparse.Namespace) -> int:
    changes = {"description": options.describe, "code": options.code, "verdict": options.verdict}
    if set(changes.values()) == {None}:
        raise HandfulError("Say what to change, with --describe, --code or --verdict.")
    with opened(options) as project:
        print_losses(project.edit_class(options.name, **changes, job=terminal_job()))
    return 0


def _delete(options: argparse.Namespace) -> int:
    with opened(options) as project:
        print_losses(project.delete(options.names, terminal_job()))
    return 0


def _merge(options: argparse.Namespace) -> int:
    with opened(options) as project:
        print_losses(project.merge(options.names, options.into, terminal_job()))
    return 0


def _split(options: argparse.Namespace) -> int:
    names: list[str] | None = options.into
    with opened(options) as project:
        groups = project.propose_split(options.name, len(names) if names else options.groups)
        if names is None:
            _print_groups("group", range(1, len(groups) + 1), groups)
            say(f"Nothing changed. To split it so, give --into and {len(groups)} names.")
            return 0
        homes: dict[str, list[int]] = {}
        for name, group in zip(names, groups, strict=True):
            homes.setdefault(name, []).extend(example.id for example in group)
        losses = project.split(options.name, homes, terminal_job())
    _print_groups("class", names, groups)
    print_losses(losses)
    return 0


def _print_groups(
    heading: str, titles: Sequence[object], groups: "Sequence[Sequence[ExampleInfo]]"
) -> None:
    named = zip(titles, groups, strict=True)
    rows = ((title, one.id, one.source) for title, group in named for one in group)
    print_table((heading, "example", "path"), rows)
