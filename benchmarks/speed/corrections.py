"""One correction, and its undo, through each interface: the median of several, in seconds.

The project's review holds `folder`, so the photos are in the cache.
"""

from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.speed.large_projects import Stopwatch
from benchmarks.speed.measuring import handful, seconds

CLASS, REPEATS = "class 0", 5


def _timed(
    folder: str, correct: Callable[[Path], float], undo: Callable[[], float]
) -> dict[str, float]:
    photos = sorted(Path(folder).rglob("*.jpg"))[:REPEATS]
    return {"correct": median(map(correct, photos)), "undo": median(undo() for _ in photos)}


def by_command(path: str, folder: str) -> dict[str, float]:
    return _timed(
        folder,
        lambda photo: handful("correct", path, photo, "--name", CLASS).seconds,
        lambda: handful("undo", path).seconds,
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
            lambda: seconds(lambda: (project.undo(), project.snapshot())),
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
            lambda: timed(window.controller.undo),
        )
        return times | {"longest stall": timed.longest_stall}

    return with_window(scenario)
