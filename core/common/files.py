"""Writing a file so that it appears whole or not at all."""

import filecmp
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from handful.core.common import paths
from handful.core.errors import HandfulError

Result = TypeVar("Result")

# Virus scanners, indexers and sync clients open every new file, and on Windows that holds it.
PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5)
SCRATCH = ".{}.handful-part"  # searches know the suffix, and never take half a picture for one


class InUse(OSError):
    """Windows neither renames nor replaces a file that another program has open."""


def move(source: Path, target: Path) -> None:
    patiently(lambda: source.replace(target))


@contextmanager
def written_whole(path: Path, *, durable: bool = True, like: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds.

    Unless `durable`, it does not wait for the disk, so a power cut may leave the file empty.
    It is as private as the file that it is `like`, or else as the one that it replaces.
    """
    paths.refuse_device(path)
    path = paths.reachable(path)
    scratch = scratch_beside(path)
    try:
        if (model := like or path).is_file():
            scratch.touch(mode_like(model))
        yield scratch
        if durable:
            with patiently(lambda: scratch.open("r+b")) as written:
                os.fsync(written.fileno())
        _put_in_place(scratch, path)
    except InUse as error:
        raise HandfulError(
            f"Could not write {path}: {error}. Close it there, or choose another name."
        ) from error
    except OSError as error:
        raise HandfulError(
            f"Could not write {path}: {error.strerror or error}. "
            "Choose a folder that you can write to and that has room."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def scratch_beside(path: Path) -> Path:
    return path.with_name(SCRATCH.format(uuid.uuid4().hex[:12]))


def mode_like(model: Path) -> int:
    """For a new file, which others may read only if they may read `model`."""
    return model.stat().st_mode & 0o066 | 0o600


def _put_in_place(scratch: Path, path: Path) -> None:
    try:
        move(scratch, path)
    except InUse:
        # Another process may have fetched the same weights, and be using them.
        if not (path.is_file() and filecmp.cmp(scratch, path, shallow=False)):
            raise


def patiently(attempt: Callable[[], Result]) -> Result:
    """Try again for a few seconds while another program is in the way."""
    for pause in (*PAUSES, 0):
        try:
            return attempt()
        except PermissionError:
            if not paths.ON_WINDOWS:
                raise
        time.sleep(pause)
    raise InUse("it is open in another program, or is read-only")
