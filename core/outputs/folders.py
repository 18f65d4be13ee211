"""Copying reviewed images into a folder per class. Nothing is overwritten, moved or deleted."""

import errno
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handful.core.common.names import name_key
from handful.core.common.results import Skipped
from handful.core.errors import HandfulError
from handful.core.images.sources import UnreadableImage, digest, file_at, source_at
from handful.core.jobs import UNWATCHED, Job
from handful.core.review.results import Results, Status

UNKNOWN_FOLDER = "_unknown"

_LONGEST_BYTES = 120  # leaves room within Windows' 260 characters a path
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class CopyReport:
    folder: Path
    copied: int
    already_there: int
    skipped: tuple[Skipped, ...]
    misplaced: tuple[Path, ...]  # copies from an earlier run, under a label that no longer holds


def safe_name(name: str) -> str:
    """One visible path component that Windows, macOS and Linux all accept."""
    name = _FORBIDDEN.sub("_", name.encode()[:_LONGEST_BYTES].decode(errors="ignore"))
    return f"_{name}" if not name or _DEVICE.match(name) else name


def _file_name(original: Path) -> str:
    if re.fullmatch(r"\.\w{1,10}", original.suffix):
        return safe_name(original.stem) + original.suffix
    return safe_name(original.name)


def numbered(stem: str, suffix: str = "") -> Iterator[str]:
    yield stem + suffix
    for number in itertools.count(2):
        yield f"{stem} ({number}){suffix}"


def _folder_names(names: Iterable[str]) -> dict[str | None, str]:
    folders: dict[str | None, str] = {None: UNKNOWN_FOLDER}
    taken = {UNKNOWN_FOLDER}
    # A name that is fine as it stands keeps its folder from one that had to be changed.
    for name in sorted(names, key=lambda name: safe_name(name) != name):
        folders[name] = next(n for n in numbered(safe_name(name)) if name_key(n) not in taken)
        taken.add(name_key(folders[name]))
    return folders


class _Namesakes:
    """The files in one folder that want one name. Each is looked at once, however many come."""

    def __init__(self, wanted: Path) -> None:
        self._paths = map(wanted.with_name, numbered(wanted.stem, wanted.suffix))
        self._contents: set[bytes | None] = set()

    def add(self, content: bytes, content_digest: bytes) -> Path | None:
        """Write under the first free name, unless the same picture is there already."""
        while content_digest not in self._contents:
            path = next(self._paths)
            if os.path.lexists(path):
                self._contents.add(_digest_of(path))
                continue
            stream = path.open("xb")
            try:
                with stream:
                    stream.write(content)
            except BaseException:
                path.unlink()
                raise
            self._contents.add(content_digest)
            return path
        return None


def copy_into_folders(results: Results, folder: Path, job: Job = UNWATCHED) -> CopyReport:
    """Copy each image to `folder/<label>/`. Run again, it copies only what is missing."""
    folders = _folder_names(results.names)
    namesakes: dict[str, _Namesakes] = {}
    rows = results.rows().tolist()
    earlier: dict[bytes | None, list[Path]] = {}
    for path in (path for name in folders.values() for path in (folder / name).glob("*")):
        job.step("Looking through the folder")
        earlier.setdefault(_digest_of(path), []).append(path)
    copied, skipped, misplaced = 0, [], []
    for done, row in enumerate(rows):
        job.step("Copying images", done, len(rows))
        result = results.at(row)
        try:
            content = _reviewed_content(results, row)
        except UnreadableImage as error:
            skipped.append(Skipped(result.path, str(error)))
            continue
        wanted = folder / folders[result.label] / _file_name(Path(result.path))
        try:
            wanted.parent.mkdir(parents=True, exist_ok=True)
            same_name = namesakes.pop(str(wanted), None) or _Namesakes(wanted)
            copy = same_name.add(content, digest(content))
        except OSError as error:
            advice = "Make room" if error.errno == errno.ENOSPC else "Choose another folder"
            raise HandfulError(
                f"Could not write {wanted}: {error.strerror or error}. {advice} and copy again; "
                "the originals are untouched."
            ) from error
        copies = earlier.pop(results.digests[row], ())
        misplaced += [path for path in copies if path.parent != wanted.parent]
        if copy != wanted:
            namesakes[str(wanted)] = same_name
        if copy is not None:
            copied += 1
            with suppress(OSError):  # a member of a zip has no times of its own
                status = file_at(result.path).stat()
                os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
    present = len(rows) - copied - len(skipped)
    return CopyReport(folder, copied, present, tuple(skipped), tuple(misplaced))


def _digest_of(path: Path) -> bytes | None:
    with suppress(UnreadableImage):
        return digest(source_at(str(path)).read())
    return None


def _reviewed_content(results: Results, row: int) -> bytes:
    if results.status[row] in (Status.WAITING, Status.UNREADABLE):
        raise UnreadableImage(results.errors[row] or "It has not been classified yet.")
    content = source_at(results.paths[row]).read()
    if digest(content) != results.digests[row]:
        raise UnreadableImage("It has changed since it was classified. Add it again.")
    return content
