"""What this machine has to compute with, found without importing torch."""

import ctypes
import logging
import os
import platform
import runpy
import sys
import threading
from contextlib import ContextDecorator
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.common.torch_presence import has_torch
from handful.core.errors import HandfulError

_GET_CUDA = "install PyTorch's CUDA build, with the command that pytorch.org gives"

_gpu_failures: list[str] = []


class _Gpu(NamedTuple):
    maker: str
    cuda: int  # the latest major version that its driver runs; 0 for Apple's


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


def may_have_gpu() -> bool:
    """Whether asking torch is worth the seconds that it takes to import."""
    return _gpu() is not None and not why_gpu_is_idle()


def why_gpu_is_idle() -> str:
    """With the remedy. Empty if there is no GPU, it was turned off, or nothing is in its way."""
    if (gpu := _gpu()) is None:
        return ""
    if not has_torch():
        cause = "this copy of Handful has no PyTorch. To use it, install Handful's Python package"
        return f"The {gpu.maker} GPU is not used: {cause}{f', then {_GET_CUDA}' * bool(gpu.cuda)}."
    built_for = _torch_cuda() if gpu.cuda else None
    if built_for == 0:
        cause = f"the installed PyTorch is for the CPU only. To use it, {_GET_CUDA}"
    elif built_for and built_for > gpu.cuda:
        cause = f"its driver is older than PyTorch's CUDA {built_for}. Update the driver"
    elif _gpu_failures:
        cause = f"{_gpu_failures[0]}. Update its driver, or reinstall PyTorch"
    else:
        return ""
    return f"The {gpu.maker} GPU is not used: {cause}."


def give_up_gpu(cause: str) -> None:
    """For the rest of this process, since a second import of a broken torch may crash."""
    _gpu_failures.append(cause)
    logging.getLogger(__name__).warning("%s", why_gpu_is_idle())


def _gpu() -> _Gpu | None:
    wanted = os.environ.get("HANDFUL_DEVICE", "").strip().casefold() or "auto"
    if wanted not in ("auto", "cpu"):
        raise HandfulError(f"HANDFUL_DEVICE is set to {wanted}. Set it to auto or cpu.")
    return None if wanted == "cpu" else _fitted_gpu()


@cache
def _fitted_gpu() -> _Gpu | None:
    if sys.platform == "darwin":
        return _Gpu("Apple", 0) if platform.machine() == "arm64" else None
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    if driver.cuInit(0) != 0:  # a driver without a card
        return None
    driver.cuDriverGetVersion(ctypes.byref(version := ctypes.c_int()))
    return _Gpu("NVIDIA", version.value // 1000)


def _torch_cuda() -> int | None:
    """The major version that torch was built for: 0 for none, and None if its files don't say."""
    spec = find_spec("torch")
    try:
        facts = runpy.run_path(str(Path(str(spec and spec.origin)).with_name("version.py")))
        return int((facts["cuda"] or "0").partition(".")[0])
    except Exception:
        return None
