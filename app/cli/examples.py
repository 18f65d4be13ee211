"""Single examples: `examples`, `move` and `remove`."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from handful.app.cli.console import (
    Commands,
    opened,
    percent,
    print_table,
    project_command,
    say,
    terminal_job,
)
from handful.app.cli.teach import print_losses
from handful.core.common.names import printable
from handful.core.errors import HandfulError

if TYPE_CHECKING:
    from handful.core.project import Project

_EXAMPLE = "its number, as `examples` lists it, or the path that it was taught from"


def register(commands: Commands) -> None:
    listing = project_command(commands, "examples", "list the taught pictures", _list)
    listing.add_argument("name", metavar="CLASS", nargs="?", help="of this class only")
    listing.add_argument(
        "--mislabelled", action="store_true", help="only those that are probably in the wrong class"
    )

    move = project_command(commands, "move", "move examples to another class", _move)
    move.add_argument("examples", metavar="EXAMPLE", nargs="+", help=_EXAMPLE)
    move.add_argument("--into", metavar="NAME", required=True, help="a class, or a new name")

    remove = project_command(commands, "remove", "take examples out of the project", _remove)
    remove.add_argument("examples", metavar="EXAMPLE", nargs="+", help=_EXAMPLE)


def _list(options: argparse.Namespace) -> int:
    with opened(options) as project:
        snapshot = project.snapshot()
        names = {info.id: info.name for info in snapshot.classes}
        if options.mislabelled and snapshot.look == "objects":
            raise HandfulError("This project finds objects, and can't check the names of boxes.")
        examples = project.examples(options.name)
        suspects = project.suspects(terminal_job()) if options.mislabelled else ()
    ids = {one.id for one in examples}
    doubts = [
        (one.example.id, one.name, one.likelier, percent(one.confidence), one.example.source)
        for one in suspects
        if one.example.id in ids
    ]
    if doubts:
        print_table(("example", "class", "looks like", "confidence", "path"), doubts)
    elif options.mislabelled:
        say("No label looks wrong.")
    elif snapshot.look == "objects":
        boxes = ((one.id, names[one.class_id], len(one.boxes), one.source) for one in examples)
        print_table(("example", "class", "boxes", "path"), boxes)
    else:
        rows = (
            (one.id, names[one.class_id], "test" if one.held_out else "learned", one.source)
            for one in examples
        )
        print_table(("example", "class", "use", "path"), rows)
    return 0


def _move(options: argparse.Namespace) -> int:
    with opened(options) as project:
        ids = _ids(project, options.examples)
        print_losses(project.move_examples({options.into: ids}, terminal_job()))
    return 0


def _remove(options: argparse.Namespace) -> int:
    with opened(options) as project:
        print_losses(project.remove_examples(_ids(project, options.examples), terminal_job()))
    return 0


def _ids(project: "Project", wanted: Sequence[str]) -> list[int]:
    known = defaultdict(list)
    for example in project.examples():
        known[str(example.id)].append(example.id)
        known[str(Path(example.source).resolve())].append(example.id)
    ids = []
    for text in wanted:
        found = known.get(text) or known.get(printable(str(Path(text).expanduser().resolve())))
        if not found:
            raise HandfulError(f"There is no example '{text}'. The command `examples` lists them.")
        if len(found) > 1:
            numbers = " or ".join(map(str, found))
            raise HandfulError(f"'{text}' was taught more than once. Give its number: {numbers}.")
        ids += found
    return ids
