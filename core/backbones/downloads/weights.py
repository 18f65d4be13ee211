"""Weights on this machine, each kept under its hash."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from handful.core.backbones.downloads import hub
from handful.core.backbones.downloads.parts import checksum, chunks_of
from handful.core.backbones.spec import ModelFile, NetworkSpec, WordsSpec
from handful.core.common.files import written_whole
from handful.core.errors import HandfulError
from handful.core.jobs import Job


class Downloadable(Protocol):
    """A backbone, its half for words, or one file."""

    @property
    def title(self) -> str: ...

    @property
    def files(self) -> Sequence[ModelFile]: ...


class NeedsDownload(HandfulError):
    """The weights are not on this machine, and the user has not agreed to download them."""

    def __init__(self, spec: Downloadable) -> None:
        self.spec = spec
        self.size = missing_bytes(spec)  # 0 if only the hub knows
        self.repos = ", ".join(dict.fromkeys(file.repo for file in missing_files(spec)))
        details = f"{self.repos}, {hub.in_words(self.size)}" if self.size else self.repos
        self.need = f"{spec.title} has to be downloaded once from the model hub ({details})."
        super().__init__(f"{self.need} Allow the download to go on.")

    def __reduce__(self) -> tuple[type, tuple[Downloadable]]:
        return NeedsDownload, (self.spec,)


class WrongWeights(HandfulError):
    """The weights are not those that the record names."""


def present(file: ModelFile) -> Path | None:
    """Handful's copy, or one in the hub's cache, which is used where it lies. Not checked."""
    return file.kept if file.kept.is_file() else hub.in_cache(file)


def missing_files(spec: Downloadable) -> list[ModelFile]:
    return [file for file in spec.files if file.repo and present(file) is None]


def needs_download(spec: Downloadable) -> bool:
    return bool(missing_files(spec))


def missing_bytes(spec: Downloadable) -> int:
    """How much is still to fetch, less what a broken download has left."""
    return sum(max(file.size - _fetched_bytes(file), 0) for file in missing_files(spec))


def keep(source: Path, like: ModelFile) -> ModelFile:
    """Copy a file, or its part, to where Handful keeps them. Returns `like` with its hash."""
    file = like._replace(sha256=checksum(source, like.part))
    with written_whole(with_folder(file.kept)) as scratch, scratch.open("wb") as copy:
        copy.writelines(chunks_of(source, like.part))
    return file


def obtain(file: ModelFile, job: Job, content: bytes | None, may_download: bool) -> Path:
    """A path that holds the file, checked against its hash. `content` is a project's copy."""
    kept, path = file.kept, present(file)
    if path is not None and checksum(path, file.part) == file.sha256:
        return path
    if content is not None:
        check(file, content)
        with written_whole(with_folder(kept)) as scratch:
            scratch.write_bytes(content)
        return kept
    if path == kept:
        kept.unlink()
        raise _mismatch(file, "The damaged copy has been removed. Try again to fetch a new one.")
    if path is not None:
        raise _mismatch(file, f"Delete {path.resolve()} and try again, or choose another backbone.")
    if not file.repo:
        raise HandfulError(
            f"The weights of {file.title} came from a folder, and are not on this machine. "
            "Choose that folder as the backbone of any new project, then try again."
        )
    if not may_download:
        raise NeedsDownload(file)
    return _download(file, job).kept


def pinned(file: ModelFile, job: Job, may_download: bool) -> ModelFile:
    """A file known only by its repository, with its hash, revision and size. Fetched if need be."""
    with suppress(OSError, ValueError):
        sha256, revision = _pin_of(file).read_text().split()
        known = file._replace(sha256=sha256, revision=revision)
        return known._replace(size=known.kept.stat().st_size)
    if (path := hub.in_cache(file)) is not None:
        size = path.stat().st_size
        return file._replace(sha256=checksum(path), revision=path.parent.name, size=size)
    if not may_download:
        raise NeedsDownload(file)
    return _download(file, job)


def _download(file: ModelFile, job: Job) -> ModelFile:
    with_folder(file.kept)
    fetched = hub.download(file, job)
    if fetched is None:
        raise _mismatch(file, "The download has been removed. Try again.")
    if not file.sha256:
        with written_whole(_pin_of(file)) as scratch:
            scratch.write_text(f"{fetched.sha256} {fetched.revision}")
    return fetched


def _pin_of(file: ModelFile) -> Path:
    return file.kept.with_name(f"{file.repo.replace('/', '--')}.txt")


def fetch(spec: Downloadable, job: Job) -> None:
    """Download whatever of it is missing."""
    for file in missing_files(spec):
        _download(file, job)


def check(file: ModelFile, content: bytes) -> None:
    if hashlib.sha256(content).hexdigest() != file.sha256:
        raise _mismatch(file, "Use another copy of the project.")


def misfit(spec: NetworkSpec | WordsSpec) -> WrongWeights:
    return WrongWeights(
        f"The weights of {spec.title} do not fit the network that its record describes. "
        "Choose another backbone, or update timm if the network is a new one."
    )


def with_folder(path: Path) -> Path:
    """Make the folder that `path` belongs in."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HandfulError(
            f"Could not make the folder {path.parent}: {error.strerror}. "
            "Set HANDFUL_HOME to a folder that you can write to and that has room."
        ) from error
    return path


def _fetched_bytes(file: ModelFile) -> int:
    return file.unfinished.stat().st_size if file.unfinished.is_file() else 0


def _mismatch(file: ModelFile, remedy: str) -> WrongWeights:
    return WrongWeights(f"The weights of {file.title} do not match the recorded checksum. {remedy}")
