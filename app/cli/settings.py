"""`set`."""

import argparse

from handful.app.cli.console import (
    Commands,
    accuracy_text,
    opened,
    print_table,
    project_command,
    say,
    terminal_job,
)
from handful.app.cli.new import BACKBONE_HELP, LOOK_HELP
from handful.core.common.snapshots import LOOKS
from handful.core.errors import HandfulError


def register(commands: Commands) -> None:
    settings = project_command(commands, "set", "change the strictness, backbone or look", _set)
    settings.add_argument(
        "--strictness", type=float, help="from 0, never unknown, to 1; the default is 0.5"
    )
    settings.add_argument("--backbone", metavar="NAME", help=BACKBONE_HELP)
    settings.add_argument("--look", choices=LOOKS, help=LOOK_HELP)
    settings.add_argument(
        "--region",
        nargs=4,
        type=float,
        metavar=("LEFT", "TOP", "RIGHT", "BOTTOM"),
        help="all that a close look sees, as shares of the picture; 0 0 1 1 for the whole",
    )
    settings.add_argument("--shifts", metavar="TIMES", help="when each begins, as 06:00,18:00")
    settings.add_argument(
        "--names", action="store_true", help="download what lets the names of the classes count"
    )
    settings.add_argument(
        "--compare", action="store_true", help="only show the accuracy with each backbone"
    )


def _set(options: argparse.Namespace) -> int:
    keys = "strictness", "backbone", "look", "region", "shifts"
    given = {key: value for key in keys if (value := getattr(options, key)) is not None}
    others = options.names or given.keys() - {"backbone"}
    if not (others or options.backbone is not None):
        raise HandfulError(f"Say what to change, with --{', --'.join(keys)} or --names.")
    if options.names and given:
        raise HandfulError("Give --names by itself.")
    if options.compare and (others or options.backbone is None):
        raise HandfulError("--compare goes with --backbone alone, and changes nothing.")
    with opened(options) as project:
        if options.compare:
            figures = map(accuracy_text, project.compare_backbone(options.backbone, terminal_job()))
            names = f"{project.snapshot().backbone} (now)", options.backbone
            title = "mAP" if project.snapshot().look == "objects" else "accuracy"
            print_table(("backbone", title), zip(names, figures, strict=True))
            return 0
        if options.names:
            project.load_words(terminal_job())
            return 0
        project.configure(**given, job=terminal_job())
        if note := project.snapshot().look_note:
            say(note)
    return 0
