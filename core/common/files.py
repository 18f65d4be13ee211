"""Writing a file so that it appears whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from handful.core.errors import HandfulError


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise HandfulError(
            f"Could not write {path}: {error.strerror or error}. "
            "Choose a folder that you can write to and that has room."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()
