"""What an inspection says of a part, and of itself. Free of heavy imports."""

from dataclasses import dataclass

from handful.core.common.boxes import Box

VERDICTS = PASS, CHECK, FAIL = "pass", "check", "fail"  # a head and an export give the index
FEWEST_PARTS = 4  # for a forecast
_GOOD_NAMES = frozenset({"good", "good part", "good parts", "ok", "pass"})


def means_good(name: str) -> bool:
    return name.casefold().replace("_", " ") in _GOOD_NAMES


def defect_name(label: str | None) -> str:
    return label or "New defect"


def finding(verdict: str, label: str | None) -> str:
    """What goes with a verdict, in a word or two."""
    if verdict == CHECK:
        return f"Perhaps {label}" if label else "A near miss"
    return defect_name(label)


@dataclass(frozen=True)
class Forecast:
    """What to expect of new good parts, as shares, once so many have been taught."""

    good_parts: int
    checked: float
    failed: float


@dataclass(frozen=True)
class Inspection:
    now: Forecast
    later: Forecast  # with more good parts
    region: Box | None  # the only part of each picture that is looked at
    tiles: tuple[int, int]  # across and down
    shifts: tuple[str, ...]  # when each begins, such as "06:00"

    @property
    def view(self) -> str:
        across, down = self.tiles
        what = "The region that was drawn" if self.region else "The whole picture"
        return f"{what} is inspected{f', in {across} x {down} tiles' * (across * down > 1)}."

    @property
    def outlook(self) -> str:
        now, later = self.now, self.later
        if now.good_parts < FEWEST_PARTS:
            return "Too few good parts to say how many will be stopped. Teach five at least."
        more = (
            f" With {later.good_parts:,} good parts taught instead of {now.good_parts:,}, that "
            f"would be {_of_100(later.failed)} and {_of_100(later.checked)}."
        )
        return (
            f"Of 100 good parts, expect about {_of_100(now.failed)} to fail and "
            f"{_of_100(now.checked)} to need a check.{more * (later != now)}"
        )


@dataclass(frozen=True)
class Part:
    """A row of the record. Nothing changes it once it is written."""

    number: int
    time: str  # ISO, with the offset from UTC
    shift: str  # the day and time at which it began
    path: str
    verdict: str
    label: str | None  # as the class was called then
    confidence: float | None
    box: Box | None
    error: str | None
    model: str  # the project's revision, and a checksum of all that shaped the verdict

    @property
    def finding(self) -> str:
        return self.error or finding(self.verdict, self.label)


@dataclass(frozen=True)
class Totals:
    shift: str
    passed: int = 0
    checked: int = 0  # those that could not be judged too
    failed: int = 0
    defects: tuple[tuple[str | None, int], ...] = ()  # the failed by label, the commonest first

    @property
    def parts(self) -> int:
        return self.passed + self.checked + self.failed

    @property
    def listed_defects(self) -> str:
        return ", ".join(f"{defect_name(label)} {count:,}" for label, count in self.defects)


def _of_100(share: float) -> str:
    return f"{100 * share:.1f}" if 0 < share < 0.0095 else f"{100 * share:.0f}"
