"""Every way that a project's results go out."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from handful.core.actions.creating import export_target
from handful.core.common.files import written_whole
from handful.core.common.paths import reachable, refuse_device
from handful.core.common.snapshots import Heatmap, Snapshot
from handful.core.errors import Cancelled, HandfulError
from handful.core.images.finding import find_images
from handful.core.images.labelling import Images, listed
from handful.core.images.own_copies import without_copies
from handful.core.images.sources import Source
from handful.core.jobs import UNWATCHED, Job
from handful.core.outputs.folders import CopyReport, copy_into_folders
from handful.core.outputs.tables import FORMATS
from handful.core.outputs.watching import Watcher
from handful.core.review.filters import Filter
from handful.core.review.results import RESULT_COLUMNS, Results
from handful.core.review.review import Review

if TYPE_CHECKING:
    from handful.core.outputs.sidecars import SidecarReport

PathLike = str | os.PathLike[str]
Chosen = Filter | Results

EVERYTHING = Filter()


class Host(Protocol):
    @property
    def review(self) -> Review: ...

    def snapshot(self) -> Snapshot: ...

    def heatmap(self, *, job: Job, most: int) -> Heatmap: ...


class Outputs:
    """Reach it as `project.outputs`. `chosen` is a filter on the review, or results in hand."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def copy_into(
        self,
        folder: PathLike,
        chosen: Chosen = EVERYTHING,
        job: Job = UNWATCHED,
        *,
        subfolders: bool = False,
    ) -> CopyReport:
        """A folder per class. The review notes where each copy went, for its tables."""
        results = self._results(chosen, job)
        refuse_device(Path(folder))
        report = copy_into_folders(results, reachable(folder), job, subfolders=subfolders)
        noted = {entry.path: entry.copy for entry in results.entries}
        self._host.review.note_copies(
            {path: copy for path, copy in report.places.items() if noted[path] != copy}
        )
        return report

    def table_target(self, path: PathLike, kind: str = "") -> tuple[Path, str]:
        """Refuses what `save_table` would, so that a long run can ask first."""
        kind = kind or Path(path).suffix.lower()[1:]
        if kind not in FORMATS:
            raise HandfulError(f"A table's name ends with .{' or .'.join(FORMATS)}.")
        return export_target(path, f".{kind}"), kind

    def save_table(
        self, path: PathLike, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED, *, kind: str = ""
    ) -> int:
        """In the format that `kind` or else the suffix names. Returns the number of rows."""
        target, kind = self.table_target(path, kind)
        results = self._results(chosen, job)
        FORMATS[kind].save(target, RESULT_COLUMNS, results.table())
        return len(results)

    def write_sidecars(self, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED) -> "SidecarReport":
        """XMP files beside the originals, with the class as a keyword."""
        from handful.core.outputs.sidecars import write_sidecars

        return write_sidecars(self._results(chosen, job), job)

    def save_report(self, path: PathLike, job: Job = UNWATCHED) -> None:
        from handful.core.outputs.report import MOST_COMPARED, report_of

        target = export_target(path, ".html")
        results, snapshot = self._host.review.results(job), self._host.snapshot()
        if not snapshot.classes:
            raise HandfulError("There is nothing to report yet. Teach a class first.")
        page = report_of(snapshot, self._host.heatmap(job=job, most=MOST_COMPARED), results)
        with written_whole(target) as scratch:
            scratch.write_text(page, encoding="utf-8", errors="replace")

    # Sorting with an export in mind

    def sort_for(self, into: PathLike, images: Images, job: Job = UNWATCHED) -> Results:
        """As `Review.sort`, less the copies in `into`, even if `images` points right at them."""
        given = listed(images)
        sources = without_copies(find_images(given, job), given, Path(into))
        return self._sorted(self._host.review.add(sources, job, within=given), job)

    def watch(
        self, folders: Images, job: Job = UNWATCHED, *, into: PathLike | None = None
    ) -> Iterator[Results]:
        """Yield the results of files as they become complete, until the job is cancelled.

        When the project has been taught meanwhile, there may be no new file among them.
        """
        paths = [Path(each) for each in listed(folders) if isinstance(each, str | os.PathLike)]
        return self._arrivals(Watcher(paths, None if into is None else Path(into)), job)

    def _arrivals(self, watcher: Watcher, job: Job) -> Iterator[Results]:
        revision = self._host.snapshot().revision
        seen: list[str] = []
        while True:
            arrived = self.admit(watcher, watcher.look(Job(cancel=job.cancel)), job)
            earlier, revision = revision, self._host.snapshot().revision
            if revision != earlier:
                self._sorted(seen, job)  # with another network, say, they must be read again
            seen += arrived
            if arrived or revision != earlier:
                yield self._sorted(arrived, job)
            if job.cancel.wait(watcher.pause):
                raise Cancelled

    def admit(self, watcher: Watcher, sources: Sequence[Source], job: Job = UNWATCHED) -> list[str]:
        """Put what a watcher saw on the review's list. All of one day make one batch."""
        if not sources:
            return []
        return self._host.review.add(sources, job, batch=watcher.batch, within=watcher.folders)

    def _sorted(self, paths: Sequence[str], job: Job) -> Results:
        deque(self._host.review.run(job, paths, look=False), maxlen=0)
        return self._host.review.results(job).only(paths)

    def _results(self, chosen: Chosen, job: Job) -> Results:
        if isinstance(chosen, Results):
            return chosen
        return self._host.review.results(job).where(chosen)
