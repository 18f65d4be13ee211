"""`teach`."""

import argparse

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
from handful.core.common.layouts import Layout


def register(commands: Commands) -> None:
    teach = project_command(commands, "teach", "teach one session", _teach)
    teach.add_argument(
        "paths", metavar="PATH", nargs="+", help="a folder of images, a folder of those, or images"
    )
    teach.add_argument("--name", metavar="CLASS", help="teach all the images as this class")


def add_layout_option(parser: argparse.ArgumentParser) -> None:
    meanings = "; ".join(f"{layout}: {layout.meaning.lower()}" for layout in Layout)
    parser.add_argument(
        "--layout",
        choices=[layout.value for layout in Layout],
        metavar="HOW",
        help=f"how to read the classes, where that is not plain ({meanings})",
    )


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
