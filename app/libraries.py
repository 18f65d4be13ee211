"""The system libraries that Qt's Linux wheels need, and what to install when one is missing."""

import ctypes
import sys
from collections.abc import Mapping
from pathlib import Path

# Each library's package on Debian and Ubuntu. What these packages bring with them is left out.
WINDOW = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
VIDEO = {
    "libdrm.so.2": "libdrm2",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libpulse.so.0": "libpulse0",
    "libva.so.2": "libva2",
    "libva-drm.so.2": "libva-drm2",
    "libXrandr.so.2": "libxrandr2",
}


def lack(cause: object, needed: Mapping[str, str]) -> str:
    """The end of a sentence, and the remedy. The loader names one library; this finds them all."""
    problem = f"needs a system library that could not be loaded ({cause})."
    missing = [package for name, package in needed.items() if not _loads(name)]
    if sys.platform != "linux" or not missing:
        return f"{problem} Install the package that holds it, or reinstall PySide6."
    return f"{problem} On Debian or Ubuntu, run: sudo apt install {' '.join(missing)}"


def load_plugin(name: str) -> None:
    """Raise the loader's `OSError` for a Linux plugin. Qt keeps quiet, or blames the wrong one."""
    from PySide6.QtCore import QLibraryInfo

    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), name)
    if plugin.exists():
        ctypes.CDLL(str(plugin))


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
