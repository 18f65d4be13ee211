"""Each kind of work on one project, through each interface. Times are in seconds.

`five` is a folder of photos to teach and `folder` one of class folders, both in the cache.
"""

import resource
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.speed.measuring import handful, peak_megabytes, seconds

WORK = ("open", "teach a class", "undo", "evaluate", "review", "discover", "export to ONNX")


@dataclass
class Stopwatch:
    """Times actions in a window, one after another."""

    window: Any
    longest_stall: float = 0.0

    def __call__(self, *actions: Callable[[], object]) -> float:
        from benchmarks.speed.driving import do, pause

        times, stalls = zip(*(do(self.window, action) for action in actions), strict=True)
        self.longest_stall = max(self.longest_stall, *stalls, pause(0.1))
        return sum(times)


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
    return dict(zip(WORK, times, strict=True)) | peak_memory()


def in_window(path: str, five: str, folder: str) -> dict[str, float]:
    """Teach is pressed at once, and again, after an undo, once the advice has been worked out."""
    from benchmarks.speed.driving import pause, with_window
    from handful.app.views.frame import commands
    from handful.app.widgets import dialogs
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        timed = Stopwatch(window)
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
        others = {"teach, once advised": advised, "longest stall": timed.longest_stall}
        return dict(zip(WORK, times, strict=True)) | others | peak_memory()

    return with_window(scenario)


def one_large_class(path: str) -> None:
    """100 classes: "class 0" has 3,000 shots, four have 20, and the rest five."""
    from benchmarks.speed.inputs import invented_lesson
    from handful.core.project import Project

    with Project.create(path, backbone="quick") as project:
        project.teach(invented_lesson(project, range(1), 3000))
        project.teach(invented_lesson(project, range(1, 5), 20))
        project.teach(invented_lesson(project, range(5, 100)))
        project.refit()


def many_classes(path: str, classes: str) -> None:
    """Their pictures are tiny, which spares the disk. None is of a burst, so none is looked for."""
    from benchmarks.speed.inputs import invented_lesson
    from handful.core.actions import teaching
    from handful.core.project import Project

    def apart(_fitter: object, state: Any, _job: object) -> Any:
        return replace(state, images=tuple(row._replace(scene=row.id) for row in state.images))

    with (
        Project.create(path, backbone="quick") as project,
        patch.object(teaching, "with_scenes", apart),
    ):
        project.teach(invented_lesson(project, range(int(classes)), side=40))


def peak_memory() -> dict[str, float]:
    return {"peak memory": peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))}
