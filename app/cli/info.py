"""`info`."""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict

from handful.app.cli.console import (
    Commands,
    accuracy_text,
    opened,
    percent,
    plain,
    print_table,
    project_command,
    say,
)
from handful.core.common.gpu.checks import when_gpu_is_used, why_gpu_is_idle
from handful.core.common.snapshots import ClassInfo

NAMES_UNUSED = (
    "The names of the classes don't count yet, since their network is not downloaded. "
    "To fetch it, run: handful set PROJECT --names"
)


def register(commands: Commands) -> None:
    info = project_command(commands, "info", "list a project's classes and sessions", _info)
    info.add_argument("--format", choices=("table", "json"), default="table")


def _info(options: argparse.Namespace) -> int:
    with opened(options) as project:
        snapshot, networks = project.snapshot(), project.backbone_spec.networks
    if idle := why_gpu_is_idle(networks):
        say(idle)
    if snapshot.look == "whole" and (used := when_gpu_is_used(networks)):
        say(used)
    if options.format == "json":
        record = asdict(snapshot)
        names = {one.id: one.name for one in snapshot.classes}
        for one in record["classes"]:
            del one["thumbnail"], one["id"]
        for session in record["sessions"]:
            session["classes"] = [names[class_id] for class_id in session.pop("class_ids")]
        keys: tuple[str, ...] = (
            "backbone",
            "method",
            "strictness",
            "credit",
            "classes",
            "sessions",
        )
        keys += (
            "no_figure",
            "offered_backbone",
            "words_missing",
            "look",
            "offered_look",
            "look_note",
            "inspection",
        )
        print(json.dumps({key: record[key] for key in keys}, indent=2))
        return 0
    print(plain(f"Backbone: {snapshot.backbone} ({snapshot.backbone_title})"))
    print(f"Look: {snapshot.look}")
    if snapshot.look_note:
        print(plain(snapshot.look_note))
    if line := snapshot.inspection:
        print(f"{line.outlook}\n{line.view} Shifts begin at {', '.join(line.shifts)}.")
    if snapshot.offered_look:
        print(f"{snapshot.offered_look} Try `handful set PROJECT --look close`.")
    print(
        plain(f"Method: {snapshot.method}\nStrictness: {snapshot.strictness:g}\n{snapshot.credit}")
    )
    if not snapshot.classes:
        print("No classes yet. Add one with `handful teach`.")
        return 0
    boxed = snapshot.look == "objects"
    columns: dict[str, Callable[[ClassInfo], object]] = {
        "class": lambda one: one.name,
        "code": lambda one: one.code,
        "session": lambda one: one.session,
        "pictures" if boxed else "examples": lambda one: one.examples or "no pictures",
        "average precision" if boxed else "accuracy": lambda one: (
            one.no_figure or accuracy_text(one.accuracy)
        ),
    }
    if not any(one.code for one in snapshot.classes):
        del columns["code"]
    listed = [one for one in snapshot.classes if one.examples or one.session]
    print_table([*columns], ([cell(one) for cell in columns.values()] for one in listed))
    if unlisted := len(snapshot.classes) - len(listed):
        print(f"Classes of the base that have only a name: {unlisted:,}. --format json lists them.")
    print("\nmAP at IoU 0.5, on pictures that were left out:" if boxed else "")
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
    if snapshot.words_missing:
        say(NAMES_UNUSED)
    if offer := snapshot.offered_backbone:
        say(
            f"The backbone {offer} is more accurate on most pictures. To see both figures for "
            f"yours, run: handful set PROJECT --backbone {offer} --compare"
        )
    return 0
