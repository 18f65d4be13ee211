"""Measurements through the Python API. Times are in seconds."""

import json
import os
import statistics
from pathlib import Path

from benchmarks.speed.measuring import median, seconds
from handful.core.common.snapshots import Stage
from handful.core.images.finding import find_images
from handful.core.project import Project


def draw_charts(project: Project) -> None:
    project.snapshot()
    project.heatmap(Stage.PROJECTION)


def classify(path: str, folder: str) -> dict[str, float | str]:
    """With the backbone loaded; twice, so that the second pass finds the cache."""
    with Project.open(path) as project:
        backbone = project.load_backbone()
        first, second = (seconds(lambda: project.classify([folder])) for _ in range(2))
        return {"first": first, "second": second, "device": backbone.device}


def one_image(path: str, folder: str) -> float:
    with Project.open(path) as project:
        images = iter(find_images([folder]))
        return median(lambda: seconds(lambda: project.classify([next(images)])), 21)


def teach_photos(path: str, folder: str) -> float:
    """Five new photos to updated chart figures."""
    photos, times = find_images([folder]), []
    with Project.open(path) as project:
        project.load_backbone()
        draw_charts(project)
        for start in range(0, 25, 5):
            taught = seconds(lambda: project.teach(photos[start : start + 5], "new"))  # noqa: B023
            times.append(taught + seconds(lambda: draw_charts(project)))
            project.undo()
    return statistics.median(times)


def head_update(path: str, folder: str) -> float:
    """Five embedded shots to a saved project and updated chart figures."""
    with Project.open(path) as project:
        lesson = project.prepare(find_images([folder])[:5], "new")
        draw_charts(project)

        def once() -> float:
            taken = seconds(lambda: project.teach(lesson)) + seconds(lambda: draw_charts(project))
            project.undo()
            return taken

        return median(once)


def fast_backbone(task: str, path: str) -> dict[str, float]:
    os.chdir(Path(task).parent)
    shots, tests = (json.loads(Path(task).read_bytes())[part] for part in ("shots", "tests"))
    Path(path).unlink(missing_ok=True)
    with Project.create(path, backbone="fast") as project:
        project.load_backbone(may_download=True)
        project.teach({name: [file for file, its in shots if its == name] for _, name in shots})
        answers = []
        taken = seconds(lambda: answers.extend(project.classify([file for file, _ in tests])))
    right = sum(answer.best == name for answer, (_, name) in zip(answers, tests, strict=True))
    return {"seconds": taken, "accuracy": 100 * right / len(tests)}
