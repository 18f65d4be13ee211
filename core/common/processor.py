"""This machine's cores, and how many of them NumPy takes."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ContextDecorator
from functools import cached_property
from typing import Any, TypeVar

from handful.core.jobs import Job

MOST_SIDE_BY_SIDE = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """The processors that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], job: Job, stage: str
) -> list[Result]:
    """A core for each item, since threads within one small product mostly wait for each other."""
    pool = ThreadPoolExecutor(min(cores(), MOST_SIDE_BY_SIDE))
    try:
        tasks = [pool.submit(work, item) for item in items]
        for done, task in enumerate(tasks):
            job.step(stage, done, len(tasks))
            while not wait([task], timeout=0.25).done:
                job.step(stage, done, len(tasks))
        return [task.result() for task in tasks]
    finally:
        pool.shutdown(cancel_futures=True)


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
