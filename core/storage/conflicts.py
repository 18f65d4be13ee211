"""The second copy that a sync client makes of a project that was changed on two computers."""

import os
import re
import socket
from contextlib import suppress
from datetime import datetime
from pathlib import Path

# Dropbox, Nextcloud and Syncthing use the word, in the user's language. OneDrive adds the
# computer's name. "shop 2" and "shop (1)" are as likely the user's own.
_WORD = r"[ ._-].*(?:[ck]onfli[ck]?t|конфликт|競合|冲突|충돌).*"
_COMPUTERS = r"(?:DESKTOP|LAPTOP)-\w{7,8}"


def conflict_name(path: Path) -> Path:
    time = f"{datetime.now():%Y-%m-%d %H%M%S}"
    return path.with_name(f"{path.stem} (conflicted copy {time}){path.suffix}")


def conflict_note(path: Path) -> str:
    """From names alone, since opening a copy might download it."""
    here = re.escape(socket.gethostname().partition(".")[0])
    mark = rf"(?:{_WORD}|-(?:{here}|{_COMPUTERS})(?:-\d+)?)"
    pattern = re.compile(re.escape(path.stem) + mark + re.escape(path.suffix), re.IGNORECASE)
    with suppress(OSError):
        if copies := sorted(filter(pattern.fullmatch, os.listdir(path.parent))):  # noqa: PTH208
            return (
                f"Beside {path.name} is another version of it, from a sync conflict: "
                f"{', '.join(copies)}. Work done there is not in this one. "
                "Open it to compare, and then move or delete the one that you don't need."
            )
    return ""
