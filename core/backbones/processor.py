"""What this machine has to compute with, found without importing torch."""

import ctypes
import os
import platform
import sys

from handful.core.errors import HandfulError


def cores() -> int:
    """The processors that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
