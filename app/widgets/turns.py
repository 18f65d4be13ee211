"""Spreading slow steps, such as building a chart, over turns of the event loop."""

from collections import deque
from collections.abc import Callable

import shiboken6
from PySide6.QtCore import QObject, QTimer

PAUSE_MILLISECONDS = 20  # room for input and a repaint

waiting: deque[tuple[QObject, Callable[[], object]]] = deque()


def in_own_turn(owner: QObject, step: Callable[[], object]) -> None:
    """Run `step` soon, never beside another such step, and only if `owner` is still there."""
    waiting.append((owner, step))
    if len(waiting) == 1:
        QTimer.singleShot(PAUSE_MILLISECONDS, _take_turn)


def _take_turn() -> None:
    owner, step = waiting[0]
    try:
        if shiboken6.isValid(owner):
            step()
    finally:
        waiting.popleft()
        if waiting:
            QTimer.singleShot(PAUSE_MILLISECONDS, _take_turn)
