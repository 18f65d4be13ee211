"""Spreading slow steps, such as building a chart, over turns of the event loop."""

from collections import deque
from collections.abc import Callable

import shiboken6
from PySide6.QtCore import QObject, QTimer

PAUSE_MILLISECONDS = 10  # room for input and a repaint

waiting: deque[tuple[QObject, Callable[[], object]]] = deque()


def in_own_turn(owner: QObject, *steps: Callable[[], object]) -> None:
    """Run each step soon, never beside another such step, and only if `owner` is still there."""
    if not waiting:
        QTimer.singleShot(PAUSE_MILLISECONDS, _take_turn)
    waiting.extend((owner, step) for step in steps)


def _take_turn() -> None:
    owner, step = waiting[0]
    try:
        if shiboken6.isValid(owner):
            step()
    finally:
        waiting.popleft()
        if waiting:
            QTimer.singleShot(PAUSE_MILLISECONDS, _take_turn)
