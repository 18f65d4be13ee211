"""The spot check: a true figure for the user's own pictures, from a few picked at random."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Ints
from handful.core.common.snapshots import Accuracy, Snapshot, TradeOff
from handful.core.errors import HandfulError
from handful.core.learning.metrics import accuracy
from handful.core.review.results import Results, Status
from handful.core.storage.review_decisions import Drawn

OWN_WORD = 3  # the model's confidence counts as this many verified answers
NEAR_MISS = 0.2  # of familiarity, under the strictness; what is further off is unrelated
LEAST_NEAR_MISSES = 0.03, 0.2  # the shares of known pictures, and of untaught ones, that lie there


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


@dataclass(frozen=True)
class Outlook:
    """What accepting at a threshold would do."""

    taken: int
    undecided: int
    wrong: float  # how many of those taken are likely to be
    checked: int  # answers as confident that a spot check verified
    faults: int  # among those
    founded: bool  # on a spot check, or on accuracy figures for the classes answered
    strangers: int = 0  # of the wrong ones, those likely to be of classes that were never taught

    @property
    def estimate(self) -> str:
        if not self.founded:
            return "Handful can't tell how many of them are wrong."
        number = f"about {self.wrong:,.0f}" if self.wrong > 0.5 else "none"
        proviso = "" if self.checked or self.strangers else ", if Handful's confidence holds"
        return f"Likely to be wrong: {number}{proviso}."

    @property
    def basis(self) -> str:
        if self.checked:
            mended = " What you have taught since may have mended some." if self.faults else ""
            return (
                f"In your spot check, {self.faults} of {self.checked} answers as confident as "
                f"these were wrong.{mended}"
            )
        if not self.founded:
            return (
                "Their classes have no accuracy figure, so its confidence is untested. "
                "A spot check tells."
            )
        if self.strangers:
            return (
                f"About {self.strangers:,} seem to be of classes that were never taught, going by "
                "how many only just came out as unknown. That is rough: a spot check tells."
            )
        return (
            "It doesn't hold for classes and views that were never taught, so there may be "
            "many more. A spot check tells."
        )


def draw(among: Results, count: int, seed: int | None) -> dict[bytes, Drawn]:
    """By digest, from the answers that the user has not looked at."""
    rows = among.rows(Status.PREDICTED, Status.ACCEPTED)
    if count < 1:
        raise HandfulError("A spot check needs at least one picture.")
    if not len(rows):
        raise HandfulError("There is no answer to check. Add pictures, or teach a class first.")
    drawn: dict[bytes, Drawn] = {}
    for row in np.random.default_rng(seed).permutation(rows).tolist():
        if len(drawn) == count:
            break
        if digest := among.entries[row].digest:
            drawn[digest] = Drawn(among.classes[among.label[row]].id, float(among.confidence[row]))
    return drawn


def spot_check_of(results: Results) -> SpotCheck | None:
    if not results.drawn:
        return None
    verified = {r for r in results.drawn if results.status[r] in (Status.DECIDED, Status.IGNORED)}
    return SpotCheck(
        tuple(results.paths[row] for row in results.drawn),
        tuple(results.paths[row] for row in results.drawn if row not in verified),
        sum(_was_right(results, row) for row in verified),
    )


def outlook_of(among: Results, least: float, snapshot: Snapshot) -> Outlook:
    """A finished spot check of the same batches outweighs the model's word, if it is worse."""
    rows, check = among.confident(least), spot_check_of(among)
    strange = np.isin(rows, likely_strangers(among, snapshot.trade_offs, snapshot.strictness))
    doubt = float((1 - among.confidence[rows] * ~strange).mean(dtype=float)) if len(rows) else 0.0
    batches = set(np.unique(among.batch[rows]).tolist()) if check and not check.left else set()
    checked = [
        _was_right(among, row)
        for row, drawn in among.drawn.items()
        if drawn.confidence >= least and among.batch[row] in batches
    ]
    faults = checked.count(False)
    # Thirty answers can show that errors are common, but not that they are rarer than a few in 100.
    share = max(doubt, (faults + OWN_WORD * doubt) / (len(checked) + OWN_WORD))
    measured = {one.id for one in snapshot.classes if one.accuracy}
    tested = np.array([row.id in measured for row in among.classes], bool)[among.label[rows]]
    founded = bool(checked) or 2 * int(tested.sum()) >= len(rows)
    undecided = len(among.confident(0))
    counts = len(checked), faults, founded, int(strange.sum())
    return Outlook(len(rows), undecided, share * len(rows), *counts)


def likely_strangers(among: Results, trade_offs: Sequence[TradeOff], strictness: float) -> Ints:
    """The answered rows that are likeliest to be of untaught classes, as many as there seem to be.

    Where such pictures get a label, others of their kind only just fail to. How many for each comes
    from the project's own pictures, scored as if their classes had not been taught.
    """
    points = [one for one in trade_offs if one.unseen_refused is not None]
    if not points:
        return np.zeros(0, np.int64)
    bars, steps = (strictness - NEAR_MISS, strictness), [it.strictness for it in points]
    known = np.interp(bars, steps, [one.known_kept or 0 for one in points])
    strange = 1 - np.interp(bars, steps, [one.unseen_refused or 0 for one in points])
    answered, unknown = among.rows(Status.PREDICTED), among.rows(Status.UNKNOWN)
    usual, share = np.maximum((known[0] - known[1], strange[0] - strange[1]), LEAST_NEAR_MISSES)
    misses = (among.familiarity[unknown] >= bars[0]).sum() - usual * len(answered)
    count = max(misses, 0) * strange[1] / share
    return answered[np.argsort(among.familiarity[answered], kind="stable")[: round(count)]]


def _was_right(results: Results, row: int) -> bool:
    label = results.label[row]
    return bool(label >= 0 and results.classes[label].id == results.drawn[row].class_id)
