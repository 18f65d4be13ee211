"""Every way that a project's results go out."""

import os
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from handful.core.actions.creating import export_target, refuse_existing
from handful.core.common.alerts import alert
from handful.core.common.files import written_whole
from handful.core.common.paths import reachable, refuse_device
from handful.core.common.snapshots import Heatmap, Snapshot
from handful.core.errors import Cancelled, HandfulError
from handful.core.images.finding import find_images
from handful.core.images.labelling import Images, listed
from handful.core.images.own_copies import without_copies
from handful.core.images.sources import Source, digest, plain_causes
from handful.core.jobs import UNWATCHED, Job
from handful.core.outputs.folders import CopyReport, copy_into_folders
from handful.core.outputs.logs import Log
from handful.core.outputs.objects import OBJECT_FORMATS, ObjectsReport, save_objects
from handful.core.outputs.replacing import (
    holds_something,
    not_ours,
    refuse_corrected_table,
    refuse_foreign_table,
)
from handful.core.outputs.tables import FORMATS, rows_of
from handful.core.outputs.watching import RETRY_SECONDS, WILL_RETRY, Watcher
from handful.core.review.filters import Filter
from handful.core.review.results import RESULT_COLUMNS, Results
from handful.core.review.review import Review
from handful.core.storage.store import Change, Store

if TYPE_CHECKING:
    from handful.core.outputs.sidecars import SidecarReport

PathLike = str | os.PathLike[str]
Chosen = Filter | Results

EVERYTHING = Filter()


class Host(Protocol):
    @property
    def review(self) -> Review: ...

    @property
    def store(self) -> Store: ...

    def snapshot(self) -> Snapshot: ...

    def heatmap(self, *, job: Job, most: int) -> Heatmap: ...


def _signature(store: Store) -> str:
    """Tells this project's keywords from another's. Once kept, it moves with the file."""
    if kept := store.settings.get("signature"):
        return str(kept)
    signature = digest(os.fsencode(store.path.resolve())).hex()[:12]
    with suppress(HandfulError):  # a project that is read-only is known by its place
        store.commit(Change(state=store.state, settings={"signature": signature}))
    return signature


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

    def table_target(
        self, path: PathLike, kind: str = "", *, log: bool = False
    ) -> tuple[Path, str]:
        """Refuses a file that is not Handful's to write, so that a long run can ask first."""
        kind = kind or Path(path).suffix.lower()[1:]
        if kind not in FORMATS:
            raise HandfulError(f"A table's name ends with .{' or .'.join(FORMATS)}.")
        target = Path(path).expanduser()
        refuse_device(target)
        refuse_foreign_table(target, FORMATS[kind], log=log)
        return target, kind

    def save_table(
        self, path: PathLike, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED, *, kind: str = ""
    ) -> int:
        """In the format that `kind` or else the suffix names. Returns the number of rows."""
        target, kind = self.table_target(path, kind)
        results = self._results(chosen, job)
        refuse_corrected_table(target, FORMATS[kind], results)
        columns = FORMATS[kind].columns(RESULT_COLUMNS, results.counted)
        FORMATS[kind].save(target, columns, rows_of(results, columns))
        return len(results)

    def objects_target(self, path: PathLike, kind: str = "") -> tuple[Path, str]:
        """Labels may have been corrected in another program, so nothing is ever replaced."""
        if self._host.snapshot().look != "objects":
            raise HandfulError("This project gives a picture one class, and finds no objects.")
        by_suffix = {each.suffix: name for name, each in OBJECT_FORMATS.items()}
        target = Path(path).expanduser().absolute()
        if (kind := kind or by_suffix.get(target.suffix.lower(), "")) not in OBJECT_FORMATS:
            raise HandfulError(f"Objects go out as one of: {', '.join(OBJECT_FORMATS)}.")
        with plain_causes():
            empty = (folder := reachable(target)).is_dir() and not any(folder.iterdir())
        if OBJECT_FORMATS[kind].suffix or not empty:
            refuse_existing(target)
        return target, kind

    def save_objects(
        self, path: PathLike, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED, *, kind: str = ""
    ) -> ObjectsReport:
        """Every counted box, in the one of `OBJECT_FORMATS` that `kind` or the suffix names."""
        target, kind = self.objects_target(path, kind)
        return save_objects(target, OBJECT_FORMATS[kind], self._results(chosen, job), job)

    def open_log(self, path: PathLike, *, kind: str = "") -> Log:
        """A table that is only added to, for the results of `watch`."""
        target, kind = self.table_target(path, kind, log=True)
        return Log(target, FORMATS[kind])

    def write_sidecars(self, chosen: Chosen = EVERYTHING, job: Job = UNWATCHED) -> "SidecarReport":
        """XMP files beside the originals, with the class as a keyword."""
        from handful.core.outputs.sidecars import write_sidecars

        return write_sidecars(self._results(chosen, job), self._host.store.latest(_signature), job)

    def save_report(self, path: PathLike, job: Job = UNWATCHED) -> None:
        from handful.core.outputs.report import MOST_COMPARED, is_report, report_of

        target = export_target(path, ".html")
        if holds_something(target) and not is_report(target):
            raise not_ours(target)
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
        self,
        folders: Images,
        job: Job = UNWATCHED,
        *,
        into: PathLike | None = None,
        behind: Callable[[], bool] = bool,
    ) -> Iterator[Results]:
        """Yield the results of files as they become complete, until the job is cancelled.

        There may be no new file among them: when the project has been taught meanwhile, and every
        few seconds while the caller is `behind` with a write that it wants to try again.
        """
        paths = [Path(each) for each in listed(folders) if isinstance(each, str | os.PathLike)]
        return self._arrivals(Watcher(paths, None if into is None else Path(into)), behind, job)

    def _arrivals(
        self, watcher: Watcher, behind: Callable[[], bool], job: Job
    ) -> Iterator[Results]:
        revision, retry_at, trouble = self._host.snapshot().revision, 0.0, ""
        seen: set[str] = set()
        while True:
            sources = watcher.look(Job(cancel=job.cancel))
            try:
                latest = self._host.snapshot().revision
                if latest != revision:
                    self._sorted(seen, job)  # with another network, say, they must be read again
                due = sources or latest != revision or (behind() and time.monotonic() >= retry_at)
                results = self.answer(watcher, sources, job) if due else None
            except HandfulError as error:  # the project's own disk may be full
                watcher.put_back(sources)
                if trouble != (trouble := str(error)):
                    alert(f"{trouble} {WILL_RETRY}")
            else:
                revision, trouble = latest, ""
                if results is not None:
                    seen.update(source.path for source in sources)
                    yield results
                    retry_at = time.monotonic() + RETRY_SECONDS
            if job.cancel.wait(RETRY_SECONDS if trouble else watcher.pause):
                raise Cancelled

    def answer(self, watcher: Watcher, sources: Sequence[Source], job: Job = UNWATCHED) -> Results:
        """`admit` them, and classify them at once."""
        return self._sorted(self.admit(watcher, sources, job), job)

    def admit(self, watcher: Watcher, sources: Sequence[Source], job: Job = UNWATCHED) -> list[str]:
        """Put what a watcher saw on the review's list. All of one day make one batch."""
        if not sources:
            return []
        return self._host.review.add(sources, job, batch=watcher.batch, within=watcher.folders)

    def _sorted(self, paths: Collection[str], job: Job) -> Results:
        """As they were read: a file that is taken away or overwritten since keeps its answer."""
        (latest,) = deque(
            (each for each in self._host.review.run(job, paths, look=False) if each is not None), 1
        )
        return latest.only(paths)

    def _results(self, chosen: Chosen, job: Job) -> Results:
        if isinstance(chosen, Results):
            return chosen
        return self._host.review.results(job).where(chosen)
