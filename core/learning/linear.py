"""The bias-free linear layer that the transform and the projection are made of."""

from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Floats, dot


@dataclass(frozen=True, eq=False)
class Linear:
    """`x @ (dense + down @ up)`. No `dense` is the identity; no `down` and `up`, no change to it.

    What a few shots change has low rank, and is far quicker to fit and to store as two factors.
    """

    dense: Floats | None = None  # [in, out]
    down: Floats | None = None  # [in, rank]
    up: Floats | None = None  # [rank, out]

    def __call__(self, vectors: Floats) -> Floats:
        mapped = vectors if self.dense is None else dot(vectors, self.dense)
        if self.down is None or self.up is None:
            return mapped
        return mapped + dot(dot(vectors, self.down), self.up)

    def plus(self, down: Floats, up: Floats) -> "Linear":
        """This layer with `down @ up` added, in whichever form is smaller."""
        if self.down is not None and self.up is not None:
            down, up = np.hstack([self.down, down]), np.vstack([self.up, up])
        if down.size + up.size < len(down) * up.shape[1]:
            return Linear(self.dense, np.ascontiguousarray(down), np.ascontiguousarray(up))
        start = np.eye(len(down), dtype=np.float32) if self.dense is None else self.dense
        return Linear(start + down @ up)


IDENTITY = Linear()
