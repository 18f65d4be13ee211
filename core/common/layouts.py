"""The ways of reading classes from what the user brought."""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum

from handful.core.errors import HandfulError


class Layout(StrEnum):
    FOLDERS = "folders"
    SUBFOLDERS = "subfolders"
    INNERMOST = "innermost"
    FILENAMES = "filenames"
    TABLE = "table"
    LIKELIEST = "likeliest"


_MEANINGS = {
    Layout.FOLDERS: "Each folder given is one class",
    Layout.SUBFOLDERS: "The folders inside are the classes",
    Layout.INNERMOST: "The innermost folders are the classes",
    Layout.FILENAMES: "File names give the classes",
    Layout.TABLE: "The table or export gives the classes",
    Layout.LIKELIEST: "The likeliest reading",
}


def of_column(title: str) -> str:
    """The layout that takes a table's labels from that column."""
    return f"{Layout.TABLE}:{title}"


def parted(layout: str) -> tuple[Layout, str]:
    """A layout as the user gives it, into its kind and any column."""
    way, _, column = layout.partition(":")
    if way not in list(Layout) or (column and way != Layout.TABLE):
        known = ", ".join([*Layout, of_column("COLUMN")])
        raise HandfulError(f"There is no layout '{layout}'. Choose from {known}.")
    return Layout(way), column


def meaning_of(layout: str) -> str:
    way, column = parted(layout)
    return f"The column '{column}' gives the classes" if column else _MEANINGS[way]


class AmbiguousLayout(HandfulError):
    """`choices` gives the class names that each layout would make, the likeliest first."""

    def __init__(self, doubt: str, choices: Mapping[str, tuple[str, ...]]) -> None:
        self.doubt, self.choices = doubt, dict(choices)
        typed = {one: f'"{one}"' if re.search(r"[^\w:]", one) else one for one in choices}
        width = max(map(len, typed.values()), default=0)
        lines = (
            f"\n  --layout {typed[layout]:<{width}}  {meaning_of(layout)}: {some_of(names)}"
            for layout, names in choices.items()
        )
        super().__init__(f"{doubt} Nothing was changed. Choose a layout:{''.join(lines)}")


def some_of(names: tuple[str, ...], most: int = 4) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def quoted(names: Iterable[str]) -> str:
    return some_of(tuple(f"'{name}'" for name in names), most=3)
