"""The ways in which what the user brought can be read as classes, and the choice among them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import PurePath

from handful.core.common.cells import title_key
from handful.core.common.layouts import AmbiguousLayout, Layout, of_column, parted, quoted
from handful.core.common.names import ByName, name_key
from handful.core.errors import HandfulError
from handful.core.images.labels.gathering import Labels, labels_in
from handful.core.images.layouts import by_folders
from handful.core.images.layouts.brought import brought
from handful.core.images.layouts.by_tables import by_labels, marked, not_found
from handful.core.images.layouts.classes import Sorting, refused
from handful.core.images.layouts.copies import without_copies
from handful.core.images.layouts.folder_names import Kind, kind_of
from handful.core.images.layouts.ordering import in_order
from handful.core.images.sources import ImageLike
from handful.core.jobs import Job


class Readings:
    """Searches once. `known` names the project's classes, which can settle a doubt.

    With `every_object`, an export's picture may be an example of several classes.
    """

    def __init__(
        self,
        items: Iterable[ImageLike],
        job: Job,
        known: Collection[str] = (),
        every_object: bool = False,
    ) -> None:
        self._known = ByName((name, name) for name in known)
        self._brought = found = brought(items, job)
        self._every_object = every_object
        self._by_labels = partial(by_labels, every_object=every_object, known=next(iter(known), ""))
        self._by, self._given = cache(self._read_by), cache(self._read_given)
        lying = found.tables, found.notes, found.pictures()
        self._labels = cache(partial(labels_in, *lying, job, strict=not every_object))

    def read(self, layout: str | None = None) -> Sorting:
        """With no `layout`, a real doubt raises `AmbiguousLayout`."""
        way, column = parted(layout or Layout.LIKELIEST)
        labels = self._labels(column)
        if layout is None and self.doubt:
            raise AmbiguousLayout(self.doubt, self.choices)
        if layout == Layout.TABLE and (doubt := _which_column(labels)) and len(self._columns) > 1:
            raise AmbiguousLayout(doubt, {key: _names(one) for key, one in self._columns.items()})
        sorting = self._settled if way == Layout.LIKELIEST else self._by(way, column)
        if way in (Layout.TABLE, Layout.FILENAMES) and not sorting.examples:
            if way == Layout.TABLE and labels.failures:
                raise labels.failures[0]
            raise HandfulError(f"The layout '{layout}' gives no classes there. Choose another.")
        if layout is None and self._marks_alone(labels) and len(sorting.classes) == 1:
            raise HandfulError(
                f"{labels.marks[0].source.path} has no column 'label' or 'class', and its "
                "pictures are not in class folders. Add that column, or name their class."
            )
        sorting = self._brought.with_masks(marked(sorting, labels.marks, self._every_object))
        return in_order(without_copies(sorting), self._brought.orders, self._known)

    @property
    def doubt(self) -> str:
        return self._settled.doubt if self._settled.doubt and len(self.choices) > 1 else ""

    @cached_property
    def choices(self) -> dict[str, tuple[str, ...]]:
        """The class names of one layout for each result that differs, the likeliest first."""
        labels = self._settled.labels()
        same = (key for key, sorting in self._alternatives.items() if sorting.labels() == labels)
        choices = {next(same, Layout.LIKELIEST): self._settled} | self._alternatives
        return {key: _names(sorting) for key, sorting in choices.items()}

    def _marks_alone(self, labels: Labels) -> bool:
        """Then the folders of the marked pictures give the classes."""
        return bool(labels.marks) and not self._brought.pictures()

    def _read_given(self, column: str) -> Sorting:
        """What no layout changes: unreadable paths, and tables that came without their pictures."""
        labels = self._labels(column)
        titles = [one.columns[0] for one in labels.beside + labels.apart if one.columns]
        if column and title_key(column) not in map(title_key, titles):
            raise HandfulError(f"No table there has a column '{column}'. Check its spelling.")
        unused = Sorting(left_out=(*self._brought.unreadable, *labels.unused))
        return unused + self._by_labels(labels.apart)

    def _read_by(self, layout: Layout, column: str) -> Sorting:
        found, labels, given = self._brought, self._labels(column), self._given(column)
        if layout == Layout.TABLE:
            listed = {source for one in labels.beside for source in one.found.values()}
            unlisted = (source for source in found.pictures() if source not in listed)
            meant = any(one.exported for one in labels.beside)  # as pictures of nothing
            given += self._by_labels(labels.beside)
            return given + refused(unlisted, "The labels do not list it.", on_purpose=meant)
        files = found.files
        if self._marks_alone(labels):
            files = [*{source: None for one in labels.marks for source in one.found.values()}]
            given += not_found(labels.marks)
        folders = by_folders.read(layout, found.folders, files)
        return given + marked(folders, labels.beside, self._every_object)

    @cached_property
    def _columns(self) -> dict[str, Sorting]:
        """A reading for each column that could hold the labels, if there are several."""
        labels, readings = self._labels(""), {}
        titles = {title: None for one in labels.apart + labels.beside for title in one.columns}
        for title in titles if len(titles) > 1 else ():
            with suppress(HandfulError):
                readings[of_column(title)] = self._by(Layout.TABLE, title)
        return readings

    @cached_property
    def _alternatives(self) -> dict[str, Sorting]:
        others = {str(way): self._by(way, "") for way in Layout if way != Layout.LIKELIEST}
        distinct: dict[frozenset[tuple[str, str]], tuple[str, Sorting]] = {}
        for key, sorting in (self._columns | others).items():
            if sorting.examples:
                distinct.setdefault(frozenset(sorting.labels()), (key, sorting))
        return dict(distinct.values())

    @cached_property
    def _settled(self) -> Sorting:
        sorting = self._weighed_against_tables(self._by(Layout.LIKELIEST, ""))
        if not self._known or (not sorting.doubt and self._share_known(sorting)):
            return sorting
        others = [one for key, one in self._alternatives.items() if key != Layout.FILENAMES]
        shares = [self._share_known(one) for one in others]
        if not any(shares) or shares.count(max(shares)) > 1:
            return sorting
        best, labels = others[shares.index(max(shares))], self._labels("")
        if sorting.doubt:  # a table that contradicts the folders does so whatever is known
            return sorting if labels.beside and sorting.doubt != _which_column(labels) else best
        if max(shares) < 1 or best in self._columns.values():
            return sorting
        doubt = f"'{best.classes[0].name}' is a class already, but these could be new classes."
        return replace(best, doubt=doubt)

    def _share_known(self, sorting: Sorting) -> float:
        names = [name for name in _names(sorting) if kind_of(name) <= Kind.LOT]
        return sum(name in self._known for name in names) / max(1, len(sorting.classes))

    def _weighed_against_tables(self, folders: Sorting) -> Sorting:
        labels = self._labels("")
        flat = len(folders.classes) == 1 or bool(folders.doubt)
        flat |= any(one.of_sites for one in labels.beside)
        tables = [one for one in labels.beside if flat or not one.guessed]
        if failure := labels.failure(flat):
            if flat:
                raise HandfulError(f"{failure} To do without it, move it out of the folder.")
            return replace(folders, doubt=str(failure))
        table = self._by(Layout.TABLE, "") if tables else Sorting()
        # An export's pictures of several classes are no examples, but they speak against a folder.
        matches = (match for one in tables if one.exported for match in one.matches())
        claims = table.labels() | {(s.path, name_key(row.label)) for row, s in matches if row.label}
        if not claims or (not flat and _agree(folders, claims)):
            return folders + Sorting(doubt=_which_column(Labels(apart=labels.apart)))
        name = PurePath(tables[0].source.path).name
        if not (flat or table.examples):
            return replace(folders, doubt=f"{name} gives each of these pictures several classes.")
        if any(one.holds_answers for one in tables):
            return replace(
                folders, doubt=f"{name} labels these pictures, but may hold only answers."
            )
        doubt = "" if flat else f"{name} and the folders give these pictures different classes."
        return replace(table, doubt=doubt or _which_column(labels))


def _names(sorting: Sorting) -> tuple[str, ...]:
    return tuple(one.name for one in sorting.classes)


def _which_column(labels: Labels) -> str:
    for table in labels.apart + labels.beside:
        name = PurePath(table.source.path).name
        if table.rivalled:
            return f"In {name}, the columns {quoted(table.columns)} could each hold the classes."
        if table.guessed:
            return f"{name} lists these pictures, but has no column 'label' or 'class'."
    return ""


def _agree(folders: Sorting, claims: set[tuple[str, str]]) -> bool:
    """Whether they part the pictures alike, as when a table numbers the folders' classes."""
    homes = dict(folders.labels())
    pairs = {(homes[path], key) for path, key in claims if path in homes}
    return len(pairs) == len({home for home, _ in pairs}) == len({key for _, key in pairs})
