"""Sorting a large folder: a run that resumes, and answers that follow the project."""

import time
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from handful.core.backbones.embedding import Embedded, embed_sources
from handful.core.common.arrays import Floats, Ints
from handful.core.common.results import Skipped, TeachReport
from handful.core.common.snapshots import Stage
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.images.labelling import Images, listed
from handful.core.images.sources import source_at
from handful.core.jobs import UNWATCHED, Job
from handful.core.review.discovery import Discovery, doubted_rows, group_alike
from handful.core.review.ledger import Ledger
from handful.core.review.results import Results, Status
from handful.core.storage.review_table import Outcome, ReviewTable, as_stored

if TYPE_CHECKING:
    from handful.core.project import Project

CHUNK = 1024  # embeddings in memory at once
SAVE_SECONDS = 0.7  # the most work that a crash can lose

Updates = Generator[Results | None, None, None]


class Review:
    """The images that a project is sorting. Reach it as `project.review`."""

    def __init__(self, project: "Project") -> None:
        self._project = project
        self._table = ReviewTable(project.store)
        self._ledger: Ledger | None = None

    def add(self, images: Images, job: Job = UNWATCHED) -> list[str]:
        """Put files, folders and zips on the list, and return the paths of their images."""
        sources = find_images(listed(images), job)
        if not sources:
            raise HandfulError("No images were found there. Choose a folder that has some.")
        if any(source.content is not None for source in sources):
            raise HandfulError(
                "A review needs image files. Save the picture first, or classify it."
            )
        stamped = []
        for done, source in enumerate(sources):
            if done % CHUNK == 0:
                job.step("Listing images", done, len(sources))
            stamped.append((source.path, source.stamp(), source.problem))
        self._table.add(stamped)
        return [source.path for source in sources]

    def sort(self, images: "Images | None" = None, job: Job = UNWATCHED) -> Results:
        """Classify `images` and return their results; with none, finish and return the review."""
        return self._sorted(None if images is None else self.add(images, job), job)

    def results(self, job: Job = UNWATCHED) -> Results:
        """The project's present answers, from stored embeddings. No image is read."""
        deque(self._catch_up(job), maxlen=0)
        return self._results()

    def run(self, job: Job = UNWATCHED, paths: Iterable[str] | None = None) -> Updates:
        """Bring the answers up to date, then classify the images that wait (of `paths`, if given).

        Yields results as they change, and None at other moments when the project is free to use.
        """
        yield from self._catch_up(job)
        results = self._results()
        yield results
        waiting = (results if paths is None else results.only(set(paths))).rows(Status.WAITING)
        if len(waiting):
            yield from self._classify([results.paths[row] for row in waiting.tolist()], job)

    def confirm(self, images: Images, job: Job = UNWATCHED) -> TeachReport:
        """Teach each image as its nearest class. `Project.correct` gives images another."""
        results = self._sorted(self.add(images, job), job)
        groups: dict[str, list[str]] = {}
        for row in results.confirmable(results.rows()).tolist():
            groups.setdefault(results.names[results.best[row]], []).append(results.paths[row])
        if not groups:
            raise HandfulError("None of these images has an answer that waits to be confirmed.")
        report = self._project.correct(groups, job=job)
        unread = tuple(Skipped(one.path, one.error) for one in results if one.error)
        return replace(report, skipped=report.skipped + unread)

    def discover(self, job: Job = UNWATCHED) -> tuple[Discovery, ...]:
        """Groups of alike images, unknown or barely known. The large and strange come first."""
        results, head = self.results(job), self._project.head
        doubted = doubted_rows(results)

        def features(places: Ints) -> Floats:
            embeddings = self._embeddings(self._current(), doubted[places])
            return embeddings if head is None else head.features(embeddings)

        prototypes = None if head is None else head.prototypes_at(Stage.PROJECTION)
        groups = [doubted[group] for group in group_alike(len(doubted), features, prototypes, job)]
        groups.sort(key=lambda rows: (results.familiarity[rows] - 1).sum())
        return tuple(
            Discovery(
                tuple(results.paths[row] for row in rows),
                None if head is None else results.names[np.bincount(results.best[rows]).argmax()],
            )
            for rows in groups
        )

    def clear(self) -> None:
        """Empty the list. What was taught from it stays taught."""
        self._table.clear()

    def _sorted(self, paths: Sequence[str] | None, job: Job) -> Results:
        deque(self.run(job, paths), maxlen=0)
        results = self.results(job)
        return results if paths is None else results.only(paths)

    def _current(self) -> Ledger:
        assert self._ledger is not None
        return self._ledger

    def _results(self) -> Results:
        return self._current().results(self._project.decisions())

    def _is_fresh(self, ledger: Ledger | None) -> bool:
        state = (self._project.snapshot().revision, self._table.version())
        return ledger is not None and (ledger.revision, ledger.version) == state

    def _embeddings(self, ledger: Ledger, rows: Ints) -> Floats:
        return self._table.embeddings(ledger.ids[rows], self._project.backbone_spec.width)

    def _catch_up(self, job: Job) -> Updates:
        """Judge every stored embedding again, starting over if the project changes meanwhile."""
        while not self._is_fresh(self._ledger):
            if self._ledger is not None and len(self._ledger.paths) > 4 * CHUNK:
                yield self._results()  # a decision shows at once, and its effects follow
            snapshot, head = self._project.snapshot(), self._project.head
            ledger = Ledger(
                *self._table.entries(),
                self._project.backbone_spec.fingerprint,
                snapshot.revision,
                [one.name for one in snapshot.classes],
            )
            embedded = np.flatnonzero(ledger.status == Status.UNKNOWN)
            for start in range(0, 0 if head is None else len(embedded), CHUNK):
                assert head is not None
                job.step("Updating the answers", start, len(embedded))
                rows = embedded[start : start + CHUNK]
                ledger.judge(rows, self._embeddings(ledger, rows), head, snapshot.strictness)
                yield None
                if not self._is_fresh(ledger):
                    break
            else:
                self._ledger = ledger

    def _classify(self, paths: Sequence[str], job: Job) -> Updates:
        backbone = self._project.load_backbone(job)
        fingerprint = backbone.spec.fingerprint
        unsaved: list[Embedded] = []
        due = 0.0
        # Progress counts the whole review, so that a resumed run goes on from where it stood.
        before = int(np.count_nonzero(self._current().status != Status.WAITING))
        counting = replace(
            job, on_progress=lambda at: job.step(at.stage, before + at.done, before + at.total)
        )
        sources = [source_at(path) for path in paths]
        with closing(embed_sources(backbone, sources, counting)) as batches:
            for batch in batches:
                unsaved += batch
                if time.monotonic() < due and batch[-1].source is not sources[-1]:
                    yield None
                    continue
                self._save(unsaved, fingerprint)
                unsaved, due = [], time.monotonic() + SAVE_SECONDS
                yield from self._catch_up(job)
                yield self._results()
                if self._project.backbone_spec.fingerprint != fingerprint:
                    return

    def _save(self, embedded: Sequence[Embedded], backbone: str) -> None:
        outcomes = [
            Outcome(
                each.source.path,
                each.digest,
                None if each.embedding is None else as_stored(each.embedding),
                each.error,
            )
            for each in embedded
        ]
        before, after = self._table.record(outcomes, backbone)
        ledger, snapshot, head = self._current(), self._project.snapshot(), self._project.head
        # If anything else has changed too, the ledger is left stale and is built again.
        if (ledger.version, ledger.revision, ledger.backbone) != (
            before,
            snapshot.revision,
            backbone,
        ):
            return
        outcomes = [outcome for outcome in outcomes if ledger.holds(outcome.path)]
        rows = ledger.enter(outcomes)
        if head is not None and len(rows):
            embeddings = np.stack([o.embedding for o in outcomes if o.embedding is not None])
            ledger.judge(rows, embeddings, head, snapshot.strictness)
        ledger.version = after
