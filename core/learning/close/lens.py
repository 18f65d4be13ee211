"""The lens: where in a sheet to look. export/close_graph.py is its twin in ONNX nodes.

A sheet is too large to keep for every picture of a review, so the lens boils it down to a glimpse.
Any head of the project can judge any glimpse, whichever lens made it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Floats
from handful.core.common.sheets import ODD_PATCHES, Sheet, glimpse_widths
from handful.core.learning.close.banks import FAR, Bank
from handful.core.learning.close.maps import blurred, box_around_peak, focus
from handful.core.learning.features import parts_of
from handful.core.learning.inspection.inspector import Inspector, Patchwork

RIVALS = 3  # a patch is rare if it is far from this many classes after its nearest
POOL_BLUR, ODD_BLUR = 0.15, 1.0
SHARPEST = ODD_PATCHES // 2  # single odd patches, as at a pinhole; the rest are middles of a blur
ATTENTION_FLOOR = 0.3  # under this, less attention says nothing more
FLAW_POWER = 1.0
CUES = ("rarity", "attention", "like a class's marks", "like any mark")


class Glimpses(NamedTuple):
    """The columns of N glimpses."""

    whole: Floats  # [N, W]
    rare: Floats  # [N, D]: the patches, pooled by their rarity
    subject: Floats  # [N, D]: pooled by all the cues
    strength: Floats  # [N, 1]: how rare the odd patches are
    odd_box: Floats  # [N, 4]
    subject_box: Floats  # [N, 4]
    stamp: Floats  # [N, 1]: of the lens; negative if that inspects
    flaw: Floats  # [N, 1]: its logarithm, if so
    odd: Floats  # [N, ODD_PATCHES, D]: the rarest patches

    @classmethod
    def of(cls, glimpses: Floats, depth: int) -> "Glimpses":
        *pools, _, odd = glimpse_widths(depth)
        widths = glimpses.shape[1] - sum(glimpse_widths(depth)), *pools, 1, 4, 4, 1, 1, odd
        *columns, patches = parts_of(glimpses, widths)
        shaped = glimpses.__array_namespace__().reshape(patches, (-1, ODD_PATCHES, depth))
        return cls._make([*columns, shaped])


class Rarity(NamedTuple):
    rare: Floats  # scenery is in many classes, and what tells one class is far from the others
    # Rare, and not in the plainest class. What a new class of few shots lacks is not odd yet.
    odd: Floats
    flaw: float = 0.0

    @classmethod
    def of_flaw(cls, flaw: Floats, where: Floats) -> "Rarity":
        """In an inspection, what is rare is what the good parts lack."""
        return cls(where**FLAW_POWER, where**FLAW_POWER, float(np.log(flaw)))


@dataclass(frozen=True, eq=False)
class Lens:
    """With no arguments it has been taught nothing, and follows the network's attention."""

    banks: Sequence[Sequence[Bank]] = ()  # for each class that has pictures
    # [Q + 1, D + 1], with their offsets last: one for each marked class, then one for all
    probes: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    trust: Floats = field(default_factory=lambda: np.array([0, 1, 0, 0], np.float32))  # in CUES
    stamp: Floats = field(default_factory=lambda: np.zeros(1, np.float32))
    plainest: int = 0  # the class with the least of its own: good parts, or an empty view
    patches_only: bool = False  # one unmarked class asks only what differs from it
    remembers: bool = False  # for sheets that the next head will meet again
    inspector: Inspector | None = None  # an inspection's, in place of the banks

    def without(self, shots: frozenset[int]) -> "Lens":
        return replace(self, banks=[[one.without(shots) for one in some] for some in self.banks])

    def distances(self, sheet: Sheet) -> Floats:
        """[C, P]: from each patch to the nearest of each class."""
        vectors = None if self.remembers else sheet.vectors()
        distances = np.full((len(self.banks), len(sheet.patches)), FAR, np.float32)
        for row, banks in zip(distances, self.banks, strict=True):
            for bank in (bank for bank in banks if len(bank.patches)):
                far = (
                    bank.remembered_distances(sheet) if vectors is None else bank.distances(vectors)
                )
                np.minimum(row, far, out=row)
        return distances

    def rarity(self, sheet: Sheet) -> Rarity:
        if self.inspector:
            return Rarity.of_flaw(*self.inspector(Patchwork.of(sheet)))
        if not self.banks:
            shares = sheet.attention / sheet.attention.max()
            return Rarity(shares, shares)
        distances = self.distances(sheet)
        rare = np.sort(distances, axis=0)[rival_ranks(len(distances))].mean(axis=0)
        return Rarity(rare, np.minimum(rare, distances[self.plainest]))

    def cues(self, sheet: Sheet, rarity: Rarity) -> Floats:
        """[CUES, P]: maps of where the subject may be."""
        cues = np.zeros((len(CUES), len(sheet.patches)), np.float32)
        cues[0] = blurred(rarity.rare, sheet.grid, POOL_BLUR)
        cues[1] = np.log(sheet.attention + ATTENTION_FLOOR)
        if len(self.probes):
            likeness = sheet.vectors() @ self.probes[:, :-1].T + self.probes[:, -1]
            cues[2], cues[3] = likeness[:, :-1].max(axis=1), likeness[:, -1]
        return cues

    def maps(self, sheet: Sheet, rarity: Rarity) -> tuple[Floats, Floats, Floats]:
        """What is rare, where the subject is, and what is odd."""
        cues = self.cues(sheet, rarity)
        return cues[0], self.trust @ cues, blurred(rarity.odd, sheet.grid, POOL_BLUR)

    def glimpse(
        self, sheet: Sheet, rarity: Rarity | None = None, within: Floats | None = None
    ) -> Floats:
        """`within` is a map of the patches that may count, where a picture holds two classes."""
        vectors, rarity = sheet.vectors(), self.rarity(sheet) if rarity is None else rarity
        maps = [*self.maps(sheet, rarity), rarity.odd, blurred(rarity.odd, sheet.grid, ODD_BLUR)]
        if within is not None:
            maps = [np.where(within > 0, one, one.min()) for one in maps]
        ranked = np.argsort(-np.stack(maps[3:]), kind="stable")
        odd = np.r_[ranked[0, :SHARPEST], ranked[1, : ODD_PATCHES - SHARPEST]]
        return np.concatenate(
            [
                np.zeros_like(sheet.whole) if self.patches_only else sheet.whole,
                *(focus(one) @ vectors for one in maps[:2]),
                [rarity.rare[odd].mean()],
                *(box_around_peak(one, sheet.grid) for one in (maps[2], maps[1])),
                self.stamp,
                [rarity.flaw],
                vectors[odd].ravel(),
            ],
            dtype=np.float32,
        )


def rival_ranks(classes: int) -> slice:
    return slice(min(1, classes - 1), min(1 + RIVALS, classes))
