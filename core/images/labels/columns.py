"""What each column of a table holds, by its cells where they tell and otherwise by its title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from handful.core.common.cells import title_key
from handful.core.images.labels.matching import is_picture

# The titles that each column may have, without case or punctuation; the surest first.
_TITLES = {
    "path": "(image|img|file)?path file(name)?s? (image|img|photo|picture|f)(file)?(names?)? "
    "relativepath (image|img|photo|file)id id name",
    "folder": "relativepath folder directory subfolder",
    "label": "labels? labelname classlabel classname class(es)? choices? category(name)? "
    "species(name)? commonname scientificname taxon product(name)? defect(type)?",
    "copy": "copy",
    "split": "split subset set",
    "status": "status confidence",
    "left": "left xmin x1 bboxx x",
    "top": "top ymin y1 bboxy y",
    "right": "right xmax x2",
    "bottom": "bottom ymax y2",
    "width": "bboxw(idth)? w(idth)?",
    "height": "bboxh(eight)? h(eight)?",
}
_ANY_TITLE = re.compile("|".join(" ".join(_TITLES.values()).split()))
_RANKS = {"phylum", "order", "family", "genus"}  # beside these, "class" is Mammalia or Aves
_MOST_GUESSED = 5
_ONE, _ZERO = {"1", "1.0", "true"}, {"0", "0.0", "false", ""}


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    cells: Sequence[str]

    @cached_property
    def key(self) -> str:
        return title_key(self.title)

    @cached_property
    def values(self) -> set[str]:
        return set(self.cells) - {""}

    @cached_property
    def names_files(self) -> bool:
        return 2 * sum(map(is_picture, self.values)) > len(self.values)

    @property
    def counts_rows(self) -> bool:
        return any(
            all(cell == str(number) for number, cell in enumerate(self.cells, first))
            for first in (0, 1)
        )

    @property
    def has_words(self) -> bool:
        return any(map(str.isalpha, "".join(self.values)))

    @property
    def repeats_words(self) -> bool:
        few = 1 < len(self.values) <= len(self.cells) / 2
        return few and all(value[0].isalpha() for value in self.values)


class LabelColumns(NamedTuple):
    columns: Sequence[Column]  # that could hold the labels, the one in use first
    one_hot: bool = False  # or else they are all in use, one for each class
    guessed: bool = False
    rivalled: bool = False

    def at(self, row: int) -> list[str]:
        if self.one_hot:
            return [one.title for one in self.columns if one.cells[row].lower() in _ONE]
        return [one.cells[row] for one in self.columns[:1]]


def known_titles(header: Sequence[str]) -> int:
    return sum(bool(_ANY_TITLE.fullmatch(title_key(title))) for title in header)


def titled(role: str, columns: Sequence[Column]) -> list[Column]:
    titles = _TITLES[role].split()
    return [one for title in titles for one in columns if re.fullmatch(title, one.key)]


def path_column(columns: Sequence[Column]) -> Column | None:
    """The one whose cells are file names. Without extensions, only titles can tell."""
    by_title = titled("path", columns)
    files = [
        one
        for one in (*by_title, *columns)
        if one.names_files and not re.search("mask|thumb|copy", one.key)
    ]
    return next(iter(files + sorted(by_title, key=lambda one: one.counts_rows)), None)


def labels_of(columns: Sequence[Column], chosen: str, *, with_boxes: bool) -> LabelColumns:
    by_key = {one.key: one for one in columns if one.key}
    if title_key(chosen) in by_key:
        return LabelColumns([by_key[title_key(chosen)]])
    ranked = "species" in by_key and not _RANKS.isdisjoint(by_key)
    found = [one for one in titled("label", columns) if not (ranked and one.key == "class")]
    found.sort(key=lambda one: not one.values)
    # A column of 0 and 1 for each class, which may well be called "defect".
    ticks = [one for one in columns if one.values and {*map(str.lower, one.values)} <= _ONE | _ZERO]
    plain = with_boxes or any(one not in ticks or one.key in ("label", "class") for one in found)
    if len(ticks) > 1 and not plain:
        # They can also be facts about a picture, but those seldom come one to a row.
        labels, rows = LabelColumns(ticks, one_hot=True), range(len(ticks[0].cells))
        return labels._replace(guessed=sum(len(labels.at(n)) == 1 for n in rows) < 0.9 * len(rows))
    names = [by_key["name"]] if "name" in by_key else []
    if found:
        # The title "label" settles it, and a later column of mere numbers is no rival.
        first, *rivals = found = found + (names if found[0].key == "category" else [])
        differ = any(one.has_words and one.cells != first.cells for one in rivals)
        return LabelColumns(found, rivalled=differ and first.key not in ("label", "labels"))
    spoken_for = titled("split", columns) + titled("folder", columns) + names
    wordy = names + [one for one in columns if one.repeats_words and one not in spoken_for]
    wordy = [] if with_boxes else wordy[:_MOST_GUESSED]
    return LabelColumns(wordy, guessed=bool(wordy), rivalled=len(wordy) > 1)
