"""The ways of reading classes from what the user brought."""

from collections.abc import Mapping
from enum import StrEnum

from handful.core.errors import HandfulError


class Layout(StrEnum):
    FOLDERS = "folders"
    SUBFOLDERS = "subfolders"
    INNERMOST = "innermost"
    FILENAMES = "filenames"
    TABLE = "table"
    LIKELIEST = "likeliest"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Layout.FOLDERS: "Each folder given is one class",
    Layout.SUBFOLDERS: "The folders inside are the classes",
    Layout.INNERMOST: "The innermost folders are the classes",
    Layout.FILENAMES: "File names give the classes",
    Layout.TABLE: "The table gives the classes",
    Layout.LIKELIEST: "The likeliest reading",
}


class AmbiguousLayout(HandfulError):
    """`choices` gives the class names that each layout would make, the likeliest first."""

    def __init__(self, doubt: str, choices: Mapping[Layout, tuple[str, ...]]) -> None:
        self.doubt, self.choices = doubt, dict(choices)
        lines = (
            f"\n  --layout {layout:<10}  {layout.meaning}: {some_of(names)}"
            for layout, names in choices.items()
        )
        super().__init__(f"{doubt} Nothing was changed. Choose a layout:{''.join(lines)}")


def some_of(names: tuple[str, ...], most: int = 4) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
