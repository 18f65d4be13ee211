"""What teaching and evaluating give back."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from handful.core.common.arrays import Floats
from handful.core.common.boxes import Box
from handful.core.common.snapshots import Accuracy, ExampleInfo


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    failed: bool = True  # False when it was left out on purpose


@dataclass(frozen=True)
class Shot:
    """One image, read and embedded, ready to be taught."""

    source: str
    digest: bytes  # of the file's content
    embedding: Floats = field(repr=False, compare=False)
    picture: bytes = field(repr=False)  # the reduced copy that the project keeps
    thumbnail: bytes = field(repr=False)
    boxes: tuple[Box, ...] = ()  # marks that say where the thing is
    taken: datetime | None = None
    sheet: bytes = field(default=b"", repr=False, compare=False)  # its patches, in a close look
    print: bytes = field(default=b"", repr=False, compare=False)  # packed, if it is to be scored
    original: bytes | None = field(default=None, repr=False, compare=False)  # if it is in no file
    sighted: bool = False  # it came before a camera trap
    # In a project that finds objects:
    complete: bool = False  # every object is boxed, so all the rest is background
    rejected: tuple[Box, ...] = ()  # boxes that hold no object
    replaces: bool = False  # all that the project knew of the picture gives way to the lesson


@dataclass(frozen=True)
class Group:
    """Shots under a class name. An existing name adds to that class."""

    name: str
    shots: tuple[Shot, ...]
    tests: tuple[Shot, ...] = ()  # from a `test/` half: scored, never learned from
    description: str = ""
    by_name: bool = False  # make the class even if it has no shots
    code: str = ""  # the user's own, such as a product number


@dataclass(frozen=True)
class Lesson:
    """What one session will teach. Edit it with `dataclasses.replace` before teaching it."""

    groups: tuple[Group, ...]
    skipped: tuple[Skipped, ...] = ()
    backbone: str = ""  # the fingerprint of the one that embedded it


class Concern(StrEnum):
    STRAY = "stray"  # unlike the other examples
    DUPLICATE = "duplicate"  # nearly the same as another example of the class
    TWO_CLASSES = "two classes"  # the same picture is in another class
    CONFUSABLE = "confusable"  # the class is close to another
    ONE_SCENE = "one scene"  # all the class's examples are frames of a burst, or the like


@dataclass(frozen=True)
class Advice:
    concern: Concern
    group: int  # index into the lesson's groups
    shot: int | None  # index into that group's shots; None when it is about the whole class
    message: str
    other: str = ""  # the other class that it is about, if any


@dataclass(frozen=True)
class Loss:
    """An older class that a change made less accurate."""

    name: str
    before: float
    after: float
    images: int
    taker: str = ""  # the class that took most of them
    examples: tuple[ExampleInfo, ...] = field(default=(), repr=False)  # a few of those it took


@dataclass(frozen=True)
class TeachReport:
    session: int
    created: tuple[str, ...]
    extended: tuple[str, ...]
    examples: int
    losses: tuple[Loss, ...]
    advice: tuple[Advice, ...]
    skipped: tuple[Skipped, ...]


@dataclass(frozen=True)
class ClassScore:
    name: str
    precision: float | None
    recall: float | None
    images: int


@dataclass(frozen=True)
class Counts:
    """How one class's objects were found."""

    name: str
    average_precision: float | None  # at an IoU of 0.5; None if no picture shows the class
    objects: int
    counted: int
    miscounted: int  # the sum over the pictures of how far each one's count is off


@dataclass(frozen=True)
class Outcomes:
    """The verdicts on one folder of an inspection's test parts."""

    name: str
    good: bool
    passed: tuple[str, ...]  # paths
    checked: tuple[str, ...]
    failed: tuple[str, ...]

    @property
    def counts(self) -> tuple[int, int, int]:
        return len(self.passed), len(self.checked), len(self.failed)

    @property
    def parts(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True)
class InspectionScore:
    folders: tuple[Outcomes, ...]
    auroc: float | None  # the chance that a defect is odder than a good part

    def total(self, *, good: bool) -> Outcomes:
        some = [(one.passed, one.checked, one.failed) for one in self.folders if one.good == good]
        passed, checked, failed = (sum((one[at] for one in some), ()) for at in range(3))
        return Outcomes("", good, passed, checked, failed)

    @property
    def caught(self) -> float | None:
        """The share of the defects that don't pass."""
        defects = self.total(good=False)
        return 1 - len(defects.passed) / defects.parts if defects.parts else None

    @property
    def false_alarms(self) -> float | None:
        """The share of the good parts that fail."""
        good = self.total(good=True)
        return len(good.failed) / good.parts if good.parts else None

    @property
    def summary(self) -> tuple[str, ...]:
        good, defects, lines = self.total(good=True), self.total(good=False), []
        if defects.parts:
            lines.append(
                f"Defects caught: {self.caught:.1%} of {defects.parts:,} "
                f"({len(defects.failed):,} fail, {len(defects.checked):,} to check)"
            )
        if good.parts:
            lines.append(
                f"False alarms: {self.false_alarms:.1%} of {good.parts:,} good parts "
                f"({len(good.failed):,} fail, and {len(good.checked):,} more to check)"
            )
        return (*lines, *([] if self.auroc is None else [f"AUROC: {self.auroc:.1%}"]))

    @property
    def paragraph(self) -> str:
        return " ".join(f"{line}." for line in self.summary)


@dataclass(frozen=True)
class Evaluation:
    """A labelled folder, scored by nearest class."""

    accuracy: Accuracy | None
    refused: int  # how many of the scored images would be answered unknown
    classes: tuple[ClassScore, ...]  # every class of the project, in its order
    cells: dict[tuple[int, int], tuple[str, ...]]  # (true, predicted) index -> image paths
    foreign: tuple[str, ...]  # folder names that are no class of the project
    skipped: tuple[Skipped, ...]  # unreadable, or a copy of a taught or scored picture
    counts: tuple[Counts, ...] = ()  # in a project that finds objects, whose accuracy is the mAP
    inspection: InspectionScore | None = None

    @property
    def count_error(self) -> float | None:
        """How far off the counts are, picture by picture and class by class, as a share."""
        objects = sum(one.objects for one in self.counts)
        return sum(one.miscounted for one in self.counts) / objects if objects else None
