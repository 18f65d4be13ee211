"""Where every image of a review stands: an immutable table, compact at 100,000 rows."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath, PurePosixPath
from typing import Any

import numpy as np

from handful.core.actions.answering import Ranking
from handful.core.common.answers import COLUMNS, Prediction
from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.names import name_key
from handful.core.common.verdicts import VERDICTS
from handful.core.errors import HandfulError
from handful.core.images.sources import Source, source_at
from handful.core.review.events import Events
from handful.core.review.filters import LATEST
from handful.core.review.filters import Filter as Filter
from handful.core.review.filters import Status as Status
from handful.core.review.matching import Files, captured, folder_of, sighting_of
from handful.core.review.objects import Objects
from handful.core.storage.review_decisions import Drawn
from handful.core.storage.review_table import Batch, Entry
from handful.core.storage.state import ClassRow, ImageRow

_OWN = ("decided_by", "folder", "captured", "batch", "copy")
RESULT_COLUMNS = (
    *COLUMNS[:4],
    "status",
    *COLUMNS[4:-1],
    *_OWN,
    "verdict",
    "site",
    "burst",
    "event",
)

_DECIDED_BY = {
    Status.PREDICTED: "model",
    Status.ACCEPTED: "bulk",
    Status.DECIDED: "user",
    Status.IGNORED: "user",
}


@dataclass(frozen=True)
class Result(Prediction):
    """An answer, with what the review knows besides. `label` is the user's, if they gave one."""

    status: str = "waiting"
    decided_by: str | None = None
    folder: str | None = None
    captured: str | None = None  # ISO date and time, by the camera's clock as it was set right
    batch: int = 0
    copy: str | None = None  # where it was last copied to
    site: str | None = None
    # Each is numbered after its first frame. An empty frame is in no event.
    burst: int | None = None
    event: int | None = None

    def row(self, columns: tuple[str, ...] = RESULT_COLUMNS) -> dict[str, Any]:
        return super().row(columns)


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Arrays have a row for each image that the review holds. Classes are indexes into `names`."""

    revision: int  # of the project
    settled: bool  # False while some answers are still those of an earlier revision
    worded: bool  # whether the images can be searched by words
    classes: tuple[ClassRow, ...]
    batches: tuple[Batch, ...]
    entries: tuple[Entry, ...]
    ids: Ints
    paths: tuple[str, ...]
    files: Files
    batch: Ints
    burst: Ints  # the frames of one share a number
    clarity: Floats  # greatest for the frame that best shows its burst's answer
    embedded: Bools  # a trap's frame of nothing is not
    events: Events
    notes: Mapping[str, Any]  # the survey's
    pasted: Mapping[int, bytes]  # by id
    ranking: Ranking
    objects: Objects | None  # in a project that finds them; `label` is then the commonest class
    status: Ints
    label: Ints  # -1 for none
    order: Ints  # of all rows, the least certain first
    examples: Mapping[bytes | None, ImageRow]  # what was taught, by digest
    outdated: Bools  # its answer only stands in, until it has been looked at again
    drawn: Mapping[int, Drawn]  # by row, for the spot check
    lost: Ints
    included: Bools  # `only` and `where` narrow this

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(row.name for row in self.classes)

    @cached_property
    def codes(self) -> tuple[str, ...]:
        return tuple(row.code for row in self.classes)

    @cached_property
    def digests(self) -> tuple[bytes | None, ...]:
        return tuple(entry.digest for entry in self.entries)

    @cached_property
    def errors(self) -> tuple[str | None, ...]:
        pairs = zip(self.entries, self.status.tolist(), strict=True)
        return tuple(None if status == Status.WAITING else entry.error for entry, status in pairs)

    @property
    def finds_objects(self) -> bool:
        return self.objects is not None

    @property
    def counted(self) -> tuple[str, ...]:
        """The classes whose objects are counted: all, or none."""
        return self.names if self.finds_objects else ()

    @property
    def best(self) -> Ints:
        return self.ranking.nearest[:, 0]

    @property
    def confidence(self) -> Floats:
        return self.ranking.chances[:, 0]

    @property
    def familiarity(self) -> Floats:
        return self.ranking.familiarity

    def __len__(self) -> int:
        return int(self.included.sum())

    def __iter__(self) -> Iterator[Result]:
        return map(self.at, self.rows().tolist())

    def at(self, row: int) -> Result:
        entry, label, status = self.entries[row], self.label[row], Status(self.status[row])
        answer = self.ranking.answer(row, self.classes)
        if self.objects and self._answered[row]:
            best, found = answer.get("best"), self.objects.regions(row)
            answer = {"best": best, "confidence": float(self.confidence[row]), "found": found}
        answer["label"] = self.names[label] if label >= 0 else None
        answer["code"] = (self.codes[label] or None) if label >= 0 else None
        return Result(
            entry.path,
            error=entry.error if status == Status.UNREADABLE else None,
            status=status.name.lower(),
            decided_by=_DECIDED_BY.get(status),
            folder=folder_of(entry),
            captured=taken.isoformat() if (taken := captured(entry)) else None,
            site=self.files.sites[self.files.site[row]] or None,
            burst=int(self.ids[self.burst[row]]),
            event=int(self.ids[first]) if (first := self.events.firsts[row]) >= 0 else None,
            sighted=bool(self.files.sightings["animals"][row] > 0),
            batch=entry.batch,
            copy=entry.copy,
            **answer,
        )

    def classes_in(self, row: int) -> list[int]:
        """Its label, or the class of each kind of object that it holds."""
        places = self.objects.classes_in(row) if self.objects else [int(self.label[row])]
        return [place for place in places if place >= 0]

    def source(self, row: int) -> Source:
        entry = self.entries[row]
        content = self.pasted.get(entry.id)
        source = source_at(entry.path) if content is None else Source(entry.path, content)
        return replace(source, sighting=sighting_of(entry)) if entry.sighting else source

    def subfolder(self, row: int) -> PurePosixPath:
        """Where it lies within the folder that it was added with."""
        entry = self.entries[row]
        below = "" if entry.root is None else entry.path[len(entry.root) :].lstrip("/" + os.sep)
        return PurePosixPath(*PurePath(below).parts[:-1])

    # Choosing rows

    def only(self, paths: Collection[str]) -> "Results":
        wanted = set(paths)
        chosen = np.fromiter(map(wanted.__contains__, self.paths), bool, len(self.paths))
        return replace(self, included=self.included & chosen)

    def among(self, rows: Ints) -> "Results":
        chosen = np.zeros(len(self.paths), bool)
        chosen[rows] = True
        return replace(self, included=chosen)

    def with_bursts(self) -> "Results":
        """Widened to the other frames."""
        frames = np.isin(self.burst, self.burst[self.included])
        return replace(self, included=frames & (self.status != Status.MISSING))

    def clearest(self, rows: Ints, groups: Ints) -> Ints:
        """Of these rows, one from each of their groups, in the order of the groups' numbers."""
        order = np.lexsort((-self.clarity[rows], groups))
        return rows[order[np.unique(groups[order], return_index=True)[1]]]

    def where(self, wanted: Filter) -> "Results":
        if not wanted.statuses:
            chosen = self.included & (self.status != Status.IGNORED)
        else:
            chosen = self.included & self._having(wanted.statuses)
            if Status.MISSING in wanted.statuses:
                chosen[self.missing()] = True
        if wanted.name is not None:
            places = {name_key(name): place for place, name in enumerate(self.names)}
            chosen &= self._bearing(places.get(name_key(wanted.name), -2))
        if wanted.batch is not None:
            latest = self.batch.max(initial=0)
            chosen &= self.batch == (latest if wanted.batch == LATEST else wanted.batch)
        if (wanted.least, wanted.most) != (0, 1):
            chosen &= self._sure(wanted.least) & (self._shown_confidence() <= wanted.most)
        return replace(self, included=chosen & self.files.fitting(wanted))

    def rows(self, *statuses: Status, name: str | None = None) -> Ints:
        """In order of arrival: those with one of these statuses and this label, if given."""
        chosen = self.included & (self._having(statuses) if statuses else True)
        if name is not None:
            chosen &= self._bearing(self.names.index(name) if name in self.names else -2)
        return np.flatnonzero(chosen)

    def least_certain_first(self, rows: Ints) -> Ints:
        """The order in which corrections teach the most. Settled and unread images come last."""
        return self.order[self.among(rows).included[self.order]]

    def confirmable(self, rows: Ints) -> Ints:
        """An unknown picture is not: its nearest class may be nothing like it.

        One that was boxed only in part is, since the model has found the rest.
        """
        chosen = np.isin(self.status[rows], (Status.PREDICTED, Status.ACCEPTED))
        if self.finds_objects:
            for at in np.flatnonzero((self.status[rows] == Status.DECIDED) & self._answered[rows]):
                chosen[at] = not self.examples[self.entries[rows[at]].digest].complete
        return rows[chosen]

    def confident(self, least: float) -> Ints:
        """The undecided answers of at least this confidence."""
        if not 0 <= least <= 1:
            raise HandfulError("The confidence must lie from 0 to 1.")
        open_to_it = self.included & (self.status == Status.PREDICTED) & ~self.outdated
        return np.flatnonzero(open_to_it & self._sure(least))

    @cached_property
    def empty(self) -> Bools:
        """Answered with no object, or set aside."""
        objectless = self.ranking.known & (self.best < 0) & self.finds_objects
        return objectless | (self.status == Status.EMPTY)

    def missing(self) -> Ints:
        """Those whose file has gone, unless the same picture is listed elsewhere."""
        return self.lost

    # Counting

    def count(self, status: Status) -> int:
        return int(np.count_nonzero(self.included & (self.status == status)))

    def verdict_counts(self) -> dict[str, int]:
        """Of the parts that the user has had no say on. Empty outside an inspection."""
        open_ = self.included & np.isin(self.status, (Status.PREDICTED, Status.UNKNOWN))
        verdicts = self.ranking.verdict[open_]
        counts = np.bincount(verdicts[verdicts >= 0]).tolist()
        return dict(zip(VERDICTS, counts, strict=False))

    def class_counts(self) -> dict[str, int]:
        """How many images bear each label, for the labels in use; or how many objects do."""
        if self.objects:
            counts = self.objects.totals(self.included & (self.status != Status.IGNORED))
        else:
            counts = np.bincount(self.label[self.included & (self.label >= 0)])
        return {name: int(count) for name, count in zip(self.names, counts, strict=False) if count}

    def common_folder(self, rows: Ints) -> str:
        """Where most of these lie, as it was added; or their own folder, if they share one."""
        if len(folders := self.files.folder_counts(rows)) != 1:
            folders = Counter(self.entries[row].root or "" for row in rows.tolist())
        return folders.most_common(1)[0][0]

    def _shown_confidence(self) -> Any:
        """Rounded as tables give it, so that a threshold copied from one takes that row."""
        return self.confidence.astype(np.float64).round(4)

    def _having(self, statuses: Collection[Status]) -> Bools:
        return np.array([status in statuses for status in Status])[self.status]

    def _bearing(self, place: int) -> Bools:
        return self.objects.holding(place) if self.objects else self.label == place

    @cached_property
    def _answered(self) -> Bools:
        """A picture of no object has no nearest class."""
        if not self.finds_objects:
            return self.best >= 0
        return self.ranking.known | (self.confidence > 0)

    def _sure(self, least: float) -> Bools:
        return self._answered & (self._shown_confidence() >= least)
