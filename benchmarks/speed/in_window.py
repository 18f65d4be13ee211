"""Measurements through the real window, with real drop events. Times are in seconds."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, Qt, QTimer

from handful.app.launch import build_window


def _in_window(scenario: Callable[[Any], Any]) -> Any:
    window = build_window()
    sys.excepthook = sys.__excepthook__
    window.show()
    try:
        return scenario(window)
    finally:
        window.close()


def _until(condition: Callable[[], object]) -> tuple[float, float]:
    """Run the event loop. Returns how long that took, and the longest that it stood still."""
    loop, timer = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    start = last = time.perf_counter()
    stall = 0.0

    def tick() -> None:
        nonlocal last, stall
        now = time.perf_counter()
        last, stall = now, max(stall, now - last)
        if condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return last - start, stall


def _do(window: Any, action: Callable[[], object], until: Any = None) -> tuple[float, float]:
    """Act from within the event loop; wait for `until`, or for the worker to have nothing left."""
    idle_ticks = 0
    acted: list[object] = []

    def finished() -> bool:
        nonlocal idle_ticks
        done = until() if until else not window.controller.worker.tasks
        idle_ticks = idle_ticks + 1 if acted and done else 0
        return idle_ticks > 2  # so that the last painting is counted

    QTimer.singleShot(0, lambda: acted.append(action()))
    return _until(finished)


def _pause(duration: float) -> float:
    end = time.perf_counter() + duration
    return _until(lambda: time.perf_counter() > end)[1]


def _open(window: Any, path: str) -> float:
    stall = _pause(0.1)
    return max(stall, _do(window, lambda: window.open_file(Path(path)))[1], _pause(0.3))


def first_paint() -> None:
    """Ends the process once the window is on screen."""

    def scenario(window: Any) -> None:
        window.painted.connect(lambda: print("null", flush=True) or os._exit(0))
        _pause(60)

    _in_window(scenario)


def teach_photos(path: str, folder: str) -> dict[str, float]:
    """From dropping five photos, through pressing Teach, to redrawn charts."""
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        loading, photos = _open(window, path), sorted(Path(folder).rglob("*.jpg"))
        page, times, stalls = window.pages.page("teach"), [], []
        for start in range(0, 25, 5):
            five = photos[start : start + 5]
            read = _do(window, lambda five=five: drop(window, *five))
            taught = _do(window, page.teach_button.click)
            assert len(window.controller.snapshot.classes) == 101
            times.append(read[0] + taught[0])
            stalls += [read[1], taught[1], _do(window, window.controller.undo)[1]]
        return {"seconds": statistics.median(times), "stall": max(stalls), "loading": loading}

    return _in_window(scenario)


def classify(path: str, folder: str) -> dict[str, float]:
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        _open(window, path)
        _do(window, lambda: window.show_page("classify"))
        taken, stall = _do(window, lambda: drop(window, folder))
        assert len(window.pages.page("classify").grid.items) == len([*Path(folder).rglob("*.jpg")])
        return {"seconds": taken, "stall": stall}

    return _in_window(scenario)


def one_image(path: str, folder: str, large_batch: str) -> dict[str, float]:
    from tests.support.window import drop

    def scenario(window: Any) -> dict[str, float]:
        _open(window, path)
        _do(window, lambda: window.show_page("classify"))
        grid, photos = window.pages.page("classify").grid, Path(folder).rglob("*.jpg")

        def answer_time() -> float:
            photo = next(photos)
            _pause(0.23)

            def answered() -> bool:
                return bool(grid.items) and grid.items[0].prediction.path == str(photo)

            return _do(window, lambda: drop(window, photo), answered)[0]

        idle = statistics.median(answer_time() for _ in range(11))
        drop(window, large_batch)
        busy = [answer_time() for _ in range(11)]
        assert window.controller.worker.tasks, "the batch must still be running"
        return {"idle": idle, "busy": statistics.median(busy)}

    return _in_window(scenario)


def heatmap(path: str) -> float:
    def scenario(window: Any) -> float:
        _open(window, path)
        stall = max(_do(window, lambda: window.show_page("heatmap"))[1], _pause(0.3))
        assert window.pages.page("heatmap").chart.plot.heatmap is not None
        return stall

    return _in_window(scenario)
