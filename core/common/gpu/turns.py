"""One thread at a time uses the GPU: two on Apple's end the process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_reserved = threading.Event()


@contextmanager
def gpu_reserved() -> Iterator[None]:
    """For work of minutes or hours, which nobody should wait for."""
    with _lock:
        _reserved.set()
        try:
            yield
        finally:
            _reserved.clear()


def is_reserved() -> bool:
    return _reserved.is_set()


@contextmanager
def gpu_turn() -> Iterator[bool]:
    """Waits for other turns. Gives False if the GPU is reserved, and must be left alone."""
    mine = False
    while not (mine or is_reserved()):
        mine = _lock.acquire(timeout=0.1)
    try:
        yield mine
    finally:
        if mine:
            _lock.release()
