"""XMP files beside the originals, with the class and its code as keywords."""

import os
import shutil
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

from handful.core.common.files import written_whole
from handful.core.common.results import Skipped
from handful.core.errors import HandfulError
from handful.core.images.formats import PICTURE_SUFFIXES, RAW_SUFFIXES
from handful.core.images.sources import Source, file_at, plain_causes
from handful.core.jobs import UNWATCHED, Job
from handful.core.outputs.embedded import own_packet
from handful.core.outputs.xmp import with_keywords
from handful.core.review.results import Results, Status

_NO_PLACE = "It is not a file of its own, so there is no place for a sidecar."


@dataclass(frozen=True)
class SidecarReport:
    written: int
    unchanged: int
    skipped: tuple[Skipped, ...]


def write_sidecars(results: Results, signature: str, job: Job = UNWATCHED) -> SidecarReport:
    """An unknown image gets none, and loses the keywords that this `signature` gave it earlier."""
    known = frozenset((*results.names, *results.codes))
    # A class's sidecars are mostly all alike.
    revised = lru_cache(256)(partial(with_keywords, signature=signature, known=known))
    listing = cache(_by_stem)
    written, unchanged, skipped = 0, 0, []
    rows = results.rows(Status.PREDICTED, Status.ACCEPTED, Status.DECIDED, Status.UNKNOWN).tolist()
    for done, row in enumerate(rows):
        job.step("Writing sidecars", done, len(rows))
        source, places = results.source(row), results.classes_in(row)
        words = (word for at in places for word in (results.names[at], results.codes[at]))
        keywords = tuple(filter(None, words))
        at_fault = source.path
        try:
            if source.member is not None or source.content is not None:
                if keywords:
                    raise HandfulError(_NO_PLACE)
                continue
            file, changed = file_at(source.path), False
            with plain_causes():
                for sidecar in _sidecars_of(file, listing(file.parent)):
                    at_fault = str(sidecar)
                    packet = Source(str(sidecar)).read() if sidecar.exists() else b""
                    if keywords and not packet:
                        at_fault = source.path
                        packet = own_packet(source.read())
                    if packet and (packet := revised(packet, keywords) or b""):
                        _write(sidecar, packet, file)
                        changed = True
        except HandfulError as error:
            skipped.append(Skipped(at_fault, str(error)))
        else:
            written += changed
            unchanged += bool(keywords) and not changed
    return SidecarReport(written, unchanged, tuple(skipped))


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for file in folder.iterdir():
        files.setdefault(file.stem, []).append(file)
    return files


def _sidecars_of(file: Path, by_stem: dict[str, list[Path]]) -> list[Path]:
    """Those that exist, or else a new one.

    Lightroom reads `1.xmp`, for RAW files. darktable, and digiKam unless it is set otherwise,
    read `1.jpg.xmp`, which can't be taken for that of `1.png`.
    """
    namesakes = by_stem.get(file.stem, [])
    raws = [each for each in namesakes if each.suffix.lower() in RAW_SUFFIXES]
    owners = raws or [each for each in namesakes if each.suffix.lower() in PICTURE_SUFFIXES]
    near = [*by_stem.get(file.name, []), *(namesakes if owners == [file] else [])]
    existing = [each for each in near if each.suffix.lower() == ".xmp"]
    return existing or [file.with_name(f"{file.stem if raws == [file] else file.name}.xmp")]


def _write(sidecar: Path, packet: bytes, picture: Path) -> None:
    sidecar = sidecar.resolve() if sidecar.is_symlink() else sidecar
    exists = sidecar.exists()
    if exists and not os.access(sidecar, os.W_OK):
        raise HandfulError("It is read-only, and is left as it is.")
    # A new one that a power cut leaves empty loses nothing, and is written again next time.
    with written_whole(sidecar, durable=exists, like=None if exists else picture) as scratch:
        scratch.write_bytes(packet)
        if exists:
            shutil.copymode(sidecar, scratch)
