"""Downloading from the model hub: the only connection that Handful ever makes.

The hub's own client does the connecting, so its settings hold. Its downloader is not used: that
cannot fetch a part of a file, and keeps a second copy.
"""

import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from handful.core.backbones.downloads.failures import explained
from handful.core.backbones.downloads.parts import Extract, checksum, extract_of
from handful.core.backbones.spec import ModelFile
from handful.core.common.child import run_in_child
from handful.core.common.files import move
from handful.core.jobs import Job

CHUNK = 1 << 18
RETRIES = 5  # in a row that bring nothing new, as in the hub's downloader
PAUSE_SECONDS = 1
DOWNLOADING = "Downloading"  # how its stages begin; they count megabytes


def in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def in_cache(file: ModelFile) -> Path | None:
    """A copy that another program has downloaded. Makes no connection."""
    if not file.repo:
        return None
    from huggingface_hub import constants

    # The client takes a quarter of a second to import, and every snapshot asks this.
    repo = Path(constants.HF_HUB_CACHE, f"models--{file.repo.replace('/', '--')}")
    try:
        revision = file.revision or (repo / "refs" / "main").read_text().strip()
        path = repo / "snapshots" / revision / file.name
        return path if path.is_file() else None
    except OSError:
        return None


def download(file: ModelFile, job: Job) -> ModelFile | None:
    """Fetch a file to its kept path, going on from an earlier try. None if its hash is wrong."""
    size = f" ({in_words(file.size)})" if file.size else ""
    return run_in_child(_download, file, stage=f"{DOWNLOADING} {file.title}{size}", job=job)


def _download(file: ModelFile, job: Job) -> ModelFile | None:
    from filelock import FileLock

    with explained(file):
        remote = _Remote(file)
        file = remote.pinned()
        with FileLock(file.unfinished.with_suffix(".lock")):
            if file.kept.is_file():  # another process has fetched it meanwhile
                return file
            _fill(file, remote, job)
            job.step(f"Checking {file.title}")
            sha256 = checksum(file.unfinished)
            if file.sha256 not in ("", sha256):
                file.unfinished.unlink()
                return None
            fetched = file._replace(sha256=sha256)
            move(file.unfinished, fetched.kept)
            return fetched


def _fill(file: ModelFile, remote: "_Remote", job: Job) -> None:
    header, start, end = (
        extract_of(remote.read, file.part) if file.part else Extract(b"", 0, file.size)
    )
    total = len(header) + end - start
    stage = f"{DOWNLOADING} {file.title} ({in_words(total)})"
    with file.unfinished.open("ab", buffering=0) as stream:
        stream.write(header[stream.tell() :])
        for chunk in remote.chunks(start + stream.tell() - len(header), end):
            stream.write(chunk)
            job.step(stage, math.ceil(stream.tell() / 1e6), math.ceil(total / 1e6))


class _Remote:
    def __init__(self, file: ModelFile) -> None:
        self._file = file
        self._token: str | bool = False
        self._reached = False

    def pinned(self) -> ModelFile:
        """The file at one revision, so that a resumed download cannot mix two."""
        from huggingface_hub import get_hf_file_metadata

        if not self._file.revision:
            ask = partial(get_hf_file_metadata, self._url(), retry_on_errors=True)
            found = self._allowed(lambda: ask(token=self._token))
            if not (re.fullmatch("[0-9a-f]{40}", found.commit_hash or "") and found.size):
                raise ConnectionError("what answered is not the model hub")
            self._file = self._file._replace(revision=found.commit_hash, size=found.size)
        return self._file

    def read(self, start: int, end: int) -> bytes:
        return b"".join(self.chunks(start, end))

    def chunks(self, start: int, end: int) -> Iterator[bytes]:
        """A dropped connection is opened again, where it stopped."""
        from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

        failures = 0
        while start < end:
            try:
                for chunk in filter(None, self._one_answer(start, end)):
                    start, failures = start + len(chunk), 0
                    yield chunk
            except (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError) as error:
                # With no network at all, teaching goes on without names, and must not wait for it.
                self._reached |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                if not self._reached or (failures := failures + 1) > RETRIES:
                    raise
                time.sleep(PAUSE_SECONDS)

    def _one_answer(self, start: int, end: int) -> Iterator[bytes]:
        from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

        with ExitStack() as stack:
            answer = self._allowed(lambda: self._opened(start, end, stack))
            self._reached = True
            place = start if answer.status_code == 206 else 0  # a proxy may ignore the range
            for chunk in answer.iter_bytes(CHUNK):
                yield chunk[max(start - place, 0) : end - place]
                place += len(chunk)
                if place >= end:
                    return
        raise httpx.ReadError("the answer ended early")

    def _allowed(self, ask: Callable[[], Any]) -> Any:
        """The user's token goes along only once the hub has said that the repository is gated."""
        from huggingface_hub import errors, get_token

        try:
            return ask()
        except errors.GatedRepoError:
            if self._token or not (token := get_token()):
                raise
        self._token = token
        return ask()

    def _opened(self, start: int, end: int, stack: ExitStack) -> Any:
        """The client waits and asks again if the hub is busy, for as long as the hub says."""
        from huggingface_hub import constants
        from huggingface_hub.utils import (  # type: ignore[attr-defined]
            build_hf_headers,
            hf_raise_for_status,
            http_stream_backoff,
        )

        headers = build_hf_headers(token=self._token)
        headers |= {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        asking = http_stream_backoff(
            "GET",
            self._url(),
            headers=headers,
            timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
            follow_redirects=True,
            retry_on_exceptions=(),
        )
        hf_raise_for_status(answer := stack.enter_context(asking))
        return answer

    def _url(self) -> str:
        from huggingface_hub import hf_hub_url

        return hf_hub_url(self._file.repo, self._file.name, revision=self._file.revision or None)
