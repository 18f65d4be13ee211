"""The chain of layers from an embedding to the space where it is scored."""

from dataclasses import dataclass
from typing import Any, TypeVar

from handful.core.common.arrays import TINY, Floats, unit
from handful.core.learning.linear import IDENTITY, Linear
from handful.core.learning.method import Method
from handful.core.learning.projection import project

Vectors = TypeVar("Vectors")


def projection_input(method: Method, vectors: Vectors) -> Vectors:
    """The transform ends in L2 normalisation; without one, the projection takes raw embeddings.

    Takes NumPy arrays or torch tensors.
    """
    if method.transform == "none":
        return vectors
    x: Any = vectors
    return x / ((x * x).sum(-1)[..., None] + TINY) ** 0.5


@dataclass(frozen=True, eq=False)
class Foundation:
    """What the base session learned. It never changes afterwards; an empty start has none."""

    centre: Floats | None = None  # [D]
    transform: Linear = IDENTITY
    projection: Linear = IDENTITY
    images: int = 0  # how many it learned from
    # Measured on images that it had not learned from
    trials: int = 0
    likeness: float = 0.0
    sharpness: float = 0.0

    @classmethod
    def untrained(cls, projection: Floats | None) -> "Foundation":
        """`projection` is one that was meta-trained with its backbone."""
        return cls(projection=Linear(projection))

    def __call__(self, embeddings: Floats) -> Floats:
        return self.transform(embeddings if self.centre is None else embeddings - self.centre)


@dataclass(frozen=True, eq=False)
class SessionLayers:
    """What follows the foundation's transform, and is fitted again at every session."""

    method: Method
    whitening: Linear
    projection: Linear

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Unit vectors after the transform, and after the projection."""
        whitened = self.whitening(vectors)
        transformed = unit(whitened)
        if self.method.projection == "none":
            return transformed, transformed
        return transformed, project(self.projection, projection_input(self.method, whitened))
