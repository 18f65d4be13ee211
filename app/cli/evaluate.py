"""`evaluate`."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    accuracy_text,
    opened,
    percent,
    print_table,
    project_command,
    report_skipped,
    say,
    terminal_job,
)
from handful.app.cli.teach import add_layout_option
from handful.core.errors import HandfulError


def register(commands: Commands) -> None:
    evaluate = project_command(commands, "evaluate", "score a folder of class folders", _evaluate)
    evaluate.add_argument("folder", metavar="FOLDER", type=Path)
    evaluate.add_argument("--keep", action="store_true", help="keep it as the project's test set")
    add_layout_option(evaluate)
    evaluate.add_argument("--format", choices=("table", "json"), default="table")


def _evaluate(options: argparse.Namespace) -> int:
    with opened(options) as project:
        result = project.evaluate(
            options.folder, options.keep, terminal_job(), layout=options.layout
        )
    status = report_skipped(result.skipped)
    if result.foreign:
        say(f"Left out, as the project has no such class: {', '.join(result.foreign)}")
    if (accuracy := result.accuracy) is None:
        raise HandfulError("No image was left to score. Use images that were not taught.")
    if options.format == "json":
        names = [one.name for one in result.classes]
        summary = {
            "accuracy": accuracy.value,
            "interval": [accuracy.low, accuracy.high],
            "images": accuracy.images,
            "scenes": accuracy.scenes,
            "unknown": result.refused,
            "classes": [asdict(one) for one in result.classes],
            "confusion": [
                {"true": names[truth], "best": names[best], "images": len(paths)}
                for (truth, best), paths in sorted(result.cells.items())
            ],
            "foreign": result.foreign,
            "skipped": [{"path": one.path, "reason": one.reason} for one in result.skipped],
        }
        print(json.dumps(summary, indent=2))
        return status
    print_table(
        ("class", "precision", "recall", "images"),
        (
            (one.name, percent(one.precision), percent(one.recall), one.images)
            for one in result.classes
        ),
    )
    print(f"\nAccuracy by nearest class: {accuracy_text(accuracy)}")
    print(f"Answered unknown: {result.refused:,}")
    return status
