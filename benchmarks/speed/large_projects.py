"""Each kind of work on one project, through each interface. Times are in seconds.

`five` is a folder of photos to teach and `folder` one of class folders, both in the cache.
"""

import resource
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import handful, peak_megabytes, seconds

WORK = ("open", "teach a class", "undo", "evaluate", "review", "discover", "export to ONNX")


def by_command(path: str, five: str, folder: str) -> dict[str, float]:
    runs = [
        handful("info", path),
        handful("teach", path, five),
        handful("undo", path),
        handful("evaluate", path, folder),
        handful("sort", path, folder),
        handful("discover", path),
        handful("export", path, Path(path).with_suffix(".onnx")),
    ]
    times = {work: run.seconds for work, run in zip(WORK, runs, strict=True)}
    return times | {"peak memory": max(run.peak_megabytes for run in runs)}


def in_python(path: str, five: str, folder: str) -> dict[str, float]:
    from benchmarks.speed.in_python import draw_charts
    from handful.core.project import Project

    opened: list[Project] = []
    times = [seconds(lambda: opened.append(Project.open(path)) or draw_charts(opened[0]))]
    with opened[0] as project:
        project.load_backbone()
        times += map(
            seconds,
            (
                lambda: (project.teach(five), draw_charts(project)),
                lambda: (project.undo(), draw_charts(project)),
                lambda: project.evaluate(folder),
                lambda: project.review.sort([folder]),
                project.review.discover,
                lambda: project.export_onnx(Path(path).with_suffix(".onnx")),
            ),
        )
    return dict(zip(WORK, times, strict=True)) | _peak_memory()


def in_window(path: str, five: str, folder: str) -> dict[str, float]:
    """Teach is pressed at once, and again, after an undo, once the advice has been worked out."""
    from benchmarks.speed.driving import do, pause, with_window
    from handful.app.views.frame import commands
    from handful.app.widgets import dialogs
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        stalls = []

        def timed(*actions: Any) -> float:
            results = [do(window, action) for action in actions]
            stalls.extend([*(stall for _, stall in results), pause(0.1)])
            return sum(taken for taken, _ in results)

        pause(1)
        times = [timed(lambda: window.open_file(Path(path)))]
        teach = window.pages.page("teach")
        times.append(timed(lambda: drop(window, five), teach.teach_button.click))
        times.append(timed(window.controller.undo))
        timed(lambda: drop(window, five))
        pause(0.3)
        timed(lambda: None)
        advised = timed(teach.teach_button.click)
        timed(window.controller.undo)
        timed(lambda: window.pages.page("quality").show_part("tests"))
        for page in ("quality", "classify"):
            timed(lambda page=page: window.show_page(page))
            times.append(timed(lambda: drop(window, folder)))
        times.append(timed(window.pages.page("classify").errands.discover))
        dialogs.choose_destination = lambda *_, **__: Path(path).with_suffix(".onnx")
        times.append(timed(lambda: commands.export_onnx(window, window.controller)))
        others = {"teach, once advised": advised, "longest stall": max(stalls)}
        return dict(zip(WORK, times, strict=True)) | others | _peak_memory()

    return with_window(scenario)


def _peak_memory() -> dict[str, float]:
    return {"peak memory": peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))}
