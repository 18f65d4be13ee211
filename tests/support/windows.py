"""What only Windows does, and what it can't do."""

import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import pytest
from PySide6.QtGui import QFontDatabase

on_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


def not_on_windows(reason):
    return pytest.mark.skipif(os.name == "nt", reason=f"on Windows {reason}")


def require_program(name):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")


@pytest.fixture(scope="session", autouse=os.name == "nt")
def font(qapp):
    """Without a screen Qt finds no font on Windows, and measures each letter as a wide box."""
    for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
        QFontDatabase.addApplicationFont(str(files("matplotlib") / "mpl-data/fonts/ttf" / name))


def _may_link():
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        (link := Path(folder, "link")).symlink_to("nowhere")
        return link.is_symlink()
    return False


needs_links = pytest.mark.skipif(not _may_link(), reason="needs the right to make links")


@contextmanager
def held(path):
    """Open a file as Excel or a sync client does: others may only read it."""
    import _winapi

    share_reading = 1
    handle = _winapi.CreateFile(
        str(path), _winapi.GENERIC_READ, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)
