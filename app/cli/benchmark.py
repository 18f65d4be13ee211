"""`benchmark`: the papers' protocol on a data set."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from handful.app.cli.console import Commands, clear_progress, report_skipped, say, terminal_job
from handful.core.errors import HandfulError
from handful.core.research.benchmark.contenders import CONTENDERS

if TYPE_CHECKING:
    from handful.core.research.benchmark.published import Published
    from handful.core.research.benchmark.report import Report

NUMBERS = {
    "base_classes": "classes in session 0, or 0 to start empty (default: as usual for the set)",
    "ways": "new classes in each session (default: 5; 10 for CUB)",
    "shots": "images taught for each new class, or 0 for its name alone (default: 5)",
    "draws": "repeats, each with other shots (default: 5)",
    "seed": "of the draws and of training the head (default: 0)",
    "classes": "no base, and only this many classes, picked afresh in each draw",
    "base_images": "training images of each base class, at most",
    "test_images": "test images of each class, at most",
}


def register(commands: Commands) -> None:
    about = "run the few-shot class-incremental protocol on a data set"
    parser = commands.add_parser("benchmark", help=about, description=about)
    add = parser.add_argument
    add("data", type=Path, help="CIFAR-100, miniImageNet, CUB, or a folder with train/ and test/")
    add(
        "--backbone",
        default="default",
        help="a catalogue or timm name, a training run or a weights file in it, or a base model",
    )
    add(
        "--method",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME[:SETTING,...]",
        help=f"what to compare (default: default and cosine): {', '.join(CONTENDERS)}",
    )
    add(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="a setting for every method but cosine, such as tuning_steps=0",
    )
    add = parser.add_argument_group("protocol").add_argument
    for name, text in NUMBERS.items():
        add(f"--{name.replace('_', '-')}", type=int, metavar="N", help=text)
    add("--unequal", action="store_true", help="give each class from 1 to --shots images")
    add("--validation", action="store_true", help="score a fifth of train/, and no test image")
    add("--no-names", action="store_true", help="learn from pictures only, not from class names")
    add("--lists", type=Path, metavar="FOLDER", help="take the shots from standard session lists")
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=("table", "json"), default="table", help="of standard output")
    add("--out", type=Path, metavar="FOLDER", help="write the table, JSON, CSV and charts there")
    add("--published", nargs="*", metavar="NAME", help="add published figures: these, or all")
    add(
        "--against",
        type=Path,
        metavar="REPORT",
        help="add the paired differences from an earlier run: its JSON, or its --out folder",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from handful.core.research.benchmark.history import read_report
    from handful.core.research.benchmark.report import as_json, as_table
    from handful.core.research.benchmark.runner import Benchmark, run_benchmark
    from handful.core.research.data.protocol import Protocol

    given = {
        name: getattr(arguments, name) for name in (*NUMBERS, "unequal", "validation", "lists")
    }
    benchmark = Benchmark(
        arguments.data,
        arguments.backbone,
        tuple(arguments.method),
        tuple(arguments.set),
        Protocol(**{name: value for name, value in given.items() if value is not None}),
        names=not arguments.no_names,
    )
    earlier = read_report(arguments.against) if arguments.against else None
    if arguments.out:
        _make_folder(arguments.out, arguments.data)
    report = run_benchmark(benchmark, terminal_job())
    clear_progress()
    published, problems = _published(report, arguments.published)
    if earlier and (reason := report.unlike(earlier)):
        problems.append(reason)
    in_json = arguments.format == "json"
    print(as_json(report, earlier) if in_json else as_table(report, published, earlier))
    if arguments.out:
        from handful.core.research.benchmark.charts import save_report

        save_report(report, published, arguments.out, earlier)
    for problem in problems:
        say(problem)
    return report_skipped(report.skipped) | bool(problems)


def _make_folder(folder: Path, data: Path) -> None:
    if folder.resolve().is_relative_to(data.resolve()):
        raise HandfulError("The charts would be saved among the images. Choose another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HandfulError(f"Could not make {folder}: {error.strerror}. Choose another.") from error


def _published(report: "Report", names: list[str] | None) -> "tuple[list[Published], list[str]]":
    """The entries asked for, and what is wrong with the request."""
    if names is None:
        return [], []
    if not report.published:
        return [], ["The papers give no figures for this data set and protocol."]
    entries = {entry.method.casefold(): entry for entry in report.published}
    asked = [name.casefold() for name in names] or list(entries)
    choices = "; ".join(entry.method for entry in report.published)
    return [entries[name] for name in asked if name in entries], [
        f"Nothing is published as '{name}'. Choose from: {choices}."
        for name in asked
        if name not in entries
    ]
