"""Counting a review: what each event holds, its sites, and totals by class, site and time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from handful.core.common.arrays import Ints
from handful.core.common.names import name_key
from handful.core.errors import HandfulError
from handful.core.review.filters import GROUPINGS, Status
from handful.core.review.matching import moment_at
from handful.core.review.results import Results

UNKNOWN, EMPTY = "(unknown)", "(empty)"
COUNT, OTHERS = "count", "others"  # in a frame's note: of its own class, and by id of others

Cell = str | int | None
Key = tuple[Cell, ...]


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[Any, ...]]


class Observation(NamedTuple):
    """One species in one event."""

    event: int
    label: str | None
    animals: int
    site: str
    start: datetime | None  # of the event, if the camera gave a time
    end: datetime | None
    rows: tuple[int, ...]  # the frames with this label; none if the user added the species
    cover: int  # the row that shows it best
    counted_by_user: bool


class Site(NamedTuple):
    name: str
    pictures: int
    first: datetime | None
    last: datetime | None


def observations(results: Results, heirs: Mapping[int, int]) -> list[Observation]:
    """By site and time. `heirs` gives the present id of each class that a note may name."""
    firsts, files = results.events.firsts, results.files
    rows = np.flatnonzero(results.included & (firsts >= 0))
    rows = rows[np.lexsort((firsts[rows], files.seconds[firsts[rows]], files.site[rows]))]
    names = {row.id: row.name for row in results.classes}
    names = {old: names[new] for old, new in heirs.items() if new in names}
    events = np.split(rows, np.flatnonzero(np.diff(firsts[rows])) + 1) if len(rows) else []
    return [one for event in events for one in _of_event(results, event, names)]


def note_key(results: Results, row: int) -> str:
    return f"animals {(results.digests[row] or b'').hex()}"


def _of_event(results: Results, rows: Ints, names: Mapping[int, str]) -> Iterator[Observation]:
    files = results.files
    event, site = int(results.ids[results.events.firsts[rows[0]]]), files.sites[files.site[rows[0]]]
    start, end = _span(results, rows)
    notes = {row: results.notes.get(note_key(results, row), {}) for row in rows.tolist()}
    added: dict[str | None, int] = {}
    for id, count in (pair for note in notes.values() for pair in note.get(OTHERS, ())):
        if name := names.get(id):
            added[name] = max(added.get(name, 0), count)
    showing = defaultdict[int, list[int]](list)
    for row in rows.tolist():
        for label in results.classes_in(row):
            showing[label].append(row)
    # Beside a known species, an unknown burst is most likely its tail.
    for label, some in sorted(showing.items()) or [(-1, rows.tolist())]:
        own, name = np.array(some), results.names[label] if label >= 0 else None
        said = [
            notes[it][COUNT] for it in some if COUNT in notes[it] and results.label[it] == label
        ]
        said += [added.pop(name)] if name in added else []
        if animals := max(said) if said else _proposed(results, own, name):
            frames, cover = tuple(own.tolist()), int(own[results.clarity[own].argmax()])
            yield Observation(event, name, animals, site, start, end, frames, cover, bool(said))
    cover = int(rows[results.clarity[rows].argmax()])
    for name, count in (pair for pair in added.items() if pair[1]):
        yield Observation(event, name, count, site, start, end, (), cover, True)


def _proposed(results: Results, rows: Ints, name: str | None) -> int:
    """The most that two frames agree on: in one alone, a head and a rump may pass for two."""
    if results.objects:
        return max(1, *(results.at(row).counts.get(name or "", 0) for row in rows.tolist()))
    return max(1, int(np.sort(results.files.sightings["animals"][rows])[-2:][0]))


def _span(results: Results, rows: Ints) -> tuple[datetime | None, datetime | None]:
    seconds = results.files.seconds[rows[results.files.timed[rows]]]
    return (moment_at(seconds.min()), moment_at(seconds.max())) if len(seconds) else (None, None)


def sites(results: Results) -> list[Site]:
    rows = results.rows()
    places = results.files.site[rows]
    groups = ((results.files.sites[at], rows[places == at]) for at in np.unique(places).tolist())
    found = (Site(name, len(own), *_span(results, own)) for name, own in groups)
    return sorted(found, key=lambda one: name_key(one.name))


def by_events(seen: Sequence[Observation], by: Sequence[str]) -> Table:
    """An event of two species counts for each, and once where classes are not told apart."""
    _refuse_groupings(by)
    if "verdict" in by:
        raise HandfulError("An event has no verdict. Count pictures instead.")
    groups = defaultdict[Key, list[Observation]](list)
    for one in seen:
        cells = {"class": one.label or UNKNOWN, "site": one.site, **_when(one.start)}
        groups[tuple(cells[it] for it in by)].append(one)
    totals = {
        key: (
            len({one.event for one in some}),
            sum(one.animals for one in some),
            sum(len(one.rows) for one in some),
        )
        for key, some in groups.items()
    }
    return _table((*by, "events", "animals", "pictures"), totals)


def by_pictures(results: Results, by: Sequence[str]) -> Table:
    """A picture without a capture time goes by its file's, unless it is a camera trap's."""
    _refuse_groupings(by)
    files, totals = results.files, defaultdict[Key, list[int]](lambda: [0, 0])
    dated = files.timed | (~files.trapped & (files.seconds > 0))
    unanswered = Status.WAITING, Status.UNREADABLE, Status.MISSING
    counted = ~np.isin(results.status, unanswered) | (results.ranking.verdict >= 0)
    for row in np.flatnonzero(results.included & counted).tolist():
        label = results.label[row]
        cells: dict[str, Cell] = {"site": files.sites[files.site[row]]}
        cells |= _when(moment_at(files.seconds[row]) if dated[row] else None)
        answer = results.at(row) if results.finds_objects or "verdict" in by else None
        cells["verdict"] = answer.verdict if answer else None
        name = results.names[label] if label >= 0 else EMPTY if results.empty[row] else UNKNOWN
        objects = answer.counts if answer and results.finds_objects else {}
        held = objects if objects and "class" in by else {name: sum(objects.values())}
        for cells["class"], count in held.items():
            total = totals[tuple(cells[it] for it in by)]
            total[:] = total[0] + count, total[1] + 1
    start = 0 if results.finds_objects else 1
    figures = ("objects", "pictures")[start:]
    return _table((*by, *figures), {key: total[start:] for key, total in totals.items()})


def _refuse_groupings(by: Sequence[str]) -> None:
    if not by or len({*by}) < len(by) or not {*by} <= {*GROUPINGS}:
        raise HandfulError(f"Count by one or more of {', '.join(GROUPINGS)}, each once.")


def _when(moment: datetime | None) -> dict[str, Cell]:
    day, hour = (moment.date().isoformat(), moment.hour) if moment else (None, None)
    return {"day": day, "hour": hour}


def _table(header: tuple[str, ...], totals: Mapping[Key, Sequence[int]]) -> Table:
    def order(cell: Cell) -> tuple[bool, str]:
        text = f"{cell:02}" if isinstance(cell, int) else name_key(cell or "")
        return cell in (None, UNKNOWN, EMPTY), text

    keys = sorted(totals, key=lambda key: [*map(order, key)])
    return Table(header, [(*key, *totals[key]) for key in keys])
