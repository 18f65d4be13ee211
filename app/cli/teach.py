"""`teach`."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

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
from handful.app.cli.info import NAMES_UNUSED
from handful.core.common.layouts import Layout, meaning_of, of_column, parted
from handful.core.errors import HandfulError

if TYPE_CHECKING:
    from handful.core.common.results import Lesson, Loss, Skipped, TeachReport
    from handful.core.common.snapshots import Snapshot

MOST_NAMED = 5  # of the files that are left out on purpose, for one reason


def register(commands: Commands) -> None:
    teach = project_command(commands, "teach", "teach one session", lambda options: 0)
    teach.set_defaults(run=partial(_teach, teach))
    paths = teach.add_argument(
        "paths",
        metavar="PATH",
        nargs="+",
        help="a folder of images, a folder of those, images, a table of labels, a product list, "
        "a YOLO, COCO, VOC or labelme export, or a Teachable Machine project",
    )
    paths.required = False  # with nargs="*", a path could not follow an option
    naming = teach.add_mutually_exclusive_group()
    naming.add_argument(
        "--name",
        metavar="CLASS",
        help="teach all the images as this class; with no PATH, a class from its name alone",
    )
    naming.add_argument(
        "--names",
        metavar="FILE",
        help="classes from names alone, one a line as NAME or NAME: WORDS, or a table of name, "
        "code and description; - is standard input",
    )
    add_layout_option(naming)
    teach.add_argument("--describe", metavar="WORDS", help="what the class of --name looks like")
    teach.add_argument(
        "--boxes", metavar="FILE.csv", help="a table of path, left, top, right and bottom"
    )
    teach.add_argument(
        "--partial",
        action="store_true",
        help="only some of the objects are boxed, so the rest of a picture is not background",
    )


def add_layout_option(parser: "argparse._ActionsContainer") -> None:
    meanings = "; ".join(f"{one}: {meaning_of(one).lower()}" for one in (*Layout, of_column("X")))
    parser.add_argument(
        "--layout",
        type=_layout,
        metavar="HOW",
        help=f"how to read the classes, where that is not plain ({meanings})",
    )


def _layout(typed: str) -> str:
    try:
        parted(typed)
    except HandfulError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return typed


def _misuse(options: argparse.Namespace) -> str | None:
    if options.describe is not None and options.name is None:
        return "--describe needs --name"
    if options.paths:
        return None if options.names is None else "--names takes no PATH"
    if options.name is None and options.names is None:
        return "give a PATH, or --name for a class from its name alone"
    return None if options.boxes is None else "--boxes needs a PATH"


def _teach(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    from handful.core.common.results import Group, Lesson

    if misuse := _misuse(options):
        parser.error(misuse)
    job = terminal_job()
    with opened(options) as project:
        if options.paths:
            lesson = project.prepare(
                options.paths,
                options.name,
                job,
                layout=options.layout,
                boxes=options.boxes,
                complete=not options.partial,
            )
            if options.describe:
                described = (replace(one, description=options.describe) for one in lesson.groups)
                lesson = replace(lesson, groups=tuple(described))
        elif options.names is None:
            lesson = Lesson((Group(options.name, (), (), options.describe or "", by_name=True),))
        else:
            lesson = _listed(options.names)
        report = project.teach(lesson, job=job)
        _say_advice(report, lesson)
        snapshot = project.snapshot()
    status = report_skipped(_without_repeats(report.skipped))
    if report.created or report.extended:
        _print_session(report, snapshot)
    else:
        things = "classes" if lesson.groups[0].by_name else "images"
        say(f"The project has all of those {things} already, so nothing changed.")
    return status


def _listed(file: str) -> "Lesson":
    from handful.core.images.labelling import names_lesson
    from handful.core.images.labels.text_files import text_of
    from handful.core.images.sources import Source

    source = Source("standard input", sys.stdin.buffer.read()) if file == "-" else Source(file)
    return names_lesson(text_of(source))


def _say_advice(report: "TeachReport", lesson: "Lesson") -> None:
    for advice in report.advice:
        if advice.shot is None:
            say(advice.message)
        else:
            say(f"{lesson.groups[advice.group].shots[advice.shot].source}: {advice.message}")


def _without_repeats(skipped: Sequence["Skipped"]) -> list["Skipped"]:
    """An export may have thousands of rows with no label. Every failure is still named."""
    alike: dict[str, list[Skipped]] = {}
    for one in skipped:
        if not one.failed:
            alike.setdefault(one.reason, []).append(one)
    listed = [one for one in skipped if one.failed]
    for some in alike.values():
        many = len(some) > MOST_NAMED
        listed += [replace(some[0], path=f"{len(some):,} files")] if many else some
    return listed


def _print_session(report: "TeachReport", snapshot: "Snapshot") -> None:
    clear_progress()
    print(f"Session {report.session}. Examples learned: {report.examples:,}.")
    for title, names in (("New", report.created), ("Added to", report.extended)):
        if names:
            print(plain(f"{title}: {', '.join(names)}"))
    accuracy = snapshot.sessions[-1].all
    why = f". {snapshot.no_figure}" if accuracy is None and snapshot.no_figure else ""
    measure = "mAP" if snapshot.look == "objects" else "Accuracy"
    print(plain(f"{measure}: {accuracy_text(accuracy)}{why}"))
    print_losses(report.losses)
    if snapshot.words_missing:
        say(NAMES_UNUSED)


def print_losses(losses: Iterable["Loss"]) -> None:
    for loss in losses:
        fall = f"from {loss.before:.0%} to {loss.after:.0%} of {loss.images} images"
        print(plain(f"{loss.name} fell {fall}, most of them to {loss.taker}"))
        for example in loss.examples:
            print(plain(f"  {example.source}"))
