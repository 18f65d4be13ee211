"""Importing torch while other threads carry on.

Python holds the interpreter lock while it loads a library, and torch's CUDA libraries would stop
the window for a fifth of a second. A call to the system's loader through ctypes lets go of the
lock, so each is loaded that way first. The order stays torch's own, as it picks among copies.
"""

import ctypes
import importlib
import os
import sys
from pathlib import Path
from typing import Any


def import_torch() -> None:
    if "torch" in sys.modules or sys.platform != "linux":
        return
    finder = _BeforeTheExtension()
    sys.meta_path.insert(0, finder)
    plain, ctypes.CDLL = ctypes.CDLL, _LoadedAhead  # type: ignore[misc]
    try:
        importlib.import_module("torch")
    finally:
        ctypes.CDLL = plain  # type: ignore[misc]
        sys.meta_path.remove(finder)


class _LoadedAhead(ctypes.CDLL):
    def __init__(self, name: str | None, *arguments: Any, **options: Any) -> None:
        if name:
            _load(name)
        super().__init__(name, *arguments, **options)


class _BeforeTheExtension:
    def find_spec(self, name: str, folders: Any = None, target: object = None) -> None:
        if name == "torch._C":
            _load(Path(folders[0], "lib", "libtorch.so"))


def _load(library: str | Path) -> bool:
    """If this fails, torch's own attempt will say why."""
    loader = ctypes.cdll.LoadLibrary(None).dlopen  # type: ignore[arg-type]
    loader.restype = ctypes.c_void_p
    return loader(os.fsencode(library), os.RTLD_NOW) is not None
