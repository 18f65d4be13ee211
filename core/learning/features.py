"""What the terms of the score see of N regions.

All arithmetic on these keeps to the Array API, so that the export can trace it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from handful.core.common.arrays import Bools, Floats, Ints


def parts_of(embeddings: Floats, widths: Sequence[int]) -> list[Floats]:
    """An embedding is several parts side by side, such as one for each network."""
    return [embeddings[:, start:end] for start, end in pairwise(accumulate(widths, initial=0))]


class PatchScores(NamedTuple):
    """What a close look's patches say."""

    distances: Floats  # [N, C]: the logarithms of those of the odd patches to each class's own
    flaws: Floats  # [N, 1], in an inspection


@dataclass(frozen=True, eq=False)
class Features:
    parts: Sequence[Floats]  # each after its base transform
    text: Floats | None  # [N, T]: the part that names are compared with, at unit length
    raw: Sequence[Floats]  # the parts as the networks gave them
    patches: PatchScores | None = None


class LeftOut(NamedTuple):
    """N shots that are to be scored as if their scenes had never been taught."""

    labels: Ints  # -1 for a shot of none of the classes
    scenes: Ints
    weights: Floats  # 1 over the number of shots in its scene
    counts: Ints  # of the scenes that its class has left
    scene: Features  # of its scene's mean
    rest: Features  # of its class's mean without that scene
    seen: Bools  # whether the whitening was fitted with it
    names: Floats  # [K, T], as they were read
