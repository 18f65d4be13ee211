"""What this machine has to compute with, found without importing torch."""

import ctypes
import os
import platform
import sys
import threading
from contextlib import ContextDecorator
from functools import cached_property
from typing import Any

from handful.core.errors import HandfulError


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
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


quiet_blas = QuietBlas()


def may_have_gpu() -> bool:
    """Whether asking torch is worth the seconds that it takes to import."""
    wanted = os.environ.get("HANDFUL_DEVICE", "").strip().casefold() or "auto"
    if wanted not in ("auto", "cpu"):
        raise HandfulError(f"HANDFUL_DEVICE is set to {wanted}. Set it to auto or cpu.")
    if wanted == "cpu":
        return False
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) == 0  # not 0 for a driver without a card
