"""A glance: the answer of one network alone, which stands where it is sure enough.

The other network need not then see the picture. Between sure and unsure the two answers are
mixed, so that runtimes which differ by a rounding give nearly the same figures.
"""

from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Floats
from handful.core.learning.scoring import Scorer, Verdicts, least_familiarity
from handful.core.learning.trials import Trials

FAMILIAR = (0.7, 0.8)  # between these familiarities a glance goes from no say to all of it
HESITATION = 0.4  # how far past its bar a doubt may go, as a share, before the glance has no say
LEAST_DOUBT = 1e-3  # so that a bar can be set under any doubt, and well above rounding


@dataclass(frozen=True, eq=False)
class Glance:
    """Only a head whose K classes all have pictures has one."""

    part: int
    scorer: Scorer  # of that part alone; names have a weight only if they are in its space
    wariness: Floats  # [K]: how much the chance of each rival counts as doubt
    bars: Floats  # [K]: the most doubt with which a picture may be given to each class

    def of(self, trials: Trials) -> Trials:
        """Trials of every part, as the glance sees them."""
        return one_part(trials, self.part)

    def doubts(self, verdicts: Verdicts) -> Floats:
        own = verdicts.confidence * self.wariness[verdicts.best]
        return np.add(verdicts.probabilities @ self.wariness - own, LEAST_DOUBT, dtype=np.float32)

    def say(self, verdicts: Verdicts) -> Floats:
        """[N]: its own verdicts' share of each answer. At 1 the other part is not needed."""
        sure = 1 + (1 - self.doubts(verdicts) / self.bars[verdicts.best]) / HESITATION
        familiar = (verdicts.familiarity - FAMILIAR[0]) / (FAMILIAR[1] - FAMILIAR[0])
        return np.minimum(sure, familiar).clip(0, 1)

    def mixed(self, own: Verdicts, full: Verdicts, strictness: float) -> Verdicts:
        say = self.say(own)
        chances = say[:, None] * own.probabilities + (1 - say[:, None]) * full.probabilities
        familiarity = say * own.familiarity + (1 - say) * full.familiarity
        known = familiarity >= least_familiarity(strictness)
        return Verdicts(chances, chances.argmax(axis=1), chances.max(axis=1), familiarity, known)


def one_part(trials: Trials, part: int) -> Trials:
    """With nothing from the other part, nor from the second branch, which uses both."""
    nothing = np.broadcast_to(np.float32(0), trials.collapsed.shape)
    closeness, cosines = trials.closeness[:, part : part + 1], trials.cosines[:, part : part + 1]
    rows = trials.rows, trials.labels, trials.support, trials.weights
    return Trials(*rows, closeness, cosines, nothing, trials.naming)
