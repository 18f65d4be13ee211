"""Paths as Windows' shells hand them over."""

import glob
import os
import re
from collections.abc import Iterable


def expanded(paths: Iterable[str]) -> list[str]:
    """cmd.exe and PowerShell leave * and ? to the program. What matches nothing stays as it is."""
    return [match for path in paths for match in _matches(path) or [path]]


def _matches(path: str) -> list[str]:
    if os.path.lexists(path):
        return []
    # Tab completion writes 'My photos\', and the backslash then escapes the closing quote.
    if path.endswith('"') and os.path.lexists(path[:-1]):
        return [path[:-1]]
    if not re.search(r"[*?]", path):
        return []
    pattern = os.path.expanduser(path).replace("[", "[[]")  # noqa: PTH111
    return sorted(glob.glob(pattern))  # noqa: PTH207
