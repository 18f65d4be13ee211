"""Taking the debugging symbols out of Linux libraries. Other systems' wheels hold few."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from installer.contents import Entry

_WORTHWHILE = 200_000  # bytes


def stripped(entries: list[Entry], folder: Path) -> list[Entry]:
    if sys.platform != "linux":
        return entries
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(partial(_stripped, folder=folder), entries))


def _stripped(entry: Entry, folder: Path) -> Entry:
    place, source, kind = entry
    if kind not in ("BINARY", "EXTENSION") or Path(source).stat().st_size < _WORTHWHILE:
        return entry
    smaller = folder / place
    smaller.parent.mkdir(parents=True, exist_ok=True)
    # `strip` can misalign a library that was patched for its wheel, and the loader then says so.
    for command in (["strip", "--strip-unneeded", source, "-o"], ["ldd"]):
        if subprocess.run([*command, smaller], capture_output=True).returncode:
            return entry
    return place, str(smaller), kind
