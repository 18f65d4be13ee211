"""Names as evidence: each is trusted as far as its class's pictures bear it out."""

from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Floats, softmax, unit
from handful.core.learning.knowledge import Knowledge

NAME_SHARPNESS = 100.0  # an image-text network's own scale, from cosines to logits
BENEFIT = 4.0  # in logits: how much a class of one shot prefers its own name to any other
DEBIAS = 0.0
POWER = 1.0


@dataclass(frozen=True, eq=False)
class Names:
    start: int  # where in an embedding the part lies that names are compared with
    vectors: Floats  # [K, T]; T is 0 where there are no names
    offsets: Floats  # [K]: how much each name leans towards all the project's pictures alike

    @classmethod
    def none(cls, classes: int) -> "Names":
        return cls(0, np.zeros((classes, 0), np.float32), np.zeros(classes, np.float32))

    def __call__(self, embeddings: Floats) -> Floats:
        """[N, K]: the cosine of each image to each name."""
        worded = embeddings[:, self.start : self.start + self.vectors.shape[1]]
        return unit(worded) @ self.vectors.T - self.offsets


def fit_names(knowledge: Knowledge) -> tuple[Names, float]:
    """The names to score by, and how well they tell the pictured classes apart, from 0 to 1.

    A class whose pictures belie its name borrows the names that they do look like. It then ties
    with those on names, and the pictures decide.
    """
    named, pictured = (
        np.count_nonzero(knowledge.names, axis=1) > 0,
        np.flatnonzero(knowledge.counts),
    )
    if knowledge.worded is None or not named.any():
        return Names.none(knowledge.classes), 0.0
    start = sum(knowledge.widths[: knowledge.worded])
    given = Names(start, knowledge.names, np.zeros(knowledge.classes, np.float32))
    if not len(pictured):
        return given, 0.0
    cosines, offsets = given(knowledge.means[pictured]), given.offsets.copy()
    if len(both := pictured[named[pictured]]) > 2:
        leanings = cosines[:, both].mean(axis=0)
        offsets[both] = DEBIAS * (leanings - leanings.mean())
    logits = np.where(named, NAME_SHARPNESS * (cosines - offsets), np.float32(-1e4))
    own = np.arange(len(pictured)), pictured
    agreement = 0.0
    if len(pictured) > 1:
        right = softmax(logits[:, pictured]).diagonal().mean()
        agreement = max(0.0, float(right * len(pictured) - 1) / (len(pictured) - 1))
    logits[own] += BENEFIT / knowledge.counts[pictured] ** POWER
    shares, vectors = softmax(logits), knowledge.names.copy()
    vectors[pictured], offsets[pictured] = shares @ knowledge.names, shares @ offsets
    return Names(start, vectors, offsets), agreement
