"""The unknown rule, which needs no negative examples.

Familiarity is a cosine to a class's prototype, on a scale where 0 is an unrelated picture, 1 is a
typical one of the class, and a half is about the least that its own pictures reach.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.learning.likeness import USUAL_LIKENESS, expected_cosine, pooled_likeness

DEFAULT_STRICTNESS = 0.5
MOST_LIKENESS = 0.8  # shots that are all but the same say little of the next picture
SPREAD, SPREAD_SHOTS = 0.4, 8  # the prior deviation, of 1 less the likeness; what it counts for
DRIFT = 0.08  # the deviation that another day adds, which no shot can show
DEVIATIONS = 1.6  # from the shots' mean down to the edge
HIGHEST_EDGE = 0.86


def least_familiarity(strictness: float) -> float:
    """The familiarity under which an image is unknown."""
    return -np.inf if strictness == 0 else strictness


class Own(NamedTuple):
    """N shots out of fold, each against its own class."""

    labels: Ints
    counts: Ints  # of the scenes behind that prototype
    weights: Floats
    closeness: Floats
    by_name: Floats  # the familiarity that its name gives


@dataclass(frozen=True, eq=False)
class Familiarity:
    floors: Floats  # [K]: the closeness of an unrelated picture to each class
    typicals: Floats  # [K]: the closeness of its own pictures
    likeness: float  # of a class that the base has not measured
    name_share: float
    edge: float  # where the half lies, of the way from a floor to what is typical

    def __call__(self, closeness: Floats, by_name: Floats | None) -> Floats:
        xp, seen = closeness.__array_namespace__(), self.scaled(closeness, by_name)
        within = 0.5 + (seen - self.edge) / (2 - 2 * self.edge)
        return xp.where(seen < self.edge, seen / (2 * self.edge), within)

    def scaled(self, closeness: Floats, by_name: Floats | None) -> Floats:
        seen = (closeness - self.floors) / (self.typicals - self.floors)
        return seen if by_name is None else seen + self.name_share * (by_name - seen)

    def of_classes(self, floors: Floats, counts: Ints, each: Floats | None = None) -> "Familiarity":
        """The same rule for other classes. `each` is a likeness of a class's own, or 0."""
        likeness = self.likeness if each is None else np.where(each > 0, each, self.likeness)
        floors = floors.clip(0, 0.999)
        above = expected_cosine(np.minimum(likeness, MOST_LIKENESS), counts)
        return replace(self, floors=floors, typicals=floors + (1 - floors) * above)


def fit_familiarity(
    own: Own, floors: Floats, counts: Ints, base: float, each: Floats, name_share: float
) -> Familiarity:
    """`base` is the likeness that the base measured, and `each` [K] that of its classes; or 0."""
    above = 1 - (1 - own.closeness) / (1 - floors.clip(0, 0.999)[own.labels])
    likeness = pooled_likeness(above, own.counts, own.weights, base or USUAL_LIKENESS)
    rule = Familiarity(floors, floors, likeness, name_share, DEFAULT_STRICTNESS)
    if len(above):
        fewer = rule.of_classes(floors[own.labels], own.counts, each[own.labels])
        seen, weights = fewer.scaled(own.closeness, own.by_name), own.weights
        total = weights.sum() + SPREAD_SHOTS
        mean = (weights @ seen + SPREAD_SHOTS) / total
        squares = weights @ (seen - mean) ** 2 + SPREAD_SHOTS * (SPREAD * (1 - likeness)) ** 2
        edge = mean - DEVIATIONS * np.sqrt(squares / total + DRIFT**2)
        rule = replace(rule, edge=float(np.clip(edge, DEFAULT_STRICTNESS, HIGHEST_EDGE)))
    return rule.of_classes(floors, counts, each)
