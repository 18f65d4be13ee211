"""Immutable descriptions of a project, safe to hand to another thread. Free of heavy imports."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from handful.core.common.boxes import Box
from handful.core.common.verdicts import Inspection

if TYPE_CHECKING:
    from handful.core.common.arrays import Floats

LOOKS = ("whole", "close", "objects")
HEATMAP_CLASSES = 2000  # at most, since it has a cell for each pair


@dataclass(frozen=True)
class Accuracy:
    """A share of images answered correctly, with its 95% interval. Shares run from 0 to 1."""

    value: float
    low: float
    high: float
    images: int
    left_out: int  # how many of the images are examples, each scored with its scene left out
    scenes: int = 0  # that the images show. Each counts once, in the value and in the interval

    @property
    def estimated(self) -> bool:
        return self.left_out > 0


@dataclass(frozen=True)
class ClassInfo:
    id: int
    name: str
    session: int
    examples: int  # those that a base model carries as a mean count too; 0 for a name alone
    test_images: int  # held out: carried by the base, or added by the user
    accuracy: Accuracy | None  # None when no image can score it honestly
    thumbnail: bytes | None  # JPEG; None without pictures, as in most base models
    description: str = ""
    code: str = ""
    scenes: int = 0  # that its examples show
    no_figure: str | None = None  # why it has no accuracy, and what would give it one
    marks: int = 0  # the boxes in its examples
    verdict: str | None = None  # in an inspection, "pass" or "fail"

    @property
    def marked(self) -> bool:
        return self.marks > 0


@dataclass(frozen=True)
class SessionInfo:
    """One point of the accuracy chart. Session 0 is the base; an empty start has none."""

    number: int
    class_ids: tuple[int, ...]  # the classes that it introduced
    classes_seen: int
    all: Accuracy | None
    base: Accuracy | None
    new: Accuracy | None
    harmonic: float | None
    drop: float | None  # of `all`, since the first session that has a figure


@dataclass(frozen=True)
class TradeOff:
    """What one position of the unknown slider does to the project's own held-out images."""

    strictness: float
    known_kept: float | None  # share of known images still answered
    unseen_refused: float | None  # share refused when their own class is taken away


@dataclass(frozen=True)
class Snapshot:
    path: Path
    revision: int  # differs whenever the answers may differ
    backbone: str  # catalogue name, or timm name
    backbone_title: str
    method: str
    credit: str  # whose data the base model was built from; may be empty
    classes: tuple[ClassInfo, ...]  # in the order of the head's scores: by session, then id
    sessions: tuple[SessionInfo, ...]
    strictness: float  # 0 never answers unknown, 0.5 is the default, 1 is the most wary
    trade_offs: tuple[TradeOff, ...]  # at strictness 0, 0.05, ... 1
    undo: str | None  # what undo would take back, such as "Teach Mango"
    redo: str | None
    no_figure: str | None = None  # why the latest session has no accuracy
    offered_backbone: str | None = None  # a better one, for a project of an earlier release
    words_missing: bool = False  # names would help, but their network is not downloaded
    look: str = "whole"
    offered_look: str | None = None  # why a close look may do better
    look_note: str | None = None  # about examples that a close look sees only in a small copy
    inspection: Inspection | None = None  # if a close look has a class of good parts


@dataclass(frozen=True)
class ExampleInfo:
    id: int
    class_id: int
    source: str  # the path that it came from
    held_out: bool
    thumbnail: bytes  # JPEG
    boxes: tuple[Box, ...] = ()


class Stage(StrEnum):
    BACKBONE = "backbone"
    TRANSFORM = "transform"
    PROJECTION = "projection"


@dataclass(frozen=True)
class Heatmap:
    stage: Stage
    session: int
    names: tuple[str, ...]
    sessions: tuple[int, ...]  # of each class
    cosines: "Floats"  # [K, K]
    confusable: tuple[tuple[int, int, float], ...]  # row, column, cosine; closest first
    centred_mean: float | None  # None below two classes
    centred_spread: float | None
    ideal: float | None  # -1 / (K - 1)
    by_name: frozenset[str] = frozenset()  # the classes with no picture, compared by their names
