"""The only changes ever made to an export's folder: a copy is added, or an own copy is moved."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from handful.core.common.files import SCRATCH, InUse, mode_like, patiently, scratch_beside
from handful.core.errors import HandfulError
from handful.core.images.file_names import numbered
from handful.core.images.own_copies import Copy, CopyRecord, digest_of, stamp_of
from handful.core.images.sources import Source, digest


class _Namesakes:
    """The files in one folder that want one name. Each is looked at once, however many come."""

    def __init__(self, wanted: Path) -> None:
        self._paths = map(wanted.with_name, numbered(wanted.stem, wanted.suffix))
        self._holders: dict[str | None, Path] = {}

    def place_for(self, content_digest: str) -> Path:
        """Where that picture is already, or else the first free name."""
        while content_digest not in self._holders:
            path = next(self._paths)
            self._holders[digest_of(path) if os.path.lexists(path) else content_digest] = path
        return self._holders[content_digest]


def _rename(old: Path, new: Path) -> None:
    try:
        patiently(lambda: old.rename(new))
    except InUse as error:
        raise HandfulError(
            f"Could not move {old} to its present class: {error}. Close it, and copy again."
        ) from error


@contextmanager
def _scratch_copy(path: Path, content: bytes, source: Source) -> Iterator[Path]:
    """Whole and on the disk, beside `path`, with the original's time and privacy."""
    scratch, container = scratch_beside(path), source.container()
    mode, times = 0o600, None  # of a pasted picture, or one that has just been taken away
    with suppress(OSError):
        if container is not None:
            mode, status = mode_like(container), container.stat()
            times = None if source.member else (status.st_atime_ns, status.st_mtime_ns)
    try:
        scratch.touch(mode)
        with scratch.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if times is not None:
            with suppress(OSError):
                os.utime(scratch, ns=times)
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


class Destination:
    """Places are as in its `record`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record = CopyRecord(folder)
        self._namesakes: dict[str, _Namesakes] = {}
        self._left: set[PurePosixPath] = set()

    def add(self, wanted: str, class_id: int, content: bytes, source: Source) -> tuple[Path, bool]:
        """Returns where the picture is, and whether it had to be written."""
        content_digest = digest(content).hex()
        original = source.container() if source.member is None else None
        with self._writing(wanted):
            path = self._place_for(wanted, content_digest)
            if os.path.lexists(path):
                return path, False
            with _scratch_copy(path, content, source) as scratch:
                origin = "" if original is None else self.record.origin_of(original)
                stamp = stamp_of(scratch)
                copy = Copy(self.place_of(path), wanted, class_id, content_digest, *stamp, origin)
                # The record first: a copy that is noted but missing is simply made again.
                self.record.note(copy=copy)
                if os.path.lexists(path):
                    raise HandfulError(f"Another program is writing {path}. Copy again.")
                patiently(lambda: scratch.rename(path))
        return path, True

    def is_untouched(self, copy: Copy) -> bool:
        """A sidecar counts: it holds the user's edits, and would be left behind."""
        path = self.folder / copy.place
        sidecars = (f"{name}.{end}" for name in (path.name, path.stem) for end in ("xmp", "XMP"))
        return (
            path.resolve() == self.folder.resolve() / copy.place
            and not any(path.with_name(name).exists() for name in sidecars)
            and digest_of(path) == copy.digest
        )

    def move(self, copy: Copy, wanted: str) -> Copy | None:
        """None if another file there holds the same picture, since nothing is ever deleted."""
        old = self.folder / copy.place
        with self._writing(wanted):
            path = self._place_for(wanted, copy.digest)
            if not os.path.lexists(path):
                _rename(old, path)
            elif not path.samefile(old):
                return None
            moved = copy._replace(place=self.place_of(path), wanted=wanted)
            self.record.note(gone=copy.place, copy=moved)
        self._namesakes.pop(copy.wanted, None)
        self._left.update(PurePosixPath(copy.place).parents)
        return moved

    def follow(self, copy: Copy, file: Path) -> Copy:
        """The user has dragged it to `file`."""
        dragged = copy._replace(place=self.place_of(file))
        with self._writing(copy.place):
            self.record.note(gone=copy.place, copy=dragged)
        return dragged

    def sweep(self, file: Path) -> bool:
        """Delete `file` if it is half a copy, which a killed run left."""
        if half := file.match(SCRATCH.format("*")):
            with suppress(OSError):
                file.unlink()
            self._left.update(PurePosixPath(self.place_of(file)).parents)
        return half

    def drop_emptied_folders(self) -> None:
        for place in sorted(self._left, reverse=True):
            if str(place) in self.record.made:
                with suppress(OSError):
                    (self.folder / place).rmdir()

    def place_of(self, file: Path) -> str:
        return file.relative_to(self.folder).as_posix()

    def _place_for(self, wanted: str, content_digest: str) -> Path:
        if not (self.folder / wanted).parent.is_dir():
            self._make_folders_for(wanted)
        same_name = self._namesakes.pop(wanted, None) or _Namesakes(self.folder / wanted)
        if (path := same_name.place_for(content_digest)) != self.folder / wanted:
            self._namesakes[wanted] = same_name
        return path

    def _make_folders_for(self, wanted: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for place in reversed(PurePosixPath(wanted).parents):
            if not (self.folder / place).is_dir():
                (self.folder / place).mkdir()
                self.record.note(made=str(place))

    @contextmanager
    def _writing(self, place: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = "Make room" if error.errno == errno.ENOSPC else "Choose another folder"
            raise HandfulError(
                f"Could not write {self.folder / place}: {error.strerror or error}. "
                f"{advice} and copy again; the originals are untouched."
            ) from error
