"""The answer for one image, whoever asked."""

from dataclasses import dataclass, field

from handful.core.common.arrays import Floats


@dataclass(frozen=True)
class Match:
    name: str
    confidence: float


@dataclass(frozen=True)
class Prediction:
    path: str
    label: str | None  # None if unknown or unreadable
    best: str | None  # the nearest class, even when unknown
    confidence: float | None  # the chance that `best` is right
    error: str | None = None
    matches: tuple[Match, ...] = ()  # the top few, best first
    # With the embedding, `Project.rejudge` can answer again without reading the file.
    embedding: Floats | None = field(default=None, repr=False, compare=False)
    thumbnail: bytes | None = field(default=None, repr=False)  # JPEG, if asked for
    backbone: str = field(default="", repr=False)  # the fingerprint of the one that embedded it
