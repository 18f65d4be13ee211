"""Measurements through the real window, with real drop events. Times are in seconds."""

import os
import statistics
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.speed.driving import do, open_project, pause, with_window


def first_paint() -> None:
    """Ends the process once the window is on screen."""

    def scenario(window: Any) -> None:
        window.painted.connect(lambda: print("null", flush=True) or os._exit(0))
        pause(60)

    with_window(scenario)


def teach_photos(path: str, folder: str) -> dict[str, float]:
    """From dropping five photos, through pressing Teach, to redrawn charts."""
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        loading, photos = open_project(window, path), sorted(Path(folder).rglob("*.jpg"))
        classes = len(window.controller.snapshot.classes)
        page, times, stalls = window.pages.page("teach"), [], []
        for start in range(0, 25, 5):
            five = photos[start : start + 5]
            read = do(window, lambda five=five: drop(window, *five))
            taught = do(window, page.teach_button.click)
            assert len(window.controller.snapshot.classes) == classes + 1
            times.append(read[0] + taught[0])
            stalls += [read[1], taught[1], do(window, window.controller.undo)[1]]
        return {"seconds": statistics.median(times), "stall": max(stalls), "loading": loading}

    return with_window(scenario)


def classify(path: str, folder: str) -> dict[str, float]:
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        open_project(window, path)
        do(window, lambda: window.show_page("classify"))
        taken, stall = do(window, lambda: drop(window, folder))
        assert len(window.pages.page("classify").results) == len([*Path(folder).rglob("*.jpg")])
        return {"seconds": taken, "stall": stall}

    return with_window(scenario)


def first_answers(path: str, folder: str, part_of_a_name: str) -> dict[str, float]:
    """From a drop, a scroll and a filter to the first answer in view, while the run goes on."""
    from handful.core.review.results import Status
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        open_project(window, path)
        do(window, lambda: window.show_page("classify"))
        page = window.pages.page("classify")
        grid, count = page.grid, len([*Path(folder).rglob("*.jpg")])

        def answered(enough: Any = any) -> bool:
            in_view = grid.rows[grid.in_sight()]
            return len(in_view) > 0 and enough(grid.results.status[in_view] != Status.WAITING)

        steps = {"first answer after the drop": do(window, lambda: drop(window, folder), answered)}
        listing = do(window, lambda: None, lambda: len(page.results.paths) == count)
        steps["first answer in view after a scroll"] = do(window, grid.scrollToBottom, answered)
        steps["the rest of that view"] = do(window, lambda: None, lambda: answered(all))
        steps["first answer in view after a filter"] = do(
            window, lambda: page.filters.narrow(file_name=part_of_a_name), answered
        )
        assert page.results.count(Status.WAITING), "the run must still be going"
        cleared = do(window, page.filters.clear, lambda: True)
        stall = max(stall for _, stall in (*steps.values(), listing, cleared))
        return {step: taken for step, (taken, _) in steps.items()} | {"stall": stall}

    return with_window(scenario)


def one_image(path: str, folder: str, large_batch: str) -> dict[str, float]:
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        open_project(window, path)
        do(window, lambda: window.show_page("classify"))
        grid, photos = window.pages.page("classify").grid, Path(folder).rglob("*.jpg")

        def answer_time() -> float:
            photo = next(photos)
            pause(0.23)

            def answered() -> bool:
                return bool(grid.items) and grid.result(grid.items[0]).path == str(photo)

            return do(window, lambda: drop(window, photo), answered)[0]

        idle = statistics.median(answer_time() for _ in range(11))
        drop(window, large_batch)
        busy = [answer_time() for _ in range(11)]
        assert window.controller.worker.tasks, "the batch must still be running"
        return {"idle": idle, "busy": statistics.median(busy)}

    return with_window(scenario)


def heatmap(path: str) -> float:
    def scenario(window: Any) -> float:
        open_project(window, path)
        do(window, lambda: window.show_page("quality"))
        page = window.pages.page("quality")
        stall = max(do(window, lambda: page.show_part("heatmap"))[1], pause(0.3))
        assert page.part("heatmap").chart.plot.heatmap is not None
        return stall

    return with_window(scenario)


def review(path: str, folder: str) -> dict[str, float]:
    """The longest stall in each step of reviewing a large folder."""
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        open_project(window, path)
        do(window, lambda: window.show_page("classify"))
        page = window.pages.page("classify")
        steps = {
            "sorting": lambda: drop(window, folder),
            "jumping to the end": page.grid.scrollToBottom,
            "selecting one": lambda: page.grid.select_row(0),
            "confirming it": lambda: page.corrections.take_match(0),
            "undoing that": window.controller.undo,
            "discovering": page.errands.discover,
        }
        stalls = {step: max(do(window, action)[1], pause(0.3)) for step, action in steps.items()}
        assert len(page.results) == len([*Path(folder).rglob("*.jpg")])
        return stalls

    return with_window(scenario)


def torch_import() -> float:
    """What the first job on a GPU starts with."""

    def scenario(window: Any) -> float:
        pause(1)
        return do(
            window, lambda: window.controller.run_briefly("", lambda _: import_module("torch"))
        )[1]

    return with_window(scenario)
