"""Noticing new files in a folder, once they are completely written.

It looks again and again, since a network share, where cameras and scanners often write, reports
no events.
"""

import math
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from handful.core.common.names import printable
from handful.core.common.paths import reachable
from handful.core.errors import HandfulError
from handful.core.images import decoding, formats
from handful.core.images.finding import find_images
from handful.core.images.own_copies import without_copies
from handful.core.images.plugins import open_as
from handful.core.images.sources import Source, UnreadableImage, file_at
from handful.core.jobs import UNWATCHED, Job

LOOK_SECONDS = 0.5
STILL_SECONDS = 1.0  # for so long a file must not have changed
CLIP_SECONDS = 10.0  # and a clip, half of which plays as well as the whole
PATIENCE_SECONDS = 60.0  # then one that still looks unfinished is taken as it is
RETRY_SECONDS = 3.0  # after a write that failed

WILL_RETRY = "Handful goes on watching, and tries again."
CAUGHT_UP = "Everything is written now."

# What browsers, rsync and the like call a file until they rename it.
_TEMPORARY = re.compile(r"^[.~]|\.(part|partial|filepart|crdownload|download|tmp|temp)$", re.I)


class Watcher:
    """Needs no project, so it may look from any thread. What is there at first counts as new."""

    def __init__(
        self, folders: Sequence[Path], into: Path | None = None, patience: float | None = None
    ) -> None:
        self.folders = [reachable(folder).expanduser().absolute() for folder in folders]
        if not self.folders:
            raise HandfulError("Give a folder to watch.")
        for folder in self.folders:
            if not folder.is_dir():
                raise HandfulError(f"{folder} is not a folder, so it can't be watched.")
        self.pause = LOOK_SECONDS  # until the next look; longer where looking takes long
        self._into, self._patience = into, patience
        self._given: dict[str, str] = {}  # stamps, by path
        self._waiting: dict[str, tuple[str, float, bool]] = {}  # stamp, since when, tried
        self._first = True

    @property
    def batch(self) -> str:
        return f"{printable(self.folders[0].name)}, watched on {date.today()}"

    @property
    def is_waiting(self) -> bool:
        """Whether a file has come that is not complete yet."""
        return bool(self._waiting)

    def look(self, job: Job = UNWATCHED) -> list[Source]:
        """The files that have become complete since the last look, or complete again."""
        start = time.monotonic()
        present = [folder for folder in self.folders if folder.is_dir()]  # a share may be away
        found = {
            source.path: (source, stamp)
            for source in find_images(present, job)
            if not _TEMPORARY.search(Path(source.path).name) and (stamp := source.stamp())
        }
        self.pause = max(LOOK_SECONDS, 4 * (time.monotonic() - start))
        new = [source for path, (source, stamp) in found.items() if self._given.get(path) != stamp]
        given, waiting, ready = {path: stamp for path, (_, stamp) in found.items()}, {}, []
        for source in without_copies(new, self.folders, self._into):
            job.step("Looking for new files")
            stamp = given[source.path]
            was, since, tried = self._waiting.get(source.path, (None, 0.0, False))
            if was != stamp:
                since, tried = time.monotonic(), False
            still = start - since
            needed = CLIP_SECONDS if formats.is_clip(source.path) else STILL_SECONDS
            due = still >= needed and not tried
            patience = max(self._patience, needed) if self._patience else PATIENCE_SECONDS
            old = still >= patience or (self._first and _age(source) >= PATIENCE_SECONDS)
            if (old or (due and _is_whole(source))) and source.stamp() == stamp:
                ready.append(source)
            else:
                waiting[source.path] = given.pop(source.path), since, tried or due
        # Only now, so that a cancelled look loses nothing.
        self._given, self._waiting, self._first = given, waiting, False
        return ready

    def put_back(self, sources: Sequence[Source]) -> None:
        """They could not be dealt with, so the next look gives them again."""
        for source in sources:
            self._waiting[source.path] = self._given.pop(source.path), -math.inf, False


def _age(source: Source) -> float:
    with suppress(OSError):
        status = file_at(source.path).stat()
        return time.time() - max(status.st_mtime, status.st_ctime)  # a copy may keep the first
    return 0.0


def _is_whole(source: Source) -> bool:
    """A writer may stall, or set the file's full size before it starts."""
    try:
        content = source.read()
        decoding.decode(content, 64)
    except UnreadableImage:
        return False
    match formats.format_of(content[: formats.HEADER_BYTES]):
        case "JPEG":  # it is read even without its end, which no embedded preview may stand in for
            with open_as(content, "JPEG") as image:
                return image.fp is not None and content.find(b"\xff\xd9", image.fp.tell()) > 0
        case "PNG":
            return b"IEND\xaeB`\x82" in content
    return True
