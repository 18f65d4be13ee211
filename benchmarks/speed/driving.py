"""Driving the real window, and timing it and its stalls. Times are in seconds."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, Qt, QTimer

from handful.app.launch import build_window
from handful.app.widgets import turns


def with_window(scenario: Callable[[Any], Any]) -> Any:
    window = build_window()
    sys.excepthook = sys.__excepthook__
    window.show()
    try:
        return scenario(window)
    finally:
        window.close_without_asking()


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


def do(window: Any, action: Callable[[], object], until: Any = None) -> tuple[float, float]:
    """Act from within the event loop; wait for `until`, or until nothing is left to do."""
    idle_ticks = 0
    acted: list[object] = []

    def finished() -> bool:
        nonlocal idle_ticks
        done = until() if until else not (window.controller.worker.tasks or turns.waiting)
        idle_ticks = idle_ticks + 1 if acted and done else 0
        return idle_ticks > 2  # so that the last painting is counted

    QTimer.singleShot(0, lambda: acted.append(action()))
    return _until(finished)


def pause(duration: float) -> float:
    end = time.perf_counter() + duration
    return _until(lambda: time.perf_counter() > end)[1]


def open_project(window: Any, path: str) -> float:
    stall = pause(0.1)
    return max(stall, do(window, lambda: window.open_file(Path(path)))[1], pause(0.3))
