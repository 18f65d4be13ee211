"""What only Windows does, and what it can't do."""

import os
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

on_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


def not_on_windows(reason):
    return pytest.mark.skipif(os.name == "nt", reason=f"on Windows {reason}")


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
