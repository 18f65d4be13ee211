"""The chain of layers from an embedding to the space where it is scored.

An embedding may be several parts side by side, such as one for each network. Each has its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from handful.core.common.arrays import TINY, Floats, unit
from handful.core.learning.linear import IDENTITY, Linear
from handful.core.learning.method import Method
from handful.core.learning.projection import project

Vectors = TypeVar("Vectors")


def parts_of(embeddings: Floats, widths: Sequence[int]) -> list[Floats]:
    return np.split(embeddings, np.cumsum(widths)[:-1], axis=1)


def projection_input(method: Method, vectors: Vectors) -> Vectors:
    """The transform ends in L2 normalisation; without one, the projection takes raw embeddings.

    Takes NumPy arrays or torch tensors.
    """
    if method.transform == "none":
        return vectors
    x: Any = vectors
    return x / ((x * x).sum(-1)[..., None] + TINY) ** 0.5


@dataclass(frozen=True, eq=False)
class Footing:
    """What the base session learned of one part."""

    centre: Floats | None = None  # [D]
    transform: Linear = IDENTITY
    projection: Linear = IDENTITY
    images: int = 0  # how many it learned from
    # Measured on images that it had not learned from
    trials: int = 0
    likeness: float = 0.0
    sharpness: float = 0.0

    def __call__(self, embeddings: Floats) -> Floats:
        return self.transform(embeddings if self.centre is None else embeddings - self.centre)


@dataclass(frozen=True, eq=False)
class Foundation:
    """What the base session learned. It never changes afterwards; an empty start has none."""

    footings: tuple[Footing, ...] = ()

    @classmethod
    def untrained(cls, projection: Floats | None) -> "Foundation":
        """`projection` is one that was meta-trained with its backbone."""
        return cls((Footing(projection=Linear(projection)),))

    def footing(self, part: int) -> Footing:
        return self.footings[part] if part < len(self.footings) else Footing()

    def __call__(self, embeddings: Floats, widths: Sequence[int]) -> list[Floats]:
        return [self.footing(at)(part) for at, part in enumerate(parts_of(embeddings, widths))]


@dataclass(frozen=True, eq=False)
class SessionLayers:
    """What follows one footing's transform, and is fitted again at every session."""

    method: Method
    whitening: Linear
    projection: Linear
    centre: Floats | None = None  # taken off before the projection

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Unit vectors after the transform, and after the projection."""
        whitened = self.whitening(vectors)
        transformed = unit(whitened)
        if self.method.projection == "none":
            return transformed, transformed
        centred = whitened if self.centre is None else whitened - self.centre
        return transformed, project(self.projection, projection_input(self.method, centred))


@dataclass(frozen=True, eq=False)
class Chain:
    """The layers of all P parts, and the C classes that have pictures."""

    foundation: Foundation
    widths: tuple[int, ...]
    layers: tuple[SessionLayers, ...]
    means: Floats  # [C, D]: the stored prototypes, before any layer

    @property
    def method(self) -> Method:
        return self.layers[0].method

    @cached_property
    def prototypes(self) -> list[tuple[Floats, Floats]]:
        return self.spaces(self.means)

    def knowing(self, means: Floats, prototypes: list[tuple[Floats, Floats]]) -> "Chain":
        """The same layers, with classes whose `prototypes` have been worked out already."""
        chain = replace(self, means=means)
        vars(chain)["prototypes"] = prototypes
        return chain

    def spaces(self, embeddings: Floats) -> list[tuple[Floats, Floats]]:
        """For each part, unit vectors [N, d] after the transform, and after the projection."""
        moved = self.foundation(embeddings, self.widths)
        return [layers(part) for layers, part in zip(self.layers, moved, strict=True)]

    def cosines(self, embeddings: Floats, only: int | None = None) -> tuple[Floats, Floats]:
        """To each prototype, [N, P, C]: after the transform, and after the projection.

        With `only`, the embeddings are that part alone.
        """
        if only is None:
            pairs = list(zip(self.spaces(embeddings), self.prototypes, strict=True))
        else:
            moved = self.foundation.footing(only)(embeddings)
            pairs = [(self.layers[only](moved), self.prototypes[only])]
        closeness, cosines = (
            np.stack([asked[stage] @ prototypes[stage].T for asked, prototypes in pairs], axis=1)
            for stage in (0, 1)
        )
        return closeness, np.abs(cosines) if self.method.even_scores else cosines
