"""Images compared with the classes as strangers: the evidence behind every answer and figure."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Trials:
    """N images, in P parts, against K classes of which C have pictures."""

    rows: Ints  # [N], into the shots
    labels: Ints  # [N]
    support: Ints  # [N]: how many images made its own class's prototype
    weights: Floats  # [N]: a class's images of one scene share a weight of 1
    closeness: Floats  # [N, P, C]: cosines after the transform
    cosines: Floats  # [N, P, C]: cosines after the projection
    collapsed: Floats  # [N, C]: what the projection's second branch says
    naming: Floats  # [N, K]: cosines to the names

    @classmethod
    def of(
        cls, cosines: tuple[Floats, Floats], collapsed: Floats | None, naming: Floats, labels: Ints
    ) -> "Trials":
        rows, ones = np.arange(len(labels)), np.ones(len(labels), np.float32)
        collapsed = np.zeros_like(cosines[1][:, 0]) if collapsed is None else collapsed
        return cls(rows, labels, np.ones_like(rows), ones, *cosines, collapsed, naming)

    @staticmethod
    def joined(parts: Sequence["Trials"]) -> "Trials":
        names = [field.name for field in fields(parts[0])]
        return type(parts[0])(
            *(np.concatenate([getattr(part, name) for part in parts]) for name in names)
        )

    def only(self, kept: Bools) -> "Trials":
        return type(self)(*(column[kept] for column in vars(self).values()))

    def own(self, table: Floats) -> Floats:
        """From [N, K], each image's value for its own class."""
        return table[np.arange(len(table)), self.labels]
