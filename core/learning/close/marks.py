"""What marks teach: probes that find their like, and how far to trust each cue."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import TINY, Floats, Ints
from handful.core.learning.close.maps import focus
from handful.core.learning.close.stocking import Shots

PROBE_SHRINKAGE = 0.3
SAMPLED_PATCHES = 4096
# Trust in each of the lens's cues, in its own deviations. Among equals the first is taken.
ALONE = (1.0, 0.0, 0.0, 0.0)  # with one class, all that matters is what differs from it
UNMARKED = (1.0, 0.5, 0.0, 0.0)
MARKED = (
    (1.0, 0.0, 1.0, 0.0),
    (1.0, 0.0, 1.0, 1.0),
    (1.0, 0.5, 0.5, 0.0),
    (0.25, 0.0, 0.0, 1.0),
)


@dataclass(frozen=True, eq=False)
class Scatter:
    """How the project's patches vary."""

    centre: Floats  # [D]
    spreads: Floats  # [D]: variances along the axes, 1 on average
    axes: Floats  # [D, D]

    @classmethod
    def of(cls, shots: Shots, chosen: Sequence[int]) -> "Scatter":
        stride = max(1, len(chosen) * len(shots.sheets[0].patches) // SAMPLED_PATCHES) | 1
        sample = np.vstack(
            [shots.sheets[shot].vectors()[shot % stride :: stride] for shot in chosen]
        )
        centre = sample.mean(axis=0)
        spreads, axes = np.linalg.eigh((sample - centre).T @ (sample - centre))
        return cls(centre, spreads.clip(0) / max(spreads.mean(), TINY), axes)

    def power(self, exponent: float, shrinkage: float) -> Floats:
        return (self.axes * (self.spreads + shrinkage) ** exponent) @ self.axes.T


@dataclass(frozen=True, eq=False)
class Contrasts:
    """For each of M marked shots, how the patches in its marks differ from the rest."""

    shots: Ints  # [M]
    labels: Ints  # [M]
    differences: Floats  # [M, D]
    whitened: Floats  # [M, D]: times the inverse covariance
    centre: Floats

    @classmethod
    def of(cls, shots: Shots, rarities: Sequence[Floats], scatter: Scatter) -> "Contrasts":
        marked = np.flatnonzero([bool(marks) for marks in shots.marks])
        differences = np.zeros((len(marked), len(scatter.centre)), np.float32)
        for row, shot in enumerate(marked.tolist()):
            cover, vectors = shots.cover(shot), shots.sheets[shot].vectors()
            # A box round a thin crack holds mostly sound material, so what is rare counts more.
            inside, outside = cover * focus(rarities[shot], 1), 1 - cover
            rest = (outside @ vectors + scatter.centre) / (outside.sum() + 1)
            differences[row] = inside @ vectors / max(inside.sum(), TINY) - rest
        whitened = differences @ scatter.power(-1, PROBE_SHRINKAGE)
        return cls(marked, shots.labels[marked], differences, whitened, scatter.centre)

    def probes(self, without: frozenset[int] = frozenset()) -> Floats:
        """Fisher's discriminant for each marked class, and last for all of them together."""
        kept = ~np.isin(self.shots, list(without))
        if not kept.any():
            return np.zeros((0, 0), np.float32)
        members = kept & (self.labels == np.unique(self.labels[kept])[:, None])
        sums = np.vstack([members, kept]).astype(np.float32)
        weights = sums @ self.whitened
        lengths = np.einsum("qd,qd->q", weights, sums @ self.differences)
        weights /= np.sqrt(np.maximum(lengths, TINY))[:, None]
        return np.c_[weights, -weights @ self.centre]


def trust_in(cues: Floats, shots: Shots) -> Floats:
    """From the shots' left-out cues [N, CUES, P], the mix that best finds their marks."""
    spreads = cues.std(axis=(0, 2))
    scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-6)
    marked = [shot for shot, marks in enumerate(shots.marks) if marks]
    if not marked:
        return scales * np.array(UNMARKED if shots.classes > 1 else ALONE, np.float32)
    mixes = scales * np.array(MARKED, np.float32)
    found = np.zeros(len(mixes))
    for shot in marked:
        inside = shots.cover(shot) > 0
        found += [focus(one, 4) @ inside for one in mixes @ cues[shot]]
    return mixes[found.argmax()]
