"""Importing torch while other threads carry on.

Python holds the interpreter lock while it loads a library, and torch's CUDA libraries would stop
the window for a fifth of a second. A call through ctypes lets go of the lock.
"""

import ctypes
import importlib
import importlib.util
import os
import sys
from pathlib import Path


def import_torch() -> None:
    found = importlib.util.find_spec("torch")
    if "torch" in sys.modules or sys.platform != "linux" or not (found and found.origin):
        return
    libraries = Path(found.origin).with_name("lib")
    _load(libraries / "libtorch_global_deps.so", os.RTLD_GLOBAL)
    finder = _JustBeforeTheExtension(libraries / "libtorch.so")
    sys.meta_path.insert(0, finder)
    try:
        importlib.import_module("torch")
    finally:
        sys.meta_path.remove(finder)


class _JustBeforeTheExtension:
    """Any sooner, and torch would not yet have chosen which copies of CUDA's libraries to use."""

    def __init__(self, library: Path) -> None:
        self._library = library

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "torch._C":
            _load(self._library, os.RTLD_LOCAL)


def _load(library: Path, scope: int) -> None:
    """If this fails, torch's own attempt will say why."""
    ctypes.CDLL(None).dlopen(os.fsencode(library), os.RTLD_NOW | scope)
