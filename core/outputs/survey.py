"""A survey: the review's sites, events and totals, and the files that ecologists exchange."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.actions.creating import refuse_existing
from handful.core.common.names import ByName, name_key, tidy
from handful.core.common.paths import reachable
from handful.core.errors import HandfulError
from handful.core.images.labels.sites import read_places
from handful.core.images.sources import Source
from handful.core.jobs import UNWATCHED, Job
from handful.core.outputs import camtrap, megadetector
from handful.core.outputs.outputs import EVERYTHING, Chosen, Host, PathLike
from handful.core.outputs.replacing import holds_something, not_ours
from handful.core.outputs.tables import FORMATS
from handful.core.review import tallies
from handful.core.review.events import GAP
from handful.core.review.filters import GROUPINGS, LONGEST_GAP, MOST_ANIMALS, Filter
from handful.core.review.results import Results
from handful.core.review.tallies import COUNT, OTHERS, Observation, Site, Table
from handful.core.storage import review_decisions
from handful.core.storage.review_table import Placing

EVENT_COLUMNS = ("event", "site", "start", "end", "class", "animals", "counted_by", "pictures")
_OWN_COLUMNS = {*GROUPINGS, *EVENT_COLUMNS, "events", "objects", "path"}


class Survey:
    """Reach it as `project.survey`. `chosen` is a filter on the review, or results in hand.

    `minutes` is the gap that parts events. None is the project's own.
    """

    def __init__(self, host: Host) -> None:
        self._host = host

    def observations(
        self, chosen: Chosen = EVERYTHING, minutes: float | None = None, job: Job = UNWATCHED
    ) -> list[Observation]:
        """Each species of each event, with its number of animals."""
        name = None
        if isinstance(chosen, Filter):  # a species that the user added has no frame of its own
            name, chosen = chosen.name, replace(chosen, name=None)
        results = self._results(chosen, job)
        if minutes is not None:
            results = replace(results, events=replace(results.events, minutes=_gap(minutes)))
        seen = tallies.observations(results, self._host.store.latest(review_decisions.read_heirs))
        return [one for one in seen if not name or name_key(one.label or "") == name_key(name)]

    def by_events(
        self,
        by: Sequence[str] = ("class",),
        chosen: Chosen = EVERYTHING,
        minutes: float | None = None,
        job: Job = UNWATCHED,
    ) -> Table:
        return tallies.by_events(self.observations(chosen, minutes, job), by)

    def by_pictures(
        self, by: Sequence[str] = ("class",), chosen: Chosen = EVERYTHING, job: Job = UNWATCHED
    ) -> Table:
        return tallies.by_pictures(self._results(chosen, job), by)

    def events(
        self, chosen: Chosen = EVERYTHING, minutes: float | None = None, job: Job = UNWATCHED
    ) -> Table:
        """A row for each observation, with the path of its clearest frame."""
        paths = self._results(chosen, job).paths
        rows = [
            (
                one.event,
                one.site,
                *(it and it.isoformat() for it in (one.start, one.end)),
                one.label or tallies.UNKNOWN,
                one.animals,
                "user" if one.counted_by_user else "model",
                len(one.rows),
                paths[one.cover],
            )
            for one in self.observations(chosen, minutes, job)
        ]
        return Table((*EVENT_COLUMNS, "path"), rows)

    def sites(self, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED) -> list[Site]:
        return tallies.sites(self._results(chosen, job))

    def site_table(self, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED) -> Table:
        """With blank coordinates, to be filled in for `save_camtrap`."""
        rows = [
            (name, None, None, pictures, *(it and it.isoformat() for it in times))
            for name, pictures, *times in self.sites(chosen, job)
        ]
        return Table(("site", "latitude", "longitude", "pictures", "first", "last"), rows)

    # What the user says

    def set_gap(self, minutes: float) -> None:
        self._host.review.note({GAP: _gap(minutes)})

    def count(self, event: int, animals: Mapping[str, int] | None, job: Job = UNWATCHED) -> None:
        """Say how many of some species an event holds. None gives the counting back to Handful."""
        results = self._results(EVERYTHING, job)
        firsts = results.events.firsts
        if not len(rows := np.flatnonzero((firsts >= 0) & (results.ids[firsts] == event))):
            raise HandfulError(f"There is no event {event}. `handful events` lists them.")
        notes: dict[str, Any] = {tallies.note_key(results, row): None for row in rows.tolist()}
        if animals is not None:
            seen = self.observations(results.among(rows))
            earlier = {one.label: one.animals for one in seen if one.counted_by_user}
            gone = {results.names[at] for row in rows.tolist() for at in results.classes_in(row)}
            gone -= {one.label for one in seen}
            counts = dict.fromkeys(gone, 0) | earlier | self._checked(results, animals)
            for name, number in counts.items():
                own = rows[results.label[rows] == (results.names.index(name) if name else -1)]
                some = own if len(own) else rows
                # On all frames of the clearest burst, so that it outlasts any one of them.
                clearest = results.burst[some[results.clarity[some].argmax()]]
                for row in some[results.burst[some] == clearest].tolist():
                    key = tallies.note_key(results, row)
                    note = notes[key] = notes[key] or {}
                    if len(own):
                        note[COUNT] = number
                    elif name:
                        pair = results.classes[results.names.index(name)].id, number
                        note.setdefault(OTHERS, []).append(pair)
        self._host.store.latest(review_decisions.note_witnesses)
        self._host.review.note(notes)

    def place(
        self,
        chosen: Chosen,
        *,
        site: str | None = None,
        starts: datetime | None = None,
        job: Job = UNWATCHED,
    ) -> int:
        """Give pictures a site, or the true time of the first, by which all their clocks move.

        An empty name is the folder's again. Returns how many pictures that was.
        """
        results = self._results(chosen, job)
        if not len(rows := results.rows()):
            raise HandfulError("No picture of the review fits. Check the site or the folder.")
        shift = 0.0
        if starts is not None:
            firsts = [one.first for one in tallies.sites(results) if one.first]
            if not firsts:
                raise HandfulError("These pictures have no capture time, so no clock to set.")
            if not 1900 <= starts.year <= 2200:
                raise HandfulError("Give a time between the years 1900 and 2200.")
            shift = (starts.replace(tzinfo=None) - min(firsts)).total_seconds()
        known = {name_key(name): name for name in results.files.sites}
        name = site if site is None else known.get(name_key(tidy(site)), tidy(site))
        if site and [name] == [one.name for one in tallies.sites(results)]:
            name = tidy(site)  # only its spelling changes
        entries = (results.entries[row] for row in rows.tolist())
        self._host.review.place(
            {
                one.id: Placing(
                    one.site if name is None else name or None, (one.shift or 0) + shift
                )
                for one in entries
            }
        )
        return len(rows)

    def take_boxes(self, path: PathLike, job: Job = UNWATCHED) -> int:
        """Go by MegaDetector's boxes for the listed pictures that it saw. Returns how many."""
        results = self._host.review.results(job)
        sightings = megadetector.sightings_in(_file(path), results)
        self._host.review.sight(sightings)
        return len(sightings)

    # Files. Others may have been corrected in another program, so only a table is ever replaced.

    def save_table(self, path: PathLike, table: Table) -> None:
        target = Path(path).expanduser()
        if holds_something(target) and not {*FORMATS["csv"].columns_in(target)} <= _OWN_COLUMNS:
            raise not_ours(target)
        FORMATS["csv"].save(target, *table)

    def save_megadetector(
        self, path: PathLike, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED
    ) -> None:
        megadetector.save(self.megadetector_target(path), self._results(chosen, job), job)

    def megadetector_target(self, path: PathLike) -> Path:
        """Raises if a file is in the way."""
        refuse_existing(target := Path(path).expanduser().absolute())
        return target

    def save_camtrap(
        self, folder: PathLike, sites: PathLike, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED
    ) -> int:
        """`sites` is a table of their coordinates. Returns how many pictures had to be left out."""
        target, results = self.camtrap_target(folder), self._results(chosen, job)
        places, seen = read_places(_file(sites)), self.observations(results, None, job)
        title, whole = self._host.snapshot().path.stem, self.sites(job=job)
        return camtrap.save(reachable(target), title, results, seen, whole, places, job)

    def camtrap_target(self, folder: PathLike) -> Path:
        """Raises if a package can't be written there."""
        if (target := Path(folder).expanduser().absolute()).is_file():
            raise HandfulError(f"{target} is a file. A package needs a folder.")
        for name in camtrap.FILES:
            refuse_existing(target / name)
        return target

    def _checked(self, results: Results, animals: Mapping[str, int]) -> dict[str | None, int]:
        known = ByName[str | None]((name, name) for name in results.names)
        for name, number in animals.items():
            if name not in known and name != tallies.UNKNOWN:
                raise HandfulError(f"There is no class called '{name}'. Check its spelling.")
            if number not in range(MOST_ANIMALS + 1):
                raise HandfulError(f"Give a whole count from 0 to {MOST_ANIMALS:,}.")
        return {known.get(name): int(number) for name, number in animals.items()}

    def _results(self, chosen: Chosen, job: Job) -> Results:
        if isinstance(chosen, Results):
            return chosen
        return self._host.review.results(job).where(chosen)


def _gap(minutes: float) -> float:
    if not 0 <= minutes <= LONGEST_GAP:
        raise HandfulError(f"Give a gap from 0 to {LONGEST_GAP:,} minutes.")
    return float(minutes)


def _file(path: PathLike) -> Source:
    return Source(os.fspath(Path(path).expanduser().absolute()))
