"""Names for class folders and copies that Windows, macOS and Linux all accept."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePath

from handful.core.common.names import name_key
from handful.core.common.paths import is_device

UNKNOWN_FOLDER = "_unknown"

_LONGEST_BYTES = 120  # leaves room within Windows' 260 characters a path
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')


def safe_name(name: str) -> str:
    """One visible path component."""
    name = _FORBIDDEN.sub("_", name.encode()[:_LONGEST_BYTES].decode(errors="ignore"))
    return f"_{name}" if not name or is_device(name) else name


def file_name(original: PurePath) -> str:
    if re.fullmatch(r"\.\w{1,10}", original.suffix):
        return safe_name(original.stem) + original.suffix
    return safe_name(original.name)


def numbered(stem: str, suffix: str = "") -> Iterator[str]:
    yield stem + suffix
    for number in itertools.count(2):
        yield f"{stem} ({number}){suffix}"


def class_folders(classes: Iterable[tuple[str, str]]) -> list[str]:
    """A folder of its own for each name and code, and last the one for unknown images."""
    titles = [f"{name} [{code}]" if code else name for name, code in classes]
    folders, taken = {}, {UNKNOWN_FOLDER}
    # A name that is fine as it stands keeps its folder from one that had to be changed.
    for place, title in sorted(enumerate(titles), key=lambda each: safe_name(each[1]) != each[1]):
        folders[place] = next(n for n in numbered(safe_name(title)) if name_key(n) not in taken)
        taken.add(name_key(folders[place]))
    return [*(folders[place] for place in range(len(titles))), UNKNOWN_FOLDER]


def class_of_folder(folder: str, known: Collection[str]) -> str:
    """The name that an export had to change to make this folder, if it is of one known class."""
    if "_" not in folder or name_key(folder) in map(name_key, known):
        return folder
    code = coded[0] if (coded := re.search(r" \[[^][]+\]$", folder)) else ""
    titles = (name + ending for name in known for ending in {"", code})
    fitting = [title for title in titles if name_key(safe_name(title)) == name_key(folder)]
    return fitting[0] if len(fitting) == 1 else folder
