"""The ways in which what the user brought can be read as classes, and the choice among them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

from handful.core.common.layouts import AmbiguousLayout, Layout
from handful.core.common.names import name_key
from handful.core.errors import HandfulError
from handful.core.images.layouts import by_folders, by_tables
from handful.core.images.layouts.brought import as_given, brought, gathered
from handful.core.images.layouts.classes import Sorting, refused
from handful.core.images.layouts.folder_names import Kind, kind_of
from handful.core.images.layouts.ordering import ordered
from handful.core.images.sources import ImageLike, Source
from handful.core.jobs import Job

_NOT_LISTED = "The table of labels does not list it."


class Readings:
    """Searches once. `known` names the project's classes, which can settle a doubt."""

    def __init__(self, items: Iterable[ImageLike], job: Job, known: Collection[str] = ()) -> None:
        self._known = {name_key(name) for name in known}
        self._brought = found = brought(items, job)
        self._pictures = found.pictures()
        self._marks: list[by_tables.Listing] = []
        self._beside: list[by_tables.Listing] = []
        # What no layout changes: unreadable paths, and tables that came without their pictures.
        self._given = Sorting(left_out=tuple(found.unreadable))
        self._take_tables(job)

    def read(self, layout: Layout | None = None) -> Sorting:
        """With no `layout`, a real doubt raises `AmbiguousLayout`."""
        if layout is None and self.doubt:
            raise AmbiguousLayout(self.doubt, self.choices)
        sorting = self._settled if layout in (None, Layout.LIKELIEST) else self._by(layout)
        if layout in (Layout.TABLE, Layout.FILENAMES) and not (sorting + self._given).classes:
            if layout == Layout.TABLE and self._found_tables[1]:
                raise self._found_tables[1][0]
            raise HandfulError(f"The layout '{layout}' gives no classes there. Choose another.")
        if layout is None and self._only_marks and len(sorting.classes) == 1:
            raise HandfulError(
                f"{self._marks[0][0].source.path} has no column 'label' or 'class', and its "
                "pictures are not in class folders. Add that column, or name their class."
            )
        return self._finished(sorting)

    @property
    def doubt(self) -> str:
        return self._settled.doubt if self._settled.doubt and len(self.choices) > 1 else ""

    @cached_property
    def choices(self) -> dict[Layout, tuple[str, ...]]:
        """The class names of one layout for each result that differs, the likeliest first."""
        labels = self._settled.labels()
        same = (key for key, sorting in self._alternatives.items() if sorting.labels() == labels)
        first = next(same, Layout.LIKELIEST)
        choices = {first: self._settled} | self._alternatives
        return {key: _names(self._given + sorting) for key, sorting in choices.items()}

    @property
    def _only_marks(self) -> bool:
        return bool(self._marks) and not self._pictures

    def _take_tables(self, job: Job) -> None:
        """One that comes with its pictures, as in `folder/*`, is weighed like one among them."""
        found, listings = self._brought, []
        for source in found.tables:
            try:
                listings.append(by_tables.listing_of(source, self._pictures, job))
            except HandfulError as error:
                if not self._pictures or by_tables.is_meant_for_labels(source, error):
                    raise
                self._given += Sorting(left_out=refused([source], str(error), on_purpose=True))
        self._marks = [listing for listing in listings if not listing[0].has_labels]
        if self._only_marks:  # the folders of its pictures give the classes
            found.files = list({one: None for _, some in self._marks for one in some.values()})
            self._given += Sorting(left_out=by_tables.not_found(self._marks))
        pictures = set(self._pictures)
        labelling = [listing for listing in listings if listing[0].has_labels]
        self._beside = [one for one in labelling if not pictures.isdisjoint(one[1].values())]
        self._given += by_tables.by_labels([one for one in labelling if one not in self._beside])

    @cached_property
    def _found_tables(self) -> tuple[list[by_tables.Listing], list[HandfulError]]:
        tables = [table for folder in self._brought.every_folder() for table in folder.tables]
        listings, failures = by_tables.listings_among(tables, self._pictures)
        return self._beside + listings, failures

    def _by(self, layout: Layout | None) -> Sorting:
        folders, files = self._brought.folders, self._brought.files
        if layout == Layout.FOLDERS:
            return by_folders.by_given_folders(as_given(folders, files))
        if layout == Layout.TABLE:
            listings = self._found_tables[0]
            listed = {source for _, found in listings for source in found.values()}
            unlisted = (source for source in self._brought.pictures() if source not in listed)
            return by_tables.by_labels(listings) + Sorting(left_out=refused(unlisted, _NOT_LISTED))
        reader = {
            Layout.SUBFOLDERS: by_folders.by_subfolders,
            Layout.INNERMOST: by_folders.by_innermost_folders,
            Layout.FILENAMES: by_folders.by_file_names,
            None: by_folders.likeliest,
        }[layout]
        tops = gathered(folders, files)
        sorting = reader(tops)
        if layout is None and not sorting.doubt:
            # Folders that were given beside loose files are not sunk in them without a word.
            sunk = (top for top in tops if top not in folders and top.sources and top.folders)
            if top := next((top for top in sunk if name_key(top.name) in sorting.labels()), None):
                doubt = f"Loose pictures came with the folder '{top.folders[0].name}'."
                return replace(sorting, doubt=doubt)
        return sorting

    @cached_property
    def _alternatives(self) -> dict[Layout, Sorting]:
        distinct: dict[Layout, Sorting] = {}
        seen: list[dict[str, set[str]]] = [{}]
        for layout in Layout:
            sorting = Sorting() if layout == Layout.LIKELIEST else self._by(layout)
            if (labels := sorting.labels()) not in seen:
                distinct[layout] = sorting
                seen.append(labels)
        return distinct

    @cached_property
    def _settled(self) -> Sorting:
        sorting = self._weighed_against_tables(self._by(None))
        if not self._known or (not sorting.doubt and self._share_known(sorting)):
            return sorting
        others = [one for key, one in self._alternatives.items() if key != Layout.FILENAMES]
        shares = [self._share_known(one) for one in others]
        if not any(shares) or shares.count(max(shares)) > 1:
            return sorting
        best = others[shares.index(max(shares))]
        if sorting.doubt:
            return sorting if self._found_tables[0] else best
        if max(shares) < 1:
            return sorting
        doubt = f"'{best.classes[0].name}' is a class already, but these could be new classes."
        return replace(best, doubt=doubt)

    def _share_known(self, sorting: Sorting) -> float:
        names = [name for name in _names(sorting) if kind_of(name) <= Kind.LOT]
        return sum(name_key(name) in self._known for name in names) / max(1, len(sorting.classes))

    def _weighed_against_tables(self, folders: Sorting) -> Sorting:
        listings, failures = self._found_tables
        flat = len(folders.classes) == 1 or bool(folders.doubt)
        if flat and failures and not listings:
            raise HandfulError(f"{failures[0]} If it holds no labels, move it out of the folder.")
        if not listings:
            return folders
        table, name = self._by(Layout.TABLE), PurePath(listings[0][0].source.path).name
        if not table.classes or (not flat and _agree(folders, table)):
            return _with_marks(folders, listings)
        if any(one.holds_answers for one, _ in listings):
            return replace(
                folders, doubt=f"{name} labels these pictures, but may hold only answers."
            )
        if flat:
            return table
        return replace(
            table, doubt=f"{name} and the folders give these pictures different classes."
        )

    def _finished(self, sorting: Sorting) -> Sorting:
        sorting = _with_marks(self._given + sorting, self._marks)
        orders = [folder.order for folder in self._brought.every_folder() if folder.order]
        return _in_order(sorting, [*self._brought.orders, *orders], self._known)


def _names(sorting: Sorting) -> tuple[str, ...]:
    return tuple(one.name for one in sorting.classes)


def _with_marks(sorting: Sorting, listings: Sequence[by_tables.Listing]) -> Sorting:
    for table, found in listings:
        if table.has_boxes and found:
            classes = by_tables.marked(sorting.classes, table, found)
            sorting = replace(sorting, classes=tuple(classes))
    return sorting


def _agree(folders: Sorting, table: Sorting) -> bool:
    """Whether they part the pictures alike, as when a table numbers the folders' classes."""
    homes = {path: key for key, paths in folders.labels().items() for path in paths}
    pairs = {(homes[p], key) for key, paths in table.labels().items() for p in paths if p in homes}
    return len(pairs) == len({home for home, _ in pairs}) == len({key for _, key in pairs})


def _in_order(sorting: Sorting, orders: Sequence[Source], known: Collection[str]) -> Sorting:
    """Each list orders the classes that have pictures below its own folder, where they stand."""
    classes, left_out = list(sorting.classes), sorting.left_out
    for order in reversed(orders):  # so that an outer list has the last word
        folder = order.path.removesuffix(PurePath(order.path).name)
        places = [
            place
            for place, one in enumerate(classes)
            if any(source.path.startswith(folder) for source in one.train + one.test)
        ]
        if len(places) > 1:
            part = ordered(Sorting(tuple(classes[place] for place in places)), order, known)
            left_out += part.left_out
            for place, one in zip(places, part.classes, strict=True):
                classes[place] = one
    return replace(sorting, classes=tuple(classes), left_out=left_out)
