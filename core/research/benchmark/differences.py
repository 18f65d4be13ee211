"""The difference between two methods that were given the same draws."""

import hashlib
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from handful.core.research.data.protocol import Plan


@dataclass(frozen=True)
class Difference:
    """In points, with a 95% interval from Student's t over the draws. One draw gives none."""

    mean: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def paired(cls, first: Sequence[float], second: Sequence[float]) -> "Difference":
        from scipy.special import stdtrit

        gaps = [one - other for one, other in zip(first, second, strict=True)]
        mean, count = statistics.fmean(gaps), len(gaps)
        if count < 2:
            return cls(mean)
        reach = float(stdtrit(count - 1, 0.975)) * statistics.stdev(gaps) / count**0.5
        return cls(mean, mean - reach, mean + reach)

    def interval(self, digits: int = 2) -> str:
        return "" if self.low is None else f"{self.low:+z.{digits}f} to {self.high:+z.{digits}f}"

    def text(self, digits: int = 2) -> str:
        interval = self.interval(digits)
        return f"{self.mean:+z.{digits}f}" + f" ({interval})" * bool(interval)

    def __str__(self) -> str:
        return self.text()


def draw_digests(plan: Plan, images: Sequence[bytes]) -> tuple[str, ...]:
    """For each draw, a hash of which images each session teaches and scores, as which classes.

    `images` are the digests of the sources' contents, so a data set may move but not change.
    """
    digests = []
    for draw in range(len(plan.draws)):
        digest = hashlib.sha256()
        for split in (half for it in plan.sessions(draw) for half in (it.train, it.test)):
            digest.update(str(split.labels.tolist()).encode())
            digest.update(b"".join(images[row] for row in split.rows))
        digests.append(digest.hexdigest()[:16])
    return tuple(digests)
