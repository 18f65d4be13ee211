"""`associate`."""

import argparse

from handful.app.cli.console import Commands, say


def register(commands: Commands) -> None:
    about = "have a double click on a project open it in Handful"
    parser = commands.add_parser("associate", help=about, description=about)
    parser.add_argument("--remove", action="store_true", help="take that back")
    parser.set_defaults(run=_associate)


def _associate(options: argparse.Namespace) -> int:
    from handful.app import association

    say(association.dissociate() if options.remove else association.associate())
    return 0
