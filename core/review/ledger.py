"""A review's images in memory: everything but the embeddings, which stay in the file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np

from handful.core.actions.answering import Ranking
from handful.core.actions.objects.detector import Detector
from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.detections import Detections
from handful.core.common.names import means_empty
from handful.core.common.verdicts import CHECK, VERDICTS
from handful.core.images.neighbours import LONGEST_PAUSE
from handful.core.images.scenes import BURST_SECONDS
from handful.core.images.sources import Source
from handful.core.learning.head import Head
from handful.core.review.events import GAP, USUAL_GAP, Events
from handful.core.review.matching import Files, camera_of, sighting_of
from handful.core.review.objects import NOTHING, Objects, Shown, as_given
from handful.core.review.pooling import pooled
from handful.core.review.results import Results, Status
from handful.core.storage.review_decisions import Drawn
from handful.core.storage.review_table import Entry, Listing, Outcome, Placing
from handful.core.storage.state import ClassRow, ImageRow

IGNORED, UNDECIDED = -1, -2
NO_STAMP = -1
LONGEST_BURST = 30  # a longer run is a camera that never stops, as over a conveyor
MOST_IN_A_SECOND = 10  # frames


@dataclass(frozen=True, eq=False)
class Judge:
    """The project at one revision, as far as answers depend on it."""

    revision: int
    backbone: str
    worded: bool
    head: Head | None
    strictness: float
    classes: tuple[ClassRow, ...]
    # By digest:
    examples: Mapping[bytes | None, ImageRow]
    taught: Mapping[bytes | None, int]  # its class's place
    recorded: Mapping[bytes | None, int]  # a class's place, or IGNORED
    finds_objects: bool
    detector: Detector | None

    @property
    def stamp(self) -> int:
        return self.detector.stamp if self.detector else NO_STAMP

    @property
    def by_bursts(self) -> bool:
        """Where objects are counted or parts inspected, each picture is judged by itself."""
        return not (self.finds_objects or self.inspects)

    @property
    def inspects(self) -> bool:
        return bool(self.head and self.head.scorer.limits)


class Ledger:
    """The table at one version, what the disk was last seen to hold, and the answers so far."""

    def __init__(
        self, listing: Listing, pasted: Mapping[int, bytes], judge: Judge, before: "Ledger | None"
    ) -> None:
        self.judge = judge
        self._draw: Mapping[bytes, Drawn] = {}
        self._results: Results | None = None  # until anything changes
        self.entries: list[Entry] = []
        self.paths: tuple[str, ...] = ()
        self.files = Files()
        self.rows: dict[str, int] = {}
        self.placings: dict[str | None, Placing] = {}  # by camera, the latest that was given
        self.ids = self.follows = self.state = self._batch = np.zeros(0, np.int64)
        self._on_disk: dict[int, str] = {}  # by row, the stamps that differ from the table's
        self._ranking = Ranking.blank(0)
        self._judged = self._outdated = self._partial = np.zeros(0, bool)
        self._shown: list[Shown] = []
        self._stamps = np.zeros(0, np.int64)  # of the detectors that found those
        self.extend(listing, pasted)
        if before is not None:
            self._inherit(before)

    def extend(self, listing: Listing, pasted: Mapping[int, bytes]) -> None:
        """Take in a listing of images that came after all of these."""
        self.version, new, self.batches, _, self._notes = listing
        self.pasted, start, self._results = pasted, len(self.entries), None
        self.entries += new
        self.paths += tuple(entry.path for entry in new)
        self.files = self.files.extended(new)
        self.rows.update((entry.path, row) for row, entry in enumerate(new, start))
        self.placings |= {camera_of(e): Placing(e.site, e.shift) for e in new if e.site or e.shift}
        self.ids = _longer(self.ids, (entry.id for entry in new))
        self._batch = _longer(self._batch, (entry.batch for entry in new))
        self.follows = _longer(self.follows, (-1 if e.follows is None else e.follows for e in new))
        self.state = _longer(self.state, starmap(self._state_of, enumerate(new, start)))
        self._judged = np.pad(self._judged, (0, len(new)))
        self._outdated = np.pad(self._outdated, (0, len(new)))
        self._partial = np.pad(self._partial, (0, len(new)))
        self._shown += [NOTHING] * len(new)
        self._stamps = np.pad(self._stamps, (0, len(new)), constant_values=NO_STAMP)
        earlier, self._ranking = self._ranking, Ranking.blank(len(self.entries))
        self._ranking.put(np.arange(start), earlier)

    def take_judge(self, judge: Judge) -> None:
        """Earlier answers stand in, under the new names, until they are worked out again."""
        before, self.judge, self._results = self.judge, judge, None
        places = {row.id: place for place, row in enumerate(judge.classes)}
        # Stored objects are as they were under a new head, until the picture is read again.
        alike = judge.detector and before.detector and places == before.detector.state.places
        if judge.strictness != before.strictness or not (alike or judge.head is before.head):
            self._judged[:] = False
        elif judge.stamp != before.stamp:
            self._judged &= self._places({**before.taught, **judge.taught}) < 0
        moved = np.array([*(places.get(row.id, -1) for row in before.classes), -1], np.int64)
        self._ranking.nearest[:] = moved[self._ranking.nearest]
        if (judge.backbone, judge.by_bursts) != (before.backbone, before.by_bursts):
            self._read_states()

    def take_draw(self, draw: Mapping[bytes, Drawn]) -> None:
        self._draw, self._results = draw, None

    def stamp(self, row: int) -> str:
        return self._on_disk.get(row, self.entries[row].stamp)

    def source(self, row: int) -> Source:
        """To be read. A sighting holds only for the file as it was."""
        source, entry = self.results().source(row), self.entries[row]
        holds = self.judge.by_bursts and self.stamp(row) == entry.stamp
        return source if holds else replace(source, sighting=None)

    def see(self, row: int, stamp: str) -> bool:
        """Note what the disk holds now. Returns whether that is news."""
        if stamp == self.stamp(row):
            return False
        self._on_disk[row], self._results = stamp, None
        self.state[row] = self._state_of(row, self.entries[row])
        return True

    def enter(self, outcomes: Sequence[Outcome], backbone: str) -> None:
        self._results = None
        for outcome in outcomes:
            if (row := self.rows.get(outcome.path)) is not None:
                old = self.entries[row]
                self.entries[row] = entry = old._replace(
                    stamp=outcome.stamp,
                    digest=outcome.digest,
                    backbone=backbone,
                    error=outcome.error,
                    captured=outcome.captured,
                    sighting=outcome.sighting,
                )
                self.state[row], self._judged[row] = self._state_of(row, entry), False
                if old.digest != outcome.digest:
                    self.follows[row] = -1
        rows = (self.rows[one.path] for one in outcomes if one.path in self.rows)
        self.files = self.files.after_reading({row: self.entries[row] for row in rows})

    def link(self, follows: Mapping[int, int]) -> None:
        ids, self._results = np.fromiter(follows, np.int64), None
        listed = np.isin(ids, self.ids)
        before = np.fromiter(follows.values(), np.int64)
        self.follows[np.searchsorted(self.ids, ids[listed])] = before[listed]

    def rows_of(self, state: Status) -> Ints:
        return np.flatnonzero(self.state == state)

    def embedded(self) -> Ints:
        return self.rows_of(Status.UNKNOWN)

    def unjudged(self) -> Ints:
        rows = self.embedded()
        return rows[:0] if self.judge.head is None else rows[~self._judged[rows]]

    def answer(self, rows: Ints, embeddings: Floats) -> None:
        """Where an early exit no longer does, the earlier answer stands in."""
        head = self.judge.head
        assert head is not None
        verdicts = head.judge(embeddings, self.judge.strictness)
        fresh = np.flatnonzero(verdicts.answerable | (self._ranking.nearest[rows, 0] < 0))
        self._ranking.put(rows[fresh], Ranking.of(verdicts).take(fresh))
        self._judged[rows], self._partial[rows] = True, ~verdicts.answerable
        self._outdated[rows] = head.close.outdated(embeddings) if head.close else False
        self._results = None

    def answer_objects(self, rows: Ints, stored: Sequence[Detections | None]) -> None:
        """Those that an earlier detector found stand in."""
        judge, detector, ranking = self.judge, self.judge.detector, Ranking.blank(len(rows))
        assert detector is not None
        places = detector.state.places
        for at, (row, found) in enumerate(zip(rows.tolist(), stored, strict=True)):
            self._stamps[row] = stamp = found.stamp if found else NO_STAMP
            taught = detector.taught.get(self.entries[row].digest or b"")
            if taught and stamp != judge.stamp:
                found = as_given(taught, judge.classes, stamp)
            self._shown[row] = shown = (
                Shown.of(found, places, judge.strictness) if found else NOTHING
            )
            if found:
                ranking.nearest[at, 0] = places.get(shown.commonest, -1)
                ranking.chances[at, 0] = found.certainty(judge.strictness)
                ranking.known[at] = bool(shown.tally) or not shown.regions
        self._ranking.put(rows, ranking)
        self._judged[rows], self._results = True, None

    def results(self) -> Results:
        if self._results is None:
            self._results = self._tabulated()
        return self._results

    def _tabulated(self) -> Results:
        judge, read = self.judge, self.state == Status.UNKNOWN
        ranking = self._ranking.take(np.arange(len(self.ids)))
        unread = np.flatnonzero(~read | (judge.finds_objects and not judge.detector))
        ranking.put(unread, Ranking.blank(len(unread)))
        if judge.inspects:
            ranking.verdict[self.state == Status.UNREADABLE] = VERDICTS.index(CHECK)
        taught, recorded = self._places(judge.taught), self._places(judge.recorded)
        files, burst, state = self.files, self._bursts(), self.state
        clarity = files.sightings["strength"] / (1 + files.sightings["strength"])
        if judge.by_bursts:
            trapped = np.isin(burst, burst[files.trapped])
            voting = read & (recorded != IGNORED) & (trapped | (taught < 0))
            ranking, own = pooled(ranking, burst, voting, trapped)
            clarity = np.where(taught >= 0, 2, own) + clarity / 10
            boxed = ~np.isnan(files.sightings["box"][:, 0])
            ranking.boxes[boxed] = files.sightings["box"][boxed]
            # A frame that the animal has left belongs to its burst, and so does a decision.
            state = np.where(
                np.isin(burst, burst[read]) & (state == Status.EMPTY), Status.UNKNOWN, state
            )
            decided = np.full(len(burst), UNDECIDED)
            decided[burst[trapped & (taught >= 0)]] = taught[trapped & (taught >= 0)]
            taught = np.where((taught < 0) & (recorded != IGNORED), decided[burst], taught)
        best, confidence = ranking.nearest[:, 0], ranking.chances[:, 0]
        answered = ranking.known & ((best >= 0) | judge.finds_objects)
        status = np.select(
            [taught >= 0, recorded == IGNORED, recorded >= 0, answered],
            [Status.DECIDED, Status.IGNORED, Status.ACCEPTED, Status.PREDICTED],
            default=state,
        )
        label = np.select(
            [status == Status.DECIDED, status == Status.ACCEPTED, status == Status.PREDICTED],
            [best if judge.finds_objects else taught, recorded, best],
            default=-1,
        )
        certainty = np.select(
            [status == Status.PREDICTED, status == Status.UNKNOWN, status == Status.ACCEPTED],
            # Among few classes even an unknown look-alike has a confident nearest one.
            [confidence, np.minimum(confidence, 0.5), 2 + confidence],
            default=20 - status - (status == Status.EMPTY) * clarity,
        )
        answers = Status.UNKNOWN, Status.PREDICTED, Status.DECIDED, Status.ACCEPTED
        blanks = [at for at, row in enumerate(judge.classes) if means_empty(row.name)]
        objectless = judge.finds_objects & ranking.known & (best < 0)
        occupied = np.isin(status, answers) & ~np.isin(label, blanks) & ~objectless
        undecided = np.isin(status, (Status.UNKNOWN, Status.PREDICTED))
        certainty = np.where(undecided, ranking.by_verdict(certainty), certainty)
        stale, objects = self._partial | (self._outdated & undecided), None
        if judge.finds_objects:
            stale = self._judged & (self._stamps != judge.stamp) & (status != Status.IGNORED)
            shown = self._shown.copy()
            for row in unread.tolist():
                shown[row] = NOTHING
            objects = Objects(shown, judge.classes)
        outdated = read & stale & (judge.head is not None)
        return Results(
            revision=judge.revision,
            settled=not (len(self.unjudged()) or outdated.any()),
            worded=judge.worded,
            classes=judge.classes,
            batches=self.batches,
            entries=tuple(self.entries),
            ids=self.ids,
            paths=self.paths,
            files=files,
            batch=self._batch,
            burst=burst,
            clarity=clarity,
            embedded=read,
            events=Events(files, burst, occupied, self._notes.get(GAP, USUAL_GAP)),
            notes=self._notes,
            pasted=self.pasted,
            ranking=ranking,
            objects=objects,
            status=status,
            label=label,
            order=np.argsort(certainty, kind="stable"),
            examples=judge.examples,
            outdated=outdated,
            drawn=self._drawn(),
            lost=self._lost(),
            included=status != Status.MISSING,
        )

    def _places(self, decisions: Mapping[bytes | None, int]) -> Ints:
        """A decision is about a picture, so it doesn't pass to what a file holds next."""
        if not decisions:
            return np.full(len(self.ids), UNDECIDED)
        places = np.array([decisions.get(e.digest, UNDECIDED) for e in self.entries], np.int64)
        changed = [row for row, stamp in self._on_disk.items() if stamp != self.entries[row].stamp]
        places[changed] = UNDECIDED
        return places

    def _bursts(self) -> Ints:
        """Each is known by its first row."""
        rows = np.arange(len(self.ids))
        if not self.judge.by_bursts:  # each frame has its own
            return rows
        linked = (self.follows == np.roll(self.ids, 1)) & np.roll(self.follows >= 0, 1)
        read = np.isin(self.state, (Status.UNKNOWN, Status.EMPTY))
        joins = (linked | self.timely()) & read & np.roll(read, 1)
        firsts = np.maximum.accumulate(np.where(joins, 0, rows))
        # An animal may linger before a trap.
        pieces = np.where(self.files.trapped[firsts], rows - (rows - firsts) % LONGEST_BURST, rows)
        return np.where(np.bincount(firsts)[firsts] > LONGEST_BURST, pieces, firsts)

    def timely(self) -> Bools:
        """Which follow the frame before so soon that they need not be compared with it."""
        files = self.files
        pause = np.abs(files.seconds - np.roll(files.seconds, 1))
        # A camera whose clock was never set, or a program, gives all its files one time.
        moments = np.cumsum(pause > 0)
        ticking = np.bincount(moments)[moments] <= MOST_IN_A_SECOND
        trapped = files.trapped & np.roll(files.trapped, 1) & ticking & (pause <= LONGEST_PAUSE)
        together = (
            files.timed & np.roll(files.timed, 1) & (files.folder == np.roll(files.folder, 1))
        )
        together &= np.array([it is not None for it in files.folders], bool)[files.folder]
        return together & (trapped | ((pause > 0) & (pause <= BURST_SECONDS)))

    def _lost(self) -> Ints:
        if not len(gone := self.rows_of(Status.MISSING)):
            return gone
        there = np.flatnonzero(self.state != Status.MISSING).tolist()
        present = {self.entries[row].digest for row in there} - {None}
        return gone[[self.entries[row].digest not in present for row in gone.tolist()]]

    def _drawn(self) -> dict[int, Drawn]:
        if not self._draw or self.judge.finds_objects:
            return {}
        rows = {
            entry.digest: row
            for row, entry in enumerate(self.entries)
            if entry.digest in self._draw and self.state[row] != Status.MISSING
        }
        return {rows[digest]: drawn for digest, drawn in self._draw.items() if digest in rows}

    def _inherit(self, before: "Ledger") -> None:
        """Keep what still holds, so that a change to the table doesn't cost judging them all."""
        _, mine, theirs = np.intersect1d(self.ids, before.ids, True, return_indices=True)
        same = np.zeros(len(mine), bool)
        for place, (row, old_row) in enumerate(zip(mine.tolist(), theirs.tolist(), strict=True)):
            entry, old = self.entries[row], before.entries[old_row]
            same[place] = entry.digest == old.digest and entry.backbone == old.backbone
            if same[place]:
                self._shown[row] = before._shown[old_row]
            if old_row in before._on_disk and entry[:3] == old[:3]:
                self.see(row, before._on_disk[old_row])
        self._ranking.put(mine[same], before._ranking.take(theirs[same]))
        self._judged[mine[same]] = before._judged[theirs[same]]
        self._outdated[mine[same]] = before._outdated[theirs[same]]
        self._stamps[mine[same]] = before._stamps[theirs[same]]
        self._partial[mine[same]] = before._partial[theirs[same]]

    def _read_states(self) -> None:
        """UNKNOWN stands for every image that has an embedding."""
        self.state = np.array([self._state_of(*pair) for pair in enumerate(self.entries)], np.int64)

    def _state_of(self, row: int, entry: Entry) -> Status:
        if (stamp := self._on_disk.get(row, entry.stamp)) != entry.stamp:
            return Status.WAITING if stamp else Status.MISSING
        if entry.error is not None:
            return Status.UNREADABLE
        if entry.backbone != self.judge.backbone:
            return Status.WAITING
        if (seen := sighting_of(entry)) and seen.empty:
            return Status.EMPTY if self.judge.by_bursts else Status.WAITING
        return Status.UNKNOWN


def _longer(column: Ints, more: Iterable[int]) -> Ints:
    return np.concatenate([column, np.fromiter(more, np.int64)])
