"""Names as evidence: each is trusted as far as its class's pictures bear it out."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks, softmax, unit
from handful.core.learning.knowledge import Knowledge

NAME_SHARPNESS = 110.0  # from an image-text network's cosines to logits
BENEFIT = 5.0  # in logits: how much a class of one shot prefers its own name to any other
FULL_AGREEMENT = 0.5  # of the way from chance to certainty, at which names are wholly trusted


@dataclass(frozen=True, eq=False)
class Names:
    start: int  # where in an embedding the part lies that names are compared with
    vectors: Floats  # [K, T]; T is 0 where there are no names
    blank: Bools  # [K]: classes with neither a picture nor a name that has been read

    @classmethod
    def none(cls, blank: Bools) -> "Names":
        return cls(0, np.zeros((len(blank), 0), np.float32), blank)

    @cached_property
    def read(self) -> Bools:
        return np.count_nonzero(self.vectors, axis=1) > 0

    def __call__(self, embeddings: Floats) -> Floats:
        """[N, K]: the cosine of each image to each name, and -1 to a blank class."""
        worded = embeddings[:, self.start : self.start + self.vectors.shape[1]]
        return unit(worded) @ self.vectors.T - self.blank


class NameFit(NamedTuple):
    names: Names
    trust: float  # from 0 to 1: how well the names tell the classes that have pictures apart
    borne_out: Floats  # [C], from 0 to 1: how far each of those classes keeps its own name


def fit_names(knowledge: Knowledge) -> NameFit:
    """A class whose pictures belie its name borrows the names that they do look like.

    It then ties with those classes on names, and the pictures decide.
    """
    named = np.count_nonzero(knowledge.names, axis=1) > 0
    pictured = np.flatnonzero(knowledge.counts)
    blank = knowledge.counts == 0
    if knowledge.worded is None or not named.any():
        return NameFit(Names.none(blank), 0.0, np.zeros(len(pictured), np.float32))
    start, blank = sum(knowledge.widths[: knowledge.worded]), blank & ~named
    spoken = Names(start, knowledge.names, blank)
    vectors, borne_out, right = knowledge.names.copy(), np.zeros(len(pictured), np.float32), 0.0
    for rows in blocks(len(pictured), knowledge.classes):
        labels = pictured[rows]
        logits = name_logits(spoken, knowledge.means[labels])
        right += float(softmax(logits[:, pictured]).diagonal(rows.start).sum())
        vectors[labels], borne_out[rows] = borrowed(
            spoken, logits, labels, knowledge.counts[labels]
        )
    agreement = (right - 1) / (len(pictured) - 1) if len(pictured) > 1 else 0.0
    return NameFit(
        Names(start, vectors, blank), min(max(agreement / FULL_AGREEMENT, 0), 1), borne_out
    )


def name_logits(spoken: Names, means: Floats) -> Floats:
    """[N, K]: how well each name, as it was read, fits these prototypes."""
    logits = NAME_SHARPNESS * spoken(means)
    logits[:, ~spoken.read] = -1e4
    return logits


def borrowed(spoken: Names, logits: Floats, labels: Ints, counts: Ints) -> tuple[Floats, Floats]:
    """From some classes' `name_logits`, their vectors [N, T] and their own names' share."""
    own, logits = (np.arange(len(labels)), labels), logits.copy()
    logits[own] += BENEFIT / counts
    shares = softmax(logits)
    return shares @ spoken.vectors, shares[own]
