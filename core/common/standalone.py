"""What differs in the standalone app, which carries its own Python and libraries."""

import ctypes
import os
import sys
from pathlib import Path

WINDOWED = "handful-app"


def is_standalone() -> bool:
    return getattr(sys, "frozen", False)


def program(windowed: bool = False) -> Path:
    """The app's console command, or the program beside it that has no console."""
    running = Path(sys.executable)
    return running.with_stem(WINDOWED if windowed and sys.platform != "linux" else "handful")


def hide_own_libraries() -> None:
    """Keep the app's libraries from the programs that it starts, such as a file manager.

    Those would load them in place of the system's, and fail. This process still finds them.
    """
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # so a child of ours sets its own paths
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if sys.platform == "win32":
        os.add_dll_directory(vars(sys)["_MEIPASS"])
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    elif (users := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
        os.environ["LD_LIBRARY_PATH"] = users
    else:
        os.environ.pop("LD_LIBRARY_PATH", None)
