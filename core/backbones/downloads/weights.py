"""Weights on this machine, each kept under its hash."""

import hashlib
import shutil
from pathlib import Path

from handful.core.backbones.spec import BackboneSpec
from handful.core.common.files import written_whole
from handful.core.common.places import data_dir
from handful.core.errors import HandfulError
from handful.core.jobs import Job

WEIGHTS = "model.safetensors"


class NeedsDownload(HandfulError):
    """The weights are not on this machine, and the user has not agreed to download them."""

    def __init__(self, spec: BackboneSpec) -> None:
        super().__init__(
            f"The backbone {spec.title} has to be downloaded once from the model hub "
            f"({spec.repo}, {spec.download_bytes / 1e6:.0f} MB). Allow the download to go on."
        )
        self.spec = spec


class WrongWeights(HandfulError):
    """The weights are not those that the record names."""


def kept_path(sha256: str) -> Path:
    return data_dir() / "weights" / f"{sha256}.safetensors"


def needs_download(spec: BackboneSpec) -> bool:
    if not spec.repo or kept_path(spec.sha256).is_file():
        return False
    return _in_hub_cache(spec) is None


def keep(file: Path) -> str:
    """Copy a weights file to where Handful keeps them, and return its hash."""
    sha256 = _hash(file)
    with written_whole(with_folder(kept_path(sha256))) as scratch:
        shutil.copyfile(file, scratch)
    return sha256


def obtain(spec: BackboneSpec, job: Job, content: bytes | None, may_download: bool) -> Path:
    """The path of the spec's weights, checked against its hash. `content` is a project's copy."""
    path = kept_path(spec.sha256)
    if path.is_file() and _hash(path) == spec.sha256:
        return path
    if content is not None:
        check(spec, content)
        with written_whole(with_folder(path)) as scratch:
            scratch.write_bytes(content)
        return path
    if path.is_file():
        path.unlink()
        raise _mismatch(spec, "The damaged copy has been removed. Try again to fetch a new one.")
    if not spec.repo:
        raise HandfulError(
            f"The weights of the backbone {spec.title} came from a folder, and are not on this "
            "machine. Choose that folder as the backbone of any new project, then try again."
        )
    file = _in_hub_cache(spec)
    if file is None:
        if not may_download:
            raise NeedsDownload(spec)
        from handful.core.backbones.downloads.hub import download

        file = download(spec.repo, spec.revision, spec.title, job)
    if _hash(file) != spec.sha256:
        raise _mismatch(spec, f"Delete {file.resolve()} and try again, or choose another backbone.")
    return kept_path(keep(file))


def check(spec: BackboneSpec, content: bytes) -> None:
    if hashlib.sha256(content).hexdigest() != spec.sha256:
        raise _mismatch(spec, "Use another copy of the project.")


def misfit(spec: BackboneSpec) -> WrongWeights:
    return WrongWeights(
        f"The weights of the backbone {spec.title} do not fit the network {spec.architecture}. "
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


def _in_hub_cache(spec: BackboneSpec) -> Path | None:
    """A copy that Handful or another program has already downloaded. Makes no connection."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(spec.repo, WEIGHTS, revision=spec.revision or None)
    return Path(found) if isinstance(found, str) else None


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _mismatch(spec: BackboneSpec, remedy: str) -> WrongWeights:
    return WrongWeights(
        f"The weights of the backbone {spec.title} do not match the recorded checksum. {remedy}"
    )
