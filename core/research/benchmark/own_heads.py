"""A researcher's own head, entered like any rival."""

import copy
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from handful.core.common.arrays import Floats, Ints
from handful.core.errors import HandfulError
from handful.core.jobs import UNWATCHED, Job
from handful.core.research.rivals import Answers, Rival


class OwnHead(Protocol):
    def learn(self, embeddings: Floats, labels: Ints, /) -> object:
        """One session, the base first. Labels count from 0 in the order that classes arrive."""

    def scores(self, embeddings: Floats, /) -> ArrayLike:
        """[images, classes so far]. The highest wins; rows of probabilities are confidences too."""


def check_head(name: str, head: object) -> None:
    if isinstance(head, type) or not all(hasattr(head, it) for it in ("learn", "scores")):
        raise HandfulError(
            f"The head {name} must be an object, not a class, with the methods "
            "learn(embeddings, labels) and scores(embeddings)."
        )


class Guest(Rival):
    """Works on copies, so that the head may change itself and what it is given."""

    def __init__(self, name: str, head: OwnHead) -> None:
        super().__init__()
        self._name, self._head, self._classes = name, copy.deepcopy(head), 0

    def learn(self, inputs: Floats, labels: Ints, job: Job = UNWATCHED) -> None:
        self._classes = int(labels.max()) + 1
        self._head.learn(inputs, labels.copy())

    def answer(self, inputs: Floats) -> Answers:
        scores, shape = np.asarray(self._head.scores(inputs)), (len(inputs), self._classes)
        if scores.shape != shape or np.isnan(scores).any():
            given = "NaN" if scores.shape == shape else f"the shape {scores.shape}"
            raise HandfulError(
                f"The scores of {self._name} have {given}. Give a number for each image and each "
                f"class so far: here {shape}."
            )
        are_chances = scores.min() >= 0 and np.allclose(scores.sum(1), 1, atol=1e-3)
        return Answers(scores.argmax(1), scores.max(1) if are_chances else None)

    def fork(self) -> Self:
        fork = super().fork()
        fork._head = copy.deepcopy(self._head)
        return fork
