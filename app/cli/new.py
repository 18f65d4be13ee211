"""`new`."""

import argparse
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    project_command,
    report_skipped,
    say,
    terminal_job,
)
from handful.app.cli.teach import add_layout_option
from handful.core.common.snapshots import LOOKS
from handful.core.learning.method import METHODS

BACKBONE_HELP = "fast, quick, default, accurate, a timm model's name, or a folder of weights"
LOOK_HELP = (
    "whole if the thing fills the picture; close for small subjects and defects; objects to find "
    "and count every one"
)


def register(commands: Commands) -> None:
    new = project_command(commands, "new", "make a project; never overwrites", _new)
    start = new.add_mutually_exclusive_group()
    start.add_argument("--base", metavar="NAME_OR_FILE", help="a bundled base model, or a file")
    start.add_argument(
        "--from", dest="folder", type=Path, help="a folder of class folders, to be the base"
    )
    new.add_argument("--backbone", metavar="NAME", help=BACKBONE_HELP)
    new.add_argument("--look", choices=LOOKS, help=LOOK_HELP)
    new.add_argument("--method", choices=METHODS)
    new.add_argument("--credit", default="", help="whose images the base is built from")
    add_layout_option(new)


def _new(options: argparse.Namespace) -> int:
    from handful.core.project import Project

    with Project.create(
        options.project,
        base=options.base,
        folder=options.folder,
        backbone=options.backbone,
        look=options.look,
        method=options.method,
        credit=options.credit,
        layout=options.layout,
        job=terminal_job(),
    ) as project:
        snapshot = project.snapshot()
        say(f"Made {options.project}. Classes: {len(snapshot.classes)}.")
        return report_skipped(project.skipped)
