"""Keeping a review's answers true: to the project, to the table and to the files on disk."""

import time
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing

import numpy as np

from handful.core.actions.answering import shortcut_of
from handful.core.actions.contents import Contents
from handful.core.backbones.embedding import STAGE
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.print_cache import PrintCache
from handful.core.common.arrays import Floats, Ints
from handful.core.images.neighbours import Neighbours
from handful.core.images.sources import Source, source_at
from handful.core.jobs import Job
from handful.core.review.agenda import Agenda, Wanted
from handful.core.review.bursts import Linker
from handful.core.review.host import Host
from handful.core.review.ledger import IGNORED, Judge, Ledger
from handful.core.review.matching import camera_of
from handful.core.review.reading import read_round
from handful.core.review.results import Results, Status
from handful.core.storage.review_decisions import read_decisions, read_draw
from handful.core.storage.review_table import CHANGED, Arrival, Listing, Outcome, ReviewTable
from handful.core.storage.state import ImageRow

CHUNK = 256  # images between two turns for other work
FIRST_SAVE_SECONDS, SAVE_SECONDS = 0.1, 0.7  # answers show as they are saved
LINK_SECONDS = 3.0

# Results as they change, and None at other moments when the project is free to use.
Updates = Generator[Results | None, None, None]


class Runner:
    def __init__(self, host: Host, table: ReviewTable) -> None:
        self._host, self._table = host, table
        self._ledger: Ledger | None = None

    def ledger(self) -> Ledger:
        """Of the table and the project as they are now. Its answers may have yet to catch up."""
        store, ledger = self._host.store, self._ledger
        store.refresh()
        revised = ledger is None or ledger.judge.revision != store.stamp
        judge = store.latest(self._judge) if ledger is None or revised else ledger.judge
        if ledger is not None and revised:
            ledger.take_judge(judge)
        if ledger is None or ledger.version != self._table.version():
            listing = self._table.listing()
            ledger, revised = Ledger(listing, self._pasted(listing), judge, ledger), True
        if revised:
            ledger.take_draw(read_draw(store))
        self._ledger = ledger
        return ledger

    def add(self, arrivals: Sequence[Arrival], name: str, batch: int | None) -> int | None:
        """As `ReviewTable.add`. Returns the batch."""
        ledger = self.ledger()
        known = [
            (ledger.entries[ledger.rows[a.path]], a) for a in arrivals if a.path in ledger.rows
        ]
        # Then the table only grows, and one more picture needn't cost reading a long list again.
        appends = all(entry.stamp == new.stamp and entry.error is None for entry, new in known)
        changed = {one.number for one in ledger.batches if one.name == CHANGED}
        appends &= changed.isdisjoint(entry.batch for entry, _ in known)
        unreadable = (ledger.entries[row] for row in ledger.rows_of(Status.UNREADABLE).tolist())
        appends &= all(entry.stamp or entry.batch == batch for entry in unreadable)
        if ledger.placings:  # more from a camera that the user has named, or set right
            arrivals = [
                one._replace(placing=ledger.placings.get(camera_of(one), one.placing))
                for one in arrivals
            ]
        before, after, batch = self._table.add(arrivals, name, batch)
        if appends and ledger.version == before:
            listing = self._table.listing(after=int(ledger.ids.max(initial=0)))
            if listing.version == after:
                ledger.extend(listing, self._pasted(listing))
        ledger = self.ledger()
        for one in arrivals:
            if (row := ledger.rows.get(one.path)) is not None:
                ledger.see(row, one.stamp)
        return batch

    def remove(self, paths: Iterable[str]) -> None:
        ledger = self.ledger()
        self._table.remove(ledger.entries[ledger.rows[p]].id for p in paths if p in ledger.rows)

    def embeddings(self, ids: Ints) -> Floats:
        return self._table.embeddings(ids, self._host.store.spec.width)

    def catch_up(self, job: Job, first: Sequence[str] = ()) -> Updates:
        """Judge the stored embeddings that need it. In a long list, `first` show ahead."""
        ledger = self.ledger()
        total = len(rows := ledger.unjudged())
        if total > CHUNK and first:
            ahead = np.intersect1d(rows, [ledger.rows.get(path, -1) for path in first[:CHUNK]])
            if len(ahead):
                self._answer(ledger, ahead)
            yield ledger.results()
        while len(rows := (ledger := self.ledger()).unjudged()):
            job.step("Updating the answers", max(total - len(rows), 0), total)
            self._answer(ledger, rows[:CHUNK])
            yield None

    def _answer(self, ledger: Ledger, rows: Ints) -> None:
        if ledger.judge.finds_objects:
            ledger.answer_objects(rows, self._table.detections(ledger.ids[rows]))
        else:
            ledger.answer(rows, self.embeddings(ledger.ids[rows]))

    def look_at_files(self, job: Job) -> Updates:
        """Notice which files have gone, changed or come back."""
        files = [entry.path for entry in self.ledger().entries if entry.root is not None]
        news = False
        for start in range(0, len(files), CHUNK):
            job.step("Looking for changed files", start, len(files))
            ledger = self.ledger()
            # As a list, so that a zip stays open from one member to the next.
            sources = [source_at(path) for path in files[start : start + CHUNK]]
            for source in sources:
                if (row := ledger.rows.get(source.path)) is not None:
                    news |= ledger.see(row, source.stamp())
            yield None
        if news:
            yield from self.catch_up(job)
            yield self.ledger().results()

    def waiting(self, results: Results) -> Ints:
        """The rows that have yet to be read. After a change of backbone, decided ones do too."""
        return np.flatnonzero(results.included & (self.ledger().state == Status.WAITING))

    def read(
        self, choose: Callable[[Results], Ints], among: set[str] | None, wanted: Wanted, job: Job
    ) -> Updates:
        """Embed the rows that `choose` picks, also of those that join the list meanwhile."""
        planned, before = None, 0

        def due() -> list[str]:
            nonlocal planned, before
            if (ledger := self.ledger()).ids is planned:
                return []
            results = ledger.results() if among is None else ledger.results().only(among)
            rows = choose(results)
            if planned is None:  # so that a resumed run's progress goes on from where it stood
                before = len(results) - max(results.count(Status.WAITING), len(rows))
            planned = ledger.ids
            return [results.paths[row] for row in rows.tolist()]

        if not len(agenda := Agenda(due, wanted)):
            return
        backbone = self._host.load_backbone(job)
        fingerprint, unsaved = backbone.spec.fingerprint, list[Outcome]()
        while len(agenda):
            pause, save_at = FIRST_SAVE_SECONDS, 0.0
            sources, stamps = self._opened(agenda)
            # Only a first reading may exit early: a second is for the sake of the other network.
            shortcut = shortcut_of(self.ledger().judge.head if choose == self.waiting else None)
            sights = choose == self.waiting and self.ledger().judge.by_bursts
            files = (entry.path for entry in tuple(self.ledger().entries) if entry.root is not None)
            steps = read_round(
                backbone,
                sources,
                stamps,
                agenda,
                shortcut,
                Neighbours(files) if sights else None,
                job,
            )
            with closing(steps):
                for outcomes in steps:
                    job.step(STAGE, before + agenda.done, before + agenda.done + len(agenda))
                    unsaved += outcomes
                    if not unsaved or (len(agenda) and time.monotonic() < save_at):
                        yield None
                        continue
                    yield from self._show(unsaved, fingerprint, job)
                    if self._host.store.spec.fingerprint != fingerprint:
                        return
                    unsaved, save_at = [], time.monotonic() + pause
                    pause = min(2 * pause, SAVE_SECONDS)
        if unsaved:
            yield from self._show(unsaved, fingerprint, job)

    def _opened(self, agenda: Agenda) -> tuple[list[Source], dict[str, str]]:
        """The next round. Stamps come first, so a file that changes meanwhile is read again."""
        ledger, paths = self.ledger(), agenda.next_round()
        agenda.strike(path for path in paths if path not in ledger.rows)
        rows = {path: ledger.rows[path] for path in paths if path in ledger.rows}
        sources = [*map(ledger.source, rows.values())]
        return sources, {path: ledger.stamp(row) for path, row in rows.items()}

    def _show(self, outcomes: Sequence[Outcome], backbone: str, job: Job) -> Updates:
        self._save(outcomes, backbone)
        yield from self.catch_up(Job(cancel=job.cancel))  # or the run's bar would jump back
        yield self.ledger().results()

    def link_bursts(self, job: Job) -> Updates:
        if not self.ledger().judge.by_bursts:
            return
        unsaved: dict[int, int] = {}
        due = time.monotonic() + LINK_SECONDS
        with closing(PrintCache()) as prints:
            for links in Linker(self.ledger(), prints).links():
                job.step("Looking for bursts")
                unsaved |= links
                if time.monotonic() < due:
                    yield None
                else:
                    yield self._link(unsaved)
                    unsaved, due = {}, time.monotonic() + LINK_SECONDS
        if unsaved:
            yield self._link(unsaved)

    def _link(self, follows: Mapping[int, int]) -> Results | None:
        ledger = self.ledger()
        before, after = self._table.link(follows)
        if ledger.version == before:
            ledger.link(follows)
            ledger.version = after
        return self.ledger().results() if any(follows.values()) else None

    def _save(self, outcomes: Sequence[Outcome], backbone: str) -> None:
        ledger = self.ledger()
        # A file that has gone is not at fault: it waits, in case it comes back.
        failed = [source_at(each.path) for each in outcomes if each.error and each.stamp]
        gone = {source.path for source in failed if not source.stamp()}
        for path in gone & ledger.rows.keys():
            ledger.see(ledger.rows[path], "")
        outcomes = [each for each in outcomes if each.path not in gone]
        before, after = self._table.record(outcomes, backbone)
        replaced = any(
            (row := ledger.rows.get(new.path)) is None
            or ledger.entries[row].digest not in (None, new.digest)
            or ledger.entries[row].captured not in (None, new.captured)
            for new in outcomes
        )
        if ledger.version == before and not replaced:  # or else it is stale, and is built again
            ledger.enter(outcomes, backbone)
            ledger.version = after

    def _pasted(self, listing: Listing) -> dict[int, bytes]:
        kept = self._ledger.pasted if self._ledger else {}
        return {id: kept.get(id) or self._table.pasted(id) for id in listing.pasted}

    def _judge(self, store: Contents) -> Judge:
        state, places = store.state, store.state.places
        boxed, detector = isinstance(store.spec, ObjectsSpec), store.detector()
        # A label that was accepted under another look says nothing of the objects.
        recorded = [it for it in read_decisions(store).items() if it[1] is None or not boxed]
        examples: dict[bytes | None, ImageRow]
        examples = {image.digest: image for image in state.learned if image.source}
        return Judge(
            store.stamp,
            store.spec.fingerprint,
            store.spec.worded is not None and not boxed,
            None if boxed and not detector else store.head(),
            store.strictness,
            state.classes,
            examples,
            {digest: places[image.class_id] for digest, image in examples.items()},
            {digest: IGNORED if id is None else places[id] for digest, id in recorded},
            boxed,
            detector,
        )
