"""The tables and exports that came with some pictures, each matched to the files that it means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from handful.core.errors import HandfulError
from handful.core.images.formats import is_table
from handful.core.images.labels import matching
from handful.core.images.labels.exports import exports_among, kind_of
from handful.core.images.labels.rows import Table
from handful.core.images.labels.tables import NoHeader, read_table
from handful.core.images.labels.traps import package_tables
from handful.core.images.sources import Source
from handful.core.jobs import Job

# Many programs keep a plain list of classes in labels.txt.
_NAMED_FOR_LABELS = re.compile(r"(?:label|annotation)(?!.*\.txt$)", re.IGNORECASE)


@dataclass
class Labels:
    beside: list[Table] = field(default_factory=list)  # of pictures that were brought
    apart: list[Table] = field(default_factory=list)  # given by name, with pictures of their own
    marks: list[Table] = field(default_factory=list)  # given by name, with boxes but no labels
    failures: list[HandfulError] = field(default_factory=list)  # of files that seem to hold labels
    unused: list[Source] = field(default_factory=list)  # that are about something else

    def failure(self, flat: bool) -> HandfulError | None:
        """The first that counts. Beside class folders, a file that is only named so does not."""
        sure = [one for one in self.failures if not isinstance(one, NoHeader)]
        return next(iter(self.failures if flat and not self.beside else sure), None)


def labels_in(
    given: Sequence[Source],
    lying: Sequence[Source],
    pictures: Sequence[Source],
    job: Job,
    column: str = "",
    *,
    strict: bool = True,
) -> Labels:
    """`given` are the tables that the user named, and `lying` all else that is no picture.

    If `strict`, a table with a bad mark can't be read.
    """
    labels, brought = Labels(), set(pictures)
    for source in given:
        try:
            table = named_table(source, pictures, job, column)
            if strict:
                table.refuse_faults()
            elif table.holds_counts:
                raise HandfulError(
                    f"{source.path} has counts, and no boxes to learn from. Export the objects "
                    "instead, as `sort --objects` does."
                )
        except HandfulError as error:
            if not pictures or _matters(source, error):
                raise
            labels.unused.append(replace(source, problem=str(error), on_purpose=True))
            continue
        # One that comes with its pictures, as in `folder/*`, is weighed like one among them.
        home = labels.apart if brought.isdisjoint(table.found.values()) else labels.beside
        (home if table.has_labels else labels.marks).append(table)
    tables = []
    packages = (one for one in lying if PurePath(one.path).name == "datapackage.json")
    packed = {it for one in packages if kind_of(one) == "Camtrap DP" for it in package_tables(one)}
    for source in lying:
        name = PurePath(source.path).name
        # Competitions ship a table of made-up labels, to show the form of an entry.
        if is_table(name) and "submission" not in name.lower() and source.path not in packed:
            try:
                table = read_table(source, column)
                table = table.located(matching.among(source, table.paths, pictures))
                if strict:
                    table.refuse_faults()
                tables.append(table)
            except HandfulError as error:
                labels.failures += [error] if _matters(source, error) else []
    try:
        tables += exports_among(lying, pictures, job)
    except HandfulError as error:
        labels.failures.append(error)
    tables = [one for one in tables if one.has_labels and one.paths]
    labels.beside += [one for one in tables if one.found]
    for table in tables:
        if not (table.found or table.holds_answers or table.guessed):
            lost = _no_match(table)
            labels.failures += [] if labels.beside else [lost]
            labels.unused += [replace(table.source, problem=str(lost), on_purpose=True)]
    return labels


def named_table(source: Source, pictures: Sequence[Source], job: Job, column: str = "") -> Table:
    """Its pictures may be among those that came with it, or else on the disk."""
    table = read_table(source, column)
    if not table.paths:
        raise HandfulError(f"{source.path} lists no pictures under its header.")
    found = matching.among(source, table.paths, pictures) if pictures else {}
    if len(found) < len(table.paths):
        found |= matching.on_disk(source, table.paths, job)
    if copies := {row.copy: row.path for row in table.rows if row.copy and row.path not in found}:
        found |= {copies[key]: one for key, one in matching.on_disk(source, copies, job).items()}
    if table.has_labels and not found:
        raise _no_match(table)
    return table.located(found)


def marks_in(source: Source, pictures: Sequence[Source]) -> Table:
    """A table that is given for its marks alone."""
    table = read_table(source)
    if not table.has_boxes:
        raise HandfulError(f"{source.path} has no columns left, top, right and bottom.")
    found = matching.among(source, table.paths, pictures)
    # A table of defects says nothing of the good parts beside them.
    if not found and not matching.is_at_home(source, table.paths, pictures):
        raise _no_match(table)
    return table.located(found)


def _no_match(table: Table) -> HandfulError:
    first = f", such as '{table.paths[0]}'" if table.paths else ""
    of_pictures = table.exported or any(map(matching.is_picture, table.paths))
    return (HandfulError if of_pictures and not table.holds_answers else NoHeader)(
        f"{table.source.path} matches none of the pictures. Correct its file names{first}, "
        "or give the pictures' folder with it."
    )


def _matters(source: Source, error: HandfulError) -> bool:
    """Whether a table that could not be read may hold labels. Most that lie about do not."""
    named = _NAMED_FOR_LABELS.search(PurePath(source.path).name)
    return bool(named) or not isinstance(error, NoHeader)
