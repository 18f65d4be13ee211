"""One correction, and its undo, through each interface: the median of several, in seconds.

The project's review holds `folder`, so the photos are in the cache.
"""

from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.speed.large_projects import Stopwatch
from benchmarks.speed.measuring import handful, seconds

CLASS, REPEATS = "class 0", 3


def _timed(
    folder: str, correct: Callable[[Path], float], travel: Callable[[str], float]
) -> dict[str, float]:
    """Each undo is of the latest step, whose head an open project of any size has at hand."""
    photos = sorted(Path(folder).rglob("*.jpg"))[:REPEATS]
    times = [(correct(photo), travel("undo"), travel("redo")) for photo in photos]
    for _ in photos:
        travel("undo")
    return dict(
        zip(("correct", "undo", "redo"), map(median, zip(*times, strict=True)), strict=True)
    )


def by_command(path: str, folder: str) -> dict[str, float]:
    return _timed(
        folder,
        lambda photo: handful("correct", path, photo, "--name", CLASS).seconds,
        lambda way: handful(way, path).seconds,
    )


def in_python(path: str, folder: str) -> dict[str, float]:
    """Until the new accuracy figures are at hand."""
    from handful.core.project import Project

    with Project.open(path) as project:
        project.load_backbone()
        project.snapshot()
        return _timed(
            folder,
            lambda photo: seconds(lambda: (project.correct(photo, CLASS), project.snapshot())),
            lambda way: seconds(lambda: (getattr(project, way)(), project.snapshot())),
        )


def in_window(path: str, folder: str) -> dict[str, float]:
    """On the Classify page, until the review has its new answers."""
    from benchmarks.speed.driving import do, open_project, pause, with_window

    def scenario(window: Any) -> dict[str, float]:
        open_project(window, path)
        do(window, lambda: window.show_page("classify"))
        pause(0.5)
        corrections, timed = window.pages.page("classify").corrections, Stopwatch(window)
        times = _timed(
            folder,
            lambda photo: timed(lambda: corrections.teach({CLASS: [str(photo)]})),
            lambda way: timed(getattr(window.controller, way)),
        )
        return times | {"longest stall": timed.longest_stall}

    return with_window(scenario)
