"""`evaluate`."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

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
from handful.core.common.snapshots import Accuracy
from handful.core.common.verdicts import VERDICTS
from handful.core.errors import HandfulError

if TYPE_CHECKING:
    from handful.core.common.results import Evaluation, InspectionScore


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
    if result.counts:
        _print_counts(result, accuracy, as_json=options.format == "json")
        return status
    if options.format == "json":
        names = [one.name for one in result.classes]
        summary = {
            **(_verdicts_as_json(result.inspection) if result.inspection else {}),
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
    if inspection := result.inspection:
        rows = ((one.name, one.parts, *one.counts) for one in inspection.folders)
        print_table(("folder", "parts", *VERDICTS), rows)
        print("", *inspection.summary, sep="\n")
        if len(result.classes) == 1 or not result.cells:
            return status
        print()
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


def _verdicts_as_json(score: "InspectionScore") -> dict[str, object]:
    return {
        "defects_caught": score.caught,
        "false_alarms": score.false_alarms,
        "auroc": score.auroc,
        "folders": [
            {"name": one.name, "good": one.good, **dict(zip(VERDICTS, one.counts, strict=True))}
            for one in score.folders
        ],
    }


def _print_counts(result: "Evaluation", mean: Accuracy, *, as_json: bool) -> None:
    pairs = list(zip(result.counts, result.classes, strict=True))
    if as_json:
        summary = {
            "mAP": mean.value,
            "interval": [mean.low, mean.high],
            "count_error": result.count_error,
            "images": mean.images,
            "unknown": result.refused,
            "classes": [asdict(score) | asdict(counts) for counts, score in pairs],
            "foreign": result.foreign,
            "skipped": [{"path": one.path, "reason": one.reason} for one in result.skipped],
        }
        print(json.dumps(summary, indent=2))
        return
    rows = (
        (
            it.name,
            *map(percent, (it.average_precision, score.precision, score.recall)),
            it.objects,
            it.counted,
        )
        for it, score in pairs
    )
    print_table(("class", "AP", "precision", "recall", "objects", "counted"), rows)
    print(f"\nmAP at IoU 0.5: {accuracy_text(mean)}")
    print(f"Error of the counts: {percent(result.count_error)}")
    print(f"Found, but of no known class: {result.refused:,}")
