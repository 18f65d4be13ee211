"""Paths that Windows would misread: long ones, and names such as `aux.jpg` or `cats.`."""

import ntpath
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Self

from handful.core.errors import HandfulError

ON_WINDOWS = os.name == "nt"
LONGEST_PLAIN = 240  # of 259, less room for a journal's suffix or the files in a folder

_LITERAL = "\\\\?\\"
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def is_device(name: str) -> bool:
    return bool(_DEVICE.match(name))


def _is_odd(name: str) -> bool:
    return name.endswith((".", " ")) or is_device(name)


def refuse_device(path: Path) -> None:
    """What is written there is thrown away, or makes a file that Explorer can't open or delete."""
    if ON_WINDOWS and is_device(path.name):
        raise HandfulError(f"Windows keeps the name {path.name} for a device. Choose another.")


def is_literal(path: str) -> bool:
    return path.startswith(_LITERAL)


def literal(path: str) -> str:
    """An absolute Windows path, spelled so that the system takes it as it is, at any length."""
    if path.startswith((_LITERAL, "\\\\.\\")):
        return path
    path = ntpath.normpath(path)
    return f"{_LITERAL}UNC{path[1:]}" if path.startswith("\\\\") else _LITERAL + path


def ordinary(path: str) -> str:
    """The inverse of `literal`."""
    if path.startswith(f"{_LITERAL}UNC\\"):
        return path.replace(f"{_LITERAL}UNC", "\\", 1)
    return path.removeprefix(_LITERAL)


if TYPE_CHECKING:
    _Native = Path
else:
    _Native = type(Path())


class _WindowsPath(_Native):
    """People see the usual spelling, and the system gets the literal one where it needs it."""

    def __fspath__(self) -> str:
        whole = str(self.absolute())
        # Only other systems make such names. Where there is none, a typed `cats.` means `cats`.
        odd = any(map(_is_odd, self.parts)) and os.path.lexists(literal(whole))
        return literal(whole) if odd or len(whole) > LONGEST_PLAIN else str(self)

    def resolve(self, strict: bool = False) -> Self:
        try:
            return type(self)(ordinary(os.path.realpath(self, strict=strict)))
        except OSError:  # some virtual drives can't say where a file really is
            if strict:
                raise
            return self.absolute()


def reachable(path: str | os.PathLike[str]) -> Path:
    """A path that can be opened whatever its length and name, as can those derived from it."""
    return _WindowsPath(path) if ON_WINDOWS else Path(path)
