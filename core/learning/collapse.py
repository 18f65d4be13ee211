"""The projection's second branch, which is fine-tuned on the stored shots of well-stocked classes.

One prototype can't follow a class that has several looks. This layer of radial units, one at each
shot, is fitted by ridge regression to send every shot to its class's corner of a simplex.
"""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import TINY, Bools, Floats, Ints, unit
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.spaces import parts_of

FEWEST_SHOTS = 8  # below this a prototype does as well
MOST_UNITS = 2000  # fitting takes their number cubed
RIDGE = 0.05
NARROWNESS = 1.0
NEIGHBOURS = 128  # units that are fitted again around a change, at least
LEAST_SPREAD = 0.1  # of the mean, so that a feature that hardly fires is not magnified


@dataclass(frozen=True, eq=False)
class Collapse:
    centre: Floats  # [D]
    scales: Floats  # [D]: so that a faint feature, such as a texture, counts too
    units: Floats  # [M, D]
    pulls: Floats  # [M, S]
    places: Ints  # [S]: the classes that it serves, among those that have pictures

    def __call__(self, embeddings: Floats, widths: tuple[int, ...], classes: int) -> Floats:
        """[N, C]: how far each class trails the leader. One that is not served trails by 0."""
        corners = self.answers(self.placed(embeddings, widths)) @ self.pulls
        behind = np.zeros((len(embeddings), classes), np.float32)
        behind[:, self.places] = corners - corners.max(axis=1, keepdims=True)
        return behind

    def placed(self, embeddings: Floats, widths: tuple[int, ...]) -> Floats:
        return directions((embeddings - self.centre) * self.scales, widths)

    def answers(self, directions: Floats) -> Floats:
        return np.exp(NARROWNESS * (directions @ self.units.T - 1))


@dataclass(frozen=True, eq=False)
class CollapseFit:
    collapse: Collapse
    rows: Ints  # [M]: the shots that the units lie at
    inverse: Floats  # [M, M], of the regression's matrix

    def without(self, left_out: Bools) -> Collapse:
        """What a fit without those shots would give, by the inverse of a block matrix."""
        gone, pulls = left_out[self.rows], self.collapse.pulls
        columns = self.inverse[:, gone]
        return replace(
            self.collapse, pulls=pulls - columns @ np.linalg.solve(columns[gone], pulls[gone])
        )


def directions(centred: Floats, widths: tuple[int, ...]) -> Floats:
    """Unit vectors in which every part has the same say."""
    return np.hstack([unit(part) for part in parts_of(centred, widths)]) * len(widths) ** -0.5


def fit_collapse(knowledge: Knowledge) -> CollapseFit | None:
    """None unless two classes have shots enough. Founders are not stored, so take no part."""
    places = np.flatnonzero((knowledge.founders == 0) & (knowledge.counts >= FEWEST_SHOTS))
    if not 1 < len(places) <= MOST_UNITS // FEWEST_SHOTS:
        return None
    members = [np.flatnonzero(knowledge.labels == place) for place in places]
    rows = np.concatenate([_spread(some, MOST_UNITS // len(places)) for some in members])
    centre = knowledge.means[places].mean(axis=0)
    centred = knowledge.shots[rows] - centre
    spreads = parts_of(centred.std(axis=0, keepdims=True), knowledge.widths)
    scales = 1 / np.hstack([part + LEAST_SPREAD * part.mean() + TINY for part in spreads])[0]
    units = directions(centred * scales, knowledge.widths)
    corners = _corners(np.searchsorted(places, knowledge.labels[rows]), len(places))
    collapse = Collapse(centre, scales, units, corners, places)
    inverse = np.linalg.inv(collapse.answers(units) + np.diag(RIDGE / knowledge.weights[rows]))
    return CollapseFit(replace(collapse, pulls=inverse @ corners), rows, inverse)


def nudged(start: Collapse, changes: Floats, corners: Ints, weights: Floats) -> Collapse:
    """Nearer to the fit that sends its units to their `corners`, after some have come or gone.

    One step of block Gauss-Seidel, which solves for the units that lie near those `changes`.
    """
    units, pulls, served = start.units, start.pulls.copy(), start.pulls.shape[1]
    nearness = (units @ changes.T).max(axis=1)
    block = np.argsort(-nearness, kind="stable")[: NEIGHBOURS + 3 * len(changes)]
    matrix = start.answers(units[block])
    matrix[np.arange(len(block)), block] += RIDGE / weights[block]
    errors = _corners(corners[block], served) - matrix @ pulls
    pulls[block] += np.linalg.solve(matrix[:, block], errors)
    return replace(start, pulls=pulls)


def _corners(numbers: Ints, count: int) -> Floats:
    return (numbers[:, None] == np.arange(count)).astype(np.float32) - 1 / count


def _spread(rows: Ints, most: int) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(np.int64)]
