"""Opening, teaching and classifying with very many classes. Times are in seconds.

`five` is a folder of photos to teach, and `folder` one to classify.
"""

from pathlib import Path
from typing import Any

from benchmarks.speed.large_projects import Stopwatch, peak_memory
from benchmarks.speed.measuring import handful, seconds

WORK = ("open", "teach a class", "classify 100 photos", "undo")


def by_command(path: str, five: str, folder: str) -> dict[str, float]:
    runs = [
        handful("info", path),
        handful("teach", path, five),
        handful("classify", path, folder),
        refit := handful("refit", path),
        handful("undo", path),
        handful("undo", path),
    ]
    times = {work: runs[at].seconds for work, at in zip(WORK, (0, 1, 2, -1), strict=True)}
    return times | {
        "peak memory": max(run.peak_megabytes for run in runs if run is not refit),
        "a full fit": refit.seconds,
        "a full fit's peak memory": refit.peak_megabytes,
    }


def in_python(path: str, five: str, folder: str) -> dict[str, float]:
    from handful.core.project import Project

    opened: list[Project] = []
    times = [seconds(lambda: opened.append(Project.open(path)) or opened[0].snapshot())]
    with opened[0] as project:
        project.load_backbone()
        times += map(
            seconds,
            (
                lambda: (project.teach(five), project.snapshot()),
                lambda: project.classify(folder),
                lambda: (project.undo(), project.snapshot()),
            ),
        )
    return dict(zip(WORK, times, strict=True)) | peak_memory()


def in_window(path: str, five: str, folder: str) -> dict[str, float]:
    from benchmarks.speed.driving import pause, with_window
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        timed = Stopwatch(window)
        pause(1)
        times = [timed(lambda: window.open_file(Path(path)))]
        teach = window.pages.page("teach")
        times.append(timed(lambda: drop(window, five), teach.teach_button.click))
        timed(lambda: window.show_page("classify"))
        times += [timed(lambda: drop(window, folder)), timed(window.controller.undo)]
        return (
            dict(zip(WORK, times, strict=True))
            | {"longest stall": timed.longest_stall}
            | peak_memory()
        )

    return with_window(scenario)
