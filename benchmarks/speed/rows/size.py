"""Rows for large folders and large projects."""

import shutil
from pathlib import Path

from benchmarks.speed.measuring import fresh, handful
from benchmarks.speed.rows.table import SMALL, Line, Lines, classify, cold, row
from benchmarks.speed.workspace import Workspace

INTERFACES = {"command": "by_command", "Python": "in_python", "window": "in_window"}
FEW_CLASSES = "100 classes"


@row
def stalls(space: Workspace) -> Lines:
    window = cold(space, "in_window.classify", space.small_photos(20_000, distinct=SMALL))
    yield Line("Longest stall: classifying 20,000 images", window["stall"])
    thousand = space.copy_of(space.invented_project(1000, 10))
    yield Line("Longest stall: heatmap of 1,000 classes", fresh("in_window.heatmap", thousand))
    yield Line("Longest stall: importing torch for a GPU", fresh("in_window.torch_import"))
    reviewing = cold(space, "in_window.review", space.small_photos(100_000, distinct=1000))
    for step, stall in reviewing.items():
        yield Line(f"Longest stall: a review of 100,000 images, {step}", stall)


@row
def memory(space: Workspace) -> Lines:
    for count in (1000, 100_000):
        peak = classify(space, space.small_photos(count, distinct=1000)).peak_megabytes
        yield Line(f"Peak memory, classifying {count:,} images", peak, unit="MB")


def _five_photos(space: Workspace) -> Path:
    five = space.folder / "a new class"
    return shutil.copytree(space.small_photos(5) / "class 0", five, dirs_exist_ok=True)


@row
def corrections(space: Workspace) -> Lines:
    folder, usual = space.small_photos(100), {}
    projects = {
        FEW_CLASSES: space.invented_project(100, 10),
        "1,000 classes": space.invented_project(1000, 10),
        "One class of 3,000": space.made("lopsided.handful", "large_projects.one_large_class"),
    }
    for size, original in projects.items():
        handful("sort", project := space.copy_of(original), folder)
        for interface, function in INTERFACES.items():
            for work, taken in fresh(f"corrections.{function}", project, folder).items():
                if size == FEW_CLASSES:
                    usual[work, interface] = taken
                else:
                    yield Line(
                        f"{size}: {work}, {interface}", taken, FEW_CLASSES, usual[work, interface]
                    )


@row
def ten_thousand(space: Workspace) -> Lines:
    original = space.made("10000.handful", "large_projects.many_classes", 10_000)
    project, five, folder = space.copy_of(original), _five_photos(space), space.small_photos(100)
    for interface, function in INTERFACES.items():
        for work, taken in fresh(f"many_classes.{function}", project, five, folder).items():
            unit = "MB" if "memory" in work else "s"
            yield Line(f"10,000 classes: {work}, {interface}", taken, unit=unit)


@row
def scaling(space: Workspace) -> Lines:
    five, folder = _five_photos(space), space.small_photos(1000)
    classify(space, folder, cached=True)
    for classes, sessions in ((100, 10), (1000, 10), (200, 200)):
        original = space.invented_project(classes, sessions)
        size = f"{classes:,} classes in {sessions} sessions"
        yield Line(f"{size}: file", original.stat().st_size / 1e6, unit="MB")
        for interface, function in INTERFACES.items():
            times = fresh(f"large_projects.{function}", space.copy_of(original), five, folder)
            for work, taken in times.items():
                unit = "MB" if work == "peak memory" else "s"
                yield Line(f"{size}: {work}, {interface}", taken, unit=unit)
