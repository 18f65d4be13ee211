"""The latest session in plain words: did the old classes hold, and were the new ones learned?"""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from handful.core.common.snapshots import ClassInfo, Snapshot

Grade = Literal["good", "fair", "poor", "none"]

SERIES = {"all": "All classes", "base": "Starting classes", "new": "Added classes"}
HELD, MOSTLY_HELD = 0.01, 0.05  # the most that the old classes lose
LEARNED, PARTLY_LEARNED = 0.8, 0.5  # the least that the new ones reach


class Finding(NamedTuple):
    sentence: str
    grade: Grade
    is_new: bool
    value: float | None = None  # the mean over the classes that have a figure
    before: float | None = None
    estimated: bool = False


def findings(snapshot: Snapshot) -> list[Finding]:
    """Nothing before a first figure. A base's bare names don't count as old classes."""
    if not snapshot.sessions or snapshot.sessions[-1].all is None:
        return []
    *earlier, latest = snapshot.sessions
    old = [one for one in snapshot.classes if one.session < latest.number and one.accuracy]
    new = [one for one in snapshot.classes if one.session == latest.number]
    before = earlier[-1].all.value if earlier and earlier[-1].all else None
    return [*([_of_old(old, before)] if old else []), *([_of_new(new)] if new else [])]


def _of_old(classes: Sequence[ClassInfo], before: float | None) -> Finding:
    value, estimated = _mean(classes)
    subject = f"The {len(classes):,} old classes" if len(classes) > 1 else "The old class"
    if before is None:
        return Finding(subject, "none", False, value, None, estimated)
    grade: Grade
    if (lost := round(before - value, 6)) <= HELD:
        verb, grade = "improved" if lost < -HELD else "held", "good"
    else:
        verb, grade = ("mostly held", "fair") if lost <= MOSTLY_HELD else ("lost ground", "poor")
    return Finding(f"{subject} {verb}", grade, False, value, before, estimated)


def _of_new(classes: Sequence[ClassInfo]) -> Finding:
    scored = [one for one in classes if one.accuracy]
    told, is_new = scored or classes, classes[0].session > 0
    subject = f"The {len(told):,} {'new' if is_new else 'starting'} classes"
    subject += " that could be tested" * (len(told) < len(classes))
    subject, was = (f"“{told[0].name}”", "was") if len(told) == 1 else (subject, "were")
    if not scored:
        return Finding(f"{subject} can’t be tested yet", "none", is_new)
    value, estimated = _mean(scored)
    grade: Grade
    if value >= LEARNED:
        verb, grade = "learned", "good"
    else:
        verb, grade = (
            ("partly learned", "fair") if value >= PARTLY_LEARNED else ("barely learned", "poor")
        )
    return Finding(f"{subject} {was} {verb}", grade, is_new, value, None, estimated)


def _mean(classes: Sequence[ClassInfo]) -> tuple[float, bool]:
    figures = [one.accuracy for one in classes if one.accuracy]
    return fmean(one.value for one in figures), any(one.estimated for one in figures)
