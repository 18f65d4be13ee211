"""`licences`."""

import argparse

from handful.app.cli.console import Commands, print_table, say
from handful.core.errors import HandfulError


def register(commands: Commands) -> None:
    about = "list the licences of the weights, bases and libraries"
    parser = commands.add_parser("licences", aliases=["licenses"], help=about, description=about)
    parser.add_argument("name", nargs="?", help="print the text of each whose name holds this")
    parser.add_argument("--full", action="store_true", help="print every text")
    parser.set_defaults(run=_licences)


def _licences(options: argparse.Namespace) -> int:
    from handful.app import licences

    wanted = (options.name or "").casefold()
    chosen = [notice for notice in licences.notices() if wanted in notice.name.casefold()]
    if not chosen:
        raise HandfulError(f"Nothing is named “{options.name}”. `handful licences` lists them all.")
    if wanted or options.full:
        print(licences.in_full(chosen))
        return 0
    print_table(("kind", "name", "licence"), (notice[:3] for notice in chosen))
    if not licences.CARRIED.exists():
        say(licences.INSTALLED_APART)
    return 0
