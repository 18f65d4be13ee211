"""From a flaw to a verdict. The logarithm of a good part's flaw follows a logistic distribution.

Its spread comes from the good parts, each compared with the others. The limits lie at the shares of
good parts that may be checked and may fail, which shrink as more parts show what is good.
"""

import math
from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import TINY, Bools, Floats, Ints
from handful.core.common.verdicts import VERDICTS, Forecast

USUAL_SPREAD, SPREAD_PARTS = 0.17, 2  # a deviation, and how many parts it counts for
# The share at five parts, the power of their number by which it shrinks, and its bounds.
STOPPED = 0.235, 0.37, 0.05, 0.4
FAILED = 0.035, 0.7, 0.003, 0.06
PASS_SCALE, FAIL_SCALE = 0.66, 0.78  # of the logistic distribution, in deviations
EVEN, SLOPE = 1.15, 1.3  # in deviations
MOST_PARTS = 100  # that an inspector keeps patches of
_RULED_OUT = -1e4


@dataclass(frozen=True, eq=False)
class Limits:
    passing: Bools  # [K]
    alone: bool  # no class fails
    good_parts: int
    check: float  # at the usual strictness
    fail: float
    even: float  # where good and bad are as likely, were they as common
    slope: float  # logits for a unit

    @property
    def goal(self) -> int:
        """A number of good parts that would make a difference."""
        return next((it for it in (20, 50) if it >= 2 * self.good_parts), MOST_PARTS)

    def weigh(
        self, logits: Floats, familiarity: Floats, flaws: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Named defects can speak against a part [N, 1], and never for it."""
        xp = logits.__array_namespace__()
        good, bad = (
            xp.max(xp.where(side, logits, _RULED_OUT), axis=1, keepdims=True)
            for side in (self.passing, ~self.passing)
        )
        odds = self._odds(flaws)
        odds = xp.minimum(odds, (odds + good - bad) / 2)
        logits = xp.where(self.passing, logits - good + odds, logits - bad)
        own = 1 - flaws / (self.check + xp.abs(flaws))
        return logits, xp.where(self.passing, own, familiarity), flaws

    def belonging(self, best: Ints, flaws: Floats, otherwise: Floats) -> Floats:
        """[N, 1]: the chance that a part is of any class."""
        xp = flaws.__array_namespace__()
        if self.alone:
            return (1 + xp.tanh(self._odds(flaws) / 2)) / 2
        return xp.where(xp.take(self.passing, best[:, 0], axis=0)[:, None], 1.0, otherwise)

    def admits(self, best: Ints, familiarity: Floats) -> Bools:
        """[N]. However lax the strictness, a part that would fail is not a good one."""
        passing = familiarity.__array_namespace__().take(self.passing, best, axis=0)
        return ~passing | (familiarity > self.check / (self.check + self.fail))

    def verdicts(self, best: Ints, known: Bools, flaws: Floats) -> Ints:
        """[N]: places among `VERDICTS`."""
        xp, (passed, checked, failed) = flaws.__array_namespace__(), range(len(VERDICTS))
        stopped = checked + xp.astype(flaws > self.fail, xp.int64) * (failed - checked)
        return xp.where(known & xp.take(self.passing, best, axis=0), passed, stopped)

    def _odds(self, flaws: Floats) -> Floats:
        return self.slope * (self.even - flaws)


def fit_limits(passing: Bools, flaws: Floats, weights: Floats, good_parts: int) -> Limits:
    """`flaws` are the logarithms of the good parts' own, out of fold."""
    count = max(float(weights.sum()), 1)
    squares = weights @ np.square(flaws - weights @ flaws / count) + SPREAD_PARTS * USUAL_SPREAD**2
    spread = math.sqrt(squares / (count - 1 + SPREAD_PARTS) * (1 + 1 / count))
    check = spread * PASS_SCALE * _logit(_share(good_parts, *STOPPED))
    fail = spread * FAIL_SCALE * _logit(_share(good_parts, *FAILED))
    even = max(EVEN * spread, check)
    return Limits(passing, bool(passing.all()), good_parts, check, fail, even, SLOPE / spread)


def forecast(good_parts: int, strictness: float) -> Forecast:
    limit = _logit(_share(good_parts, *STOPPED)) * (1 - strictness) / max(strictness, TINY)
    stopped, failed = (1 - math.tanh(limit / 2)) / 2, _share(good_parts, *FAILED)
    return Forecast(good_parts, max(stopped - failed, 0), failed)


def _share(good_parts: int, at_five: float, power: float, least: float, most: float) -> float:
    return float(np.clip(at_five * (5 / good_parts) ** power, least, most))


def _logit(beyond: float) -> float:
    return math.log(1 / beyond - 1)
