"""`new`, `teach` and `export`."""

import argparse
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    accuracy_text,
    clear_progress,
    opened,
    plain,
    project_command,
    report_skipped,
    say,
    terminal_job,
)
from handful.core.learning.method import METHODS

BACKBONE_HELP = "fast, default, accurate, a timm model's name, or a folder of weights"


def register(commands: Commands) -> None:
    new = project_command(commands, "new", "make a project; never overwrites", _new)
    start = new.add_mutually_exclusive_group()
    start.add_argument("--base", metavar="NAME_OR_FILE", help="a bundled base model, or a file")
    start.add_argument(
        "--from", dest="folder", type=Path, help="a folder of class folders, to be the base"
    )
    new.add_argument("--backbone", metavar="NAME", help=BACKBONE_HELP)
    new.add_argument("--method", choices=METHODS)
    new.add_argument("--credit", default="", help="whose images the base is built from")

    teach = project_command(commands, "teach", "teach one session", _teach)
    teach.add_argument(
        "paths", metavar="PATH", nargs="+", help="a folder of images, a folder of those, or images"
    )
    teach.add_argument("--name", metavar="CLASS", help="teach all the images as this class")

    export = project_command(commands, "export", "write an ONNX model or a base model", _export)
    export.add_argument(
        "out", metavar="OUT", type=Path, help="a .onnx file, or a .handful file for a base model"
    )


def _new(options: argparse.Namespace) -> int:
    from handful.core.project import Project

    with Project.create(
        options.project,
        base=options.base,
        folder=options.folder,
        backbone=options.backbone,
        method=options.method,
        credit=options.credit,
        job=terminal_job(),
    ) as project:
        snapshot = project.snapshot()
        say(f"Made {options.project}. Classes: {len(snapshot.classes)}.")
        return report_skipped(project.skipped)


def _teach(options: argparse.Namespace) -> int:
    job = terminal_job()
    with opened(options) as project:
        lesson = project.prepare(options.paths, options.name, job)
        report = project.teach(lesson, job=job)
        latest = project.snapshot().sessions[-1]
    for advice in report.advice:
        shots = lesson.groups[advice.group].shots
        say(
            advice.message
            if advice.shot is None
            else f"{shots[advice.shot].source}: {advice.message}"
        )
    status = report_skipped(report.skipped)
    if not report.created and not report.extended:
        say("The project has all of those images already, so nothing changed.")
        return status
    clear_progress()
    print(f"Session {report.session}. Examples learned: {report.examples:,}.")
    for title, names in (("New", report.created), ("Added to", report.extended)):
        if names:
            print(plain(f"{title}: {', '.join(names)}"))
    print(f"Accuracy: {accuracy_text(latest.all)}")
    for loss in report.losses:
        fall = f"from {loss.before:.0%} to {loss.after:.0%} of {loss.images} images"
        print(plain(f"{loss.name} fell {fall}"))
    return status


def _export(options: argparse.Namespace) -> int:
    from handful.core.bases import SUFFIX

    with opened(options) as project:
        if options.out.suffix.lower() == SUFFIX:
            project.export_base(options.out, terminal_job())
            say(f"Wrote the base model {options.out}. It holds no pictures or paths.")
        else:
            checked = project.export_onnx(options.out, terminal_job())
            say(f"Wrote {options.out}. It agrees with the project on {checked} pictures.")
    return 0
