"""Whether there is a GPU, and what stands between it and torch."""

import ctypes
import logging
import os
import platform
import runpy
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from handful.core.common.torch_presence import has_torch
from handful.core.errors import HandfulError

# Without --upgrade, pip keeps the build that is there.
_GET_CUDA = "install PyTorch's CUDA build: add --upgrade to the command that pytorch.org gives"
REPAIR = "Update its driver, or install a PyTorch that supports it"

_failures: list[str] = []


class Gpu(NamedTuple):
    name: str
    driver: int  # 1000 times the latest version of CUDA that it runs; 0 for Apple's


def may_have_gpu() -> bool:
    """Whether asking torch is worth the seconds that it takes to import."""
    return wanted_gpu() is not None and not obstacle()


def obstacle() -> str:
    """What keeps all work off the GPU, with the remedy. Empty if there is none, or it is off."""
    if (gpu := wanted_gpu()) is None:
        return ""
    if not has_torch():
        cause = "this copy of Handful has no PyTorch. To use it, install Handful's Python package"
        return f"The {gpu.name} is not used: {cause}{f', then {_GET_CUDA}' * bool(gpu.driver)}."
    built_for = torch_build()[1] if gpu.driver else None
    if built_for == 0:
        cause = f"the installed PyTorch is for the CPU only. To use it, {_GET_CUDA}"
    elif built_for and built_for > gpu.driver // 1000:
        cause = f"its driver is older than PyTorch's CUDA {built_for}. Update the driver"
    elif _failures:
        cause = _failures[0]
    else:
        return ""
    return f"The {gpu.name} is not used: {cause}."


def give_up_gpu(cause: str) -> None:
    """For the rest of this process: CUDA's errors stick, and a broken torch may crash next time."""
    _failures.append(cause)
    logging.getLogger(__name__).warning("%s", obstacle())


def is_given_up() -> bool:
    return bool(_failures)


def is_passing(error: Exception) -> bool:
    """Whether another program may merely be in the way."""
    return any(words in str(error).lower() for words in ("out of memory", "busy"))


def cause_of(error: Exception) -> str:
    if is_passing(error):
        return "it is short of memory, or busy. Close other programs that use it, and start again"
    first_line = str(error).strip().partition("\n")[0] or type(error).__name__
    return f"PyTorch failed on it ({shorten(first_line, 200)}). {REPAIR}"


def wanted_gpu() -> Gpu | None:
    wanted = os.environ.get("HANDFUL_DEVICE", "").strip().casefold() or "auto"
    if wanted not in ("auto", "cpu"):
        raise HandfulError(f"HANDFUL_DEVICE is set to {wanted}. Set it to auto or cpu.")
    return None if wanted == "cpu" else _fitted_gpu()


@cache
def _fitted_gpu() -> Gpu | None:
    if sys.platform == "darwin":
        return Gpu("Apple GPU", 0) if platform.machine() == "arm64" else None
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    if driver.cuInit(0) != 0:  # a driver without a card
        return None
    driver.cuDriverGetVersion(ctypes.byref(version := ctypes.c_int()))
    driver.cuDeviceGet(ctypes.byref(card := ctypes.c_int()), 0)
    driver.cuDeviceGetName(name := ctypes.create_string_buffer(256), len(name), card)
    return Gpu(name.value.decode(errors="replace") or "NVIDIA GPU", version.value)


def torch_build() -> tuple[str, int | None]:
    """Its version, and the CUDA that it is for: 0 for none, and None if its files don't say."""
    spec = find_spec("torch")
    try:
        facts = runpy.run_path(str(Path(str(spec and spec.origin)).with_name("version.py")))
        return facts["__version__"], int((facts["cuda"] or "0").partition(".")[0])
    except Exception:
        return "", None
