"""This machine's cores, and how many of them NumPy takes."""

import os
import threading
from contextlib import ContextDecorator
from functools import cached_property
from typing import Any


def cores() -> int:
    """The processors that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class QuietBlas(ContextDecorator):
    """Keeps NumPy to one thread for as long as any `with` block on it is open.

    After each product NumPy's idle threads spin for a while, on cores that the backbone needs.
    And small products take ten times as long when their threads must be woken or wait for a core.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    @cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = self._libraries.limit(limits=1, user_api="blas")
                self._hand_on()
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()
                self._hand_on()

    def _hand_on(self) -> None:
        """threadpoolctl ignores every other thread, until the one that set a limit lets go."""
        from threadpoolctl import OpenBLASController

        OpenBLASController.clear_controlling_thread()


quiet_blas = QuietBlas()
