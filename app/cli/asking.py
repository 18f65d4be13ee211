"""`classify`, `evaluate` and `info`."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    accuracy_text,
    clear_progress,
    opened,
    percent,
    plain,
    print_table,
    project_command,
    report_skipped,
    say,
    terminal_job,
)
from handful.core.errors import HandfulError
from handful.core.outputs.tables import WRITERS

COLUMNS = ("path", "label", "best", "confidence", "error")
Row = tuple[str, str | None, str | None, float | None, str | None]


def register(commands: Commands) -> None:
    classify = project_command(commands, "classify", "name the class of each image", _classify)
    classify.add_argument("paths", metavar="PATH", nargs="+", help="images, folders or zips")
    classify.add_argument("--format", choices=("table", "csv", "jsonl"), default="table")

    evaluate = project_command(commands, "evaluate", "score a folder of class folders", _evaluate)
    evaluate.add_argument("folder", metavar="FOLDER", type=Path)
    evaluate.add_argument("--keep", action="store_true", help="keep it as the project's test set")

    info = project_command(commands, "info", "list a project's classes and sessions", _info)
    for parser in (evaluate, info):
        parser.add_argument("--format", choices=("table", "json"), default="table")


def _classify(options: argparse.Namespace) -> int:
    status = 0

    def rows() -> Iterator[Row]:
        nonlocal status
        for batch in project.stream(options.paths, terminal_job()):
            clear_progress()
            for one in batch:
                if one.error is not None:
                    status = 1
                    say(f"Skipped {one.path}: {one.error}")
                confidence = None if one.confidence is None else round(one.confidence, 4)
                yield one.path, one.label, one.best, confidence, one.error

    with opened(options) as project:
        answers = rows()
        if (first := next(answers, None)) is None:
            raise HandfulError(
                "No images were found there. Choose image files, or folders of them."
            )
        answers = chain([first], answers)
        if options.format == "table":
            print_table(COLUMNS, map(_for_reading, answers))
        else:
            WRITERS[options.format](sys.stdout, COLUMNS, answers)
    return status


def _for_reading(row: Row) -> tuple[str | None, ...]:
    path, label, best, confidence, error = row
    return path, label or (best and "(unknown)"), best, percent(confidence), error


def _evaluate(options: argparse.Namespace) -> int:
    with opened(options) as project:
        result = project.evaluate(options.folder, options.keep, terminal_job())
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


def _info(options: argparse.Namespace) -> int:
    with opened(options) as project:
        snapshot = project.snapshot()
    if options.format == "json":
        record = asdict(snapshot)
        names = {one.id: one.name for one in snapshot.classes}
        for one in record["classes"]:
            del one["thumbnail"], one["id"]
        for session in record["sessions"]:
            session["classes"] = [names[class_id] for class_id in session.pop("class_ids")]
        keys = ("backbone", "method", "strictness", "credit", "classes", "sessions")
        print(json.dumps({key: record[key] for key in keys}, indent=2))
        return 0
    print(plain(f"Backbone: {snapshot.backbone} ({snapshot.backbone_title})"))
    print(
        plain(f"Method: {snapshot.method}\nStrictness: {snapshot.strictness:g}\n{snapshot.credit}")
    )
    if not snapshot.classes:
        print("No classes yet. Add one with `handful teach`.")
        return 0
    print_table(
        ("class", "session", "examples", "accuracy"),
        ((c.name, c.session, c.examples, accuracy_text(c.accuracy)) for c in snapshot.classes),
    )
    print()
    print_table(
        ("session", "classes", "base", "new", "harmonic", "drop", "all"),
        (
            (
                one.number,
                one.classes_seen,
                *(percent(group.value if group else None) for group in (one.base, one.new)),
                percent(one.harmonic),
                percent(one.drop),
                accuracy_text(one.all),
            )
            for one in snapshot.sessions
        ),
    )
    return 0
