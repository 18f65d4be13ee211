"""The spot check: a true figure for the user's own pictures, from a few picked at random."""

from dataclasses import dataclass

import numpy as np

from handful.core.common.snapshots import Accuracy
from handful.core.errors import HandfulError
from handful.core.learning.metrics import accuracy
from handful.core.review.results import Results, Status


@dataclass(frozen=True)
class SpotCheck:
    """An answer counts as right if the user then gave the picture the class that it had."""

    paths: tuple[str, ...]  # in the order drawn
    left: tuple[str, ...]  # those yet to be confirmed, corrected or ignored
    right: int

    @property
    def accuracy(self) -> Accuracy | None:
        """None until all are verified: those that are quick to verify are no fair sample."""
        return None if self.left else accuracy(self.right, len(self.paths))

    def __str__(self) -> str:
        drawn = len(self.paths)
        if (figure := self.accuracy) is None:
            return f"Spot check: {drawn - len(self.left)} of {drawn} verified."
        return (
            f"Spot check: {self.right} of {drawn} answers were right. That is {figure.value:.0%}; "
            f"for all that they were drawn from, likely {figure.low:.0%} to {figure.high:.0%}."
        )


def draw(among: Results, count: int, seed: int | None) -> dict[bytes, int]:
    """The class's id by digest, for answers that the user has not looked at."""
    rows = among.rows(Status.PREDICTED, Status.ACCEPTED)
    if count < 1:
        raise HandfulError("A spot check needs at least one picture.")
    if not len(rows):
        raise HandfulError("There is no answer to check. Add pictures, or teach a class first.")
    drawn: dict[bytes, int] = {}
    for row in np.random.default_rng(seed).permutation(rows).tolist():
        if len(drawn) == count:
            break
        if digest := among.entries[row].digest:
            drawn[digest] = among.classes[among.label[row]].id
    return drawn


def spot_check_of(results: Results) -> SpotCheck | None:
    if not results.drawn:
        return None
    verified = {r for r in results.drawn if results.status[r] in (Status.DECIDED, Status.IGNORED)}
    return SpotCheck(
        tuple(results.paths[row] for row in results.drawn),
        tuple(results.paths[row] for row in results.drawn if row not in verified),
        sum(int(results.label[row] == results.drawn[row]) for row in verified),
    )
