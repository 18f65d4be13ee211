"""A line: each part that goes by gets a verdict, and a row in the project's record."""

import os
import zlib
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import Path

from handful.core.actions.verdicts import NO_INSPECTION, shifts_of
from handful.core.common.answers import Prediction, plain
from handful.core.common.paths import refuse_device
from handful.core.common.shifts import shift_at
from handful.core.common.verdicts import CHECK, Part, Totals
from handful.core.errors import Cancelled, HandfulError
from handful.core.images.finding import find_images
from handful.core.images.labelling import Images, listed
from handful.core.images.sources import Source
from handful.core.jobs import UNWATCHED, Job
from handful.core.outputs.replacing import holds_something, not_ours
from handful.core.outputs.tables import FORMATS, Rows
from handful.core.outputs.watching import Watcher
from handful.core.review.host import Host
from handful.core.storage import record

PART_COLUMNS = record.COLUMNS
# A picture that stays unreadable for so long is a part to check. The line has moved on by then.
PATIENCE_SECONDS = 3.0


class Line:
    """Reach it as `project.line`."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def inspect(self, images: Images, job: Job = UNWATCHED) -> list[Part]:
        """Judge and record each. One that can't be read, or answered for, is a check."""
        return [*self.stream(images, job)]

    def stream(self, images: Images, job: Job = UNWATCHED) -> Iterator[Part]:
        for source in find_images(listed(images), job):
            yield self._inspect(source, Job(cancel=job.cancel))

    def note(self, answers: Sequence[Prediction], stamp: str = "") -> list[Part]:
        """Record answers that the project has just given."""
        store, now = self._host.store, datetime.now().astimezone()
        time, shift = now.isoformat(timespec="milliseconds"), shift_at(now, shifts_of(store))
        classes = [(row.id, row.name, row.verdict) for row in store.state.classes]
        shaping = store.spec.fingerprint, store.strictness, classes, store.state.learned
        model = f"r{store.revision}-{zlib.crc32(ascii(shaping).encode()):08x}"

        def part(one: Prediction) -> Part:
            said = one.verdict or CHECK, one.label, one.confidence, one.box, one.error
            return Part(0, time, shift, one.path, *said, model)

        return record.add(store, [*map(part, answers)], stamp)

    def watcher(self, folders: Sequence[Path]) -> Watcher:
        self.refuse_unready()
        return Watcher(folders, patience=PATIENCE_SECONDS)

    def unrecorded(self, sources: Sequence[Source]) -> list[Source]:
        """Oldest first, less the files that were inspected as they are now."""
        stamps = [source.stamp() for source in sources]
        held = record.holds(
            self._host.store, [*zip((s.path for s in sources), stamps, strict=True)]
        )
        fresh = [one for one in zip(sources, stamps, held, strict=True) if not one[2]]
        fresh.sort(key=lambda one: int(one[1].rpartition(" ")[2] or 0))
        return [source for source, *_ in fresh]

    def watch(self, folders: Images, job: Job = UNWATCHED) -> Iterator[Part]:
        """Inspect each file as it becomes complete, until the job is cancelled."""
        paths = [Path(each) for each in listed(folders) if isinstance(each, str | os.PathLike)]
        watcher, quiet = self.watcher(paths), Job(cancel=job.cancel)
        while True:
            for source in self.unrecorded(watcher.look(quiet)):
                yield self._inspect(source, quiet)
            if job.cancel.wait(watcher.pause):
                raise Cancelled

    def refuse_unready(self) -> None:
        """Raises unless the project gives verdicts and can record them."""
        self._host.store.refuse_changes()
        self._refuse_without_verdicts()

    def parts(self, since: date | None = None) -> Iterator[Part]:
        """Oldest first: all, or those of the shifts that began on or after a day."""
        return record.parts(self._host.store, str(since or ""))

    def totals(self, since: date | None = None) -> list[Totals]:
        """For each shift that had parts, oldest first."""
        return record.totals(self._host.store, str(since or ""))

    def this_shift(self) -> Totals:
        shift = shift_at(datetime.now(), shifts_of(self._host.store))
        found = (one for one in record.totals(self._host.store, shift) if one.shift == shift)
        return next(found, Totals(shift))

    def table(self, since: date | None = None) -> Rows:
        """A row of `PART_COLUMNS` for each part."""
        return ([*map(plain, vars(part).values())] for part in self.parts(since))

    def save_table(self, path: "str | os.PathLike[str]") -> None:
        """As CSV. It takes the place of no file but an earlier one of its kind."""
        refuse_device(target := Path(path).expanduser())
        if holds_something(target) and FORMATS["csv"].columns_in(target) != [*PART_COLUMNS]:
            raise not_ours(target)
        FORMATS["csv"].save(target, PART_COLUMNS, self.table())

    def _inspect(self, source: Source, job: Job) -> Part:
        stamp = "" if source.content else source.stamp()  # first: it may change while it is read
        try:
            self._refuse_without_verdicts()
            answers = self._host.classify([source], job, glance=True)
        except HandfulError as error:
            answers = [Prediction(source.path, error=str(error))]
        return self.note(answers, stamp)[0]

    def _refuse_without_verdicts(self) -> None:
        if self._host.snapshot().inspection is None:
            raise HandfulError(NO_INSPECTION)
