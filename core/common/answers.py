"""The answer for one image, whoever asked."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from handful.core.common.boxes import Box

if TYPE_CHECKING:
    from handful.core.common.arrays import Floats
    from handful.core.common.detections import Detections

COLUMNS = ("path", "label", "best", "confidence", "error", "familiarity", "box", "code", "verdict")
JSON_COLUMNS = (*COLUMNS, "objects")
DIGITS = 4


@dataclass(frozen=True)
class Match:
    name: str
    confidence: float


@dataclass(frozen=True)
class Region:
    """What was judged: the whole picture, the thing that a close look found, or an object."""

    box: Box
    label: str | None  # None if unknown
    confidence: float


@dataclass(frozen=True)
class Prediction:
    path: str
    label: str | None = None  # None if unknown or unreadable
    best: str | None = None  # the nearest class, even when unknown
    confidence: float | None = None  # the chance that `best` is right
    error: str | None = None
    matches: tuple[Match, ...] = ()  # the top few, best first
    familiarity: float | None = None  # 0 is like an unrelated picture, 1 like a typical example
    box: Box | None = None  # where the thing is, in a project that looks closely
    code: str | None = None  # the label's, such as a product number
    verdict: str | None = None  # in an inspection: "pass", "check" or "fail"
    # With the embedding, `Project.rejudge` can answer again without reading the file.
    embedding: "Floats | None" = field(default=None, repr=False, compare=False)
    thumbnail: bytes | None = field(default=None, repr=False)  # JPEG, if asked for
    backbone: str = field(default="", repr=False)  # the fingerprint of the one that embedded it
    # In a project that finds objects. `label` is then the commonest class, if there is an object,
    # and `confidence` that of the shakiest decision to count a box or not.
    found: tuple[Region, ...] | None = None
    sighted: bool = False  # in a review: its box is on what came into a trap's view
    detections: "Detections | None" = field(default=None, repr=False, compare=False)

    @property
    def regions(self) -> tuple[Region, ...]:
        """One for each thing that was judged; none if there is no answer."""
        if self.found is not None or self.confidence is None:
            return self.found or ()
        return (Region(self.box or Box(0, 0, 1, 1), self.label, self.confidence),)

    @property
    def objects(self) -> tuple[Region, ...]:
        """The regions that are counted: those of a known class."""
        return tuple(one for one in self.regions if one.label is not None)

    @property
    def counts(self) -> dict[str, int]:
        """By class, the commonest first."""
        return dict(Counter(one.label for one in self.objects if one.label).most_common())

    def row(self, columns: tuple[str, ...] = COLUMNS) -> dict[str, Any]:
        """As every table and the endpoint give it, in values that JSON has."""
        return {column: plain(getattr(self, column)) for column in columns}


def plain(value: object) -> Any:
    if isinstance(value, Box):
        return [round(side, DIGITS) for side in value]
    if isinstance(value, tuple):
        return [{key: plain(it) for key, it in vars(one).items()} for one in value]
    return round(value, DIGITS) if isinstance(value, float) else value
