"""From good parts to an inspector, and to their own flaws as if each had never been taught.

The first few parts give patches from all over. Each later one gives what those lacked.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.sheets import Sheet
from handful.core.jobs import Job
from handful.core.learning.close.banks import UNTILED, spread_out
from handful.core.learning.close.stocking import Shots, first_shots
from handful.core.learning.inspection.inspector import FAR, Inspector, Matches, Patchwork
from handful.core.learning.inspection.limits import MOST_PARTS

STAGE = "Comparing the good parts"
KEPT = 2048  # patches of the first parts, and as many of the later ones
MOST_GROWTH = 4  # of that, for tiled pictures
FEWEST_FIRST = 128
# Brightness, red against green, and yellow against blue; and a change in each that is gross.
COLOUR_AXES = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([[3], [2], [6]])
COLOUR_STEPS = np.array([2.0, 0.2, 0.2])
LIGHT_STEPS = 10  # deviations of the good parts' own light that are as gross
USUAL_ABSENCE, USUAL_PARTS = 0.1, 0.25  # until other parts say otherwise, and what it counts for
# A slight turn or shift makes this much, however alike the parts are. With one, it is all there is.
LEAST_ODDNESS, LONE_ODDNESS = 0.03, 0.12
LEAST_LACK, LONE_LACK = 1.2, 3.0
LACK_MARGIN, LACK_DEVIATIONS = 0.05, 2.0  # a lack counts only beyond those of the good parts
THINNING = 0.4  # oddness grows as this power of the share of the parts that is left out
PICKED_WEIGHT = 0.25  # a correction was picked for being odd

Seen = dict[int, tuple[Floats, Floats]]  # by shot, its flaw and its map


def fit_inspector(
    shots: Shots, good: Bools, picked: Bools, job: Job
) -> tuple[Inspector, Seen, Floats]:
    """`good` and `picked` are of the shots.

    Also returns how it sees its own parts out of fold, and how much each of those counts.
    """
    firsts = [one for label in np.unique(shots.labels[good]) for one in first_shots(shots, label)]
    others = sorted(set(np.flatnonzero(good).tolist()) - set(firsts), key=lambda s: (picked[s], s))
    members = firsts + others[::-1][: max(MOST_PARTS - len(firsts), 0)]
    sheets = [shots.sheets[shot] for shot in members]
    inspector, owners = _stocked(sheets, len(firsts), job)
    apart = np.array([np.isin(members, [*_apart(shots, shot, members)]) for shot in members])
    kin, found = apart[:, owners], list[Matches]()
    for sheet, barred in zip(sheets, kin, strict=True):
        job.step(STAGE, len(found), len(sheets))
        found.append(inspector.matches(Patchwork.of(sheet), np.float32(FAR) * barred))
    absences = np.stack([one.absences for one in found]) * ~kin

    def among(rest: Bools) -> Inspector:
        sums, counts = absences[rest].sum(axis=0), (~kin[rest]).sum(axis=0)
        usual = (sums + USUAL_PARTS * USUAL_ABSENCE) / (counts + USUAL_PARTS)
        return replace(inspector, usual=usual.astype(np.float32))

    tried = {
        members[at]: (among(~apart[at]), one._replace(absences=absences[at]))
        for at, one in enumerate(found)
        if not apart[at].all()
    }
    weights = np.where(picked[[*tried]], PICKED_WEIGHT, 1).astype(np.float32)
    measures = np.array([without.measures(matches) for without, matches in tried.values()])
    levels = _levels(measures, weights, sheets[0].recipe.reach)
    seen = {
        shot: replace(without, levels=levels).flaw(Patchwork.of(shots.sheets[shot]), matches)
        for shot, (without, matches) in tried.items()
    }
    # Each was compared with fewer parts than a new one will be.
    fewer = float(1 - apart.mean()) ** THINNING if tried else 1
    whole = replace(among(np.ones(len(members), np.bool_)), levels=(fewer * levels[0], levels[1]))
    return whole, seen, weights


def _apart(shots: Shots, shot: int, members: Sequence[int]) -> frozenset[int]:
    """Its scene, unless most of the parts are of it: on a fixture, all look like one scene."""
    kin = shots.kin(shot)
    return kin if 2 * len(kin.intersection(members)) <= len(members) else shots.copies(shot)


def _stocked(sheets: Sequence[Sheet], firsts: int, job: Job) -> tuple[Inspector, Ints]:
    """With its bank, and for each patch of that the place of its sheet."""
    none = np.zeros(0, np.float32)
    inspector = Inspector(_colouring(sheets), none.astype(np.float16), none, none)
    chosen: list[Ints] = []
    kept = KEPT * min(math.isqrt(len(sheets[0].patches) // UNTILED + 1), MOST_GROWTH)

    def stock() -> Inspector:
        parts = zip(map(Patchwork.of, sheets), chosen, strict=False)
        bank, places = zip(
            *((inspector.described(it)[at], it.places[at]) for it, at in parts), strict=True
        )
        return replace(inspector, bank=np.vstack(bank).astype(np.float16), places=np.vstack(places))

    for sheet in sheets[:firsts]:
        job.step(STAGE, len(chosen), len(sheets))
        chosen.append(spread_out(sheet, max(kept // firsts, FEWEST_FIRST)))
    first = stock()
    for sheet in sheets[firsts:]:
        job.step(STAGE, len(chosen), len(sheets))
        distances = first.matches(Patchwork.of(sheet)).distances
        chosen.append(np.argsort(-distances, kind="stable")[: kept // (len(sheets) - firsts)])
    return stock(), np.repeat(np.arange(len(sheets)), [*map(len, chosen)])


def _colouring(sheets: Sequence[Sheet]) -> Floats:
    """A change of colour counts for less, the more the good parts' own light varies that way."""
    if any(sheet.colours is None for sheet in sheets):
        return np.zeros((3, 3), np.float32)
    lights = np.array([sheet.shades().mean(axis=0) for sheet in sheets]) @ COLOUR_AXES.T
    lights -= lights.mean(axis=0)
    spread = LIGHT_STEPS**2 * lights.T @ lights / max(len(lights) - 1, 1)
    variances, axes = np.linalg.eigh(np.diag(COLOUR_STEPS**2) + spread)
    return (COLOUR_AXES.T @ axes / np.sqrt(variances)).astype(np.float32)


def _levels(measures: Floats, weights: Floats, reach: float) -> tuple[float, float]:
    """From the parts' left-out oddness and lack [N, 2]. Oddness grows as a distance to the 1.5."""
    if not len(measures):
        return LONE_ODDNESS * reach**1.5, LONE_LACK
    odd, lack = np.log(measures).T
    margin = LACK_MARGIN + LACK_DEVIATIONS * lack.std(ddof=len(lack) > 1)
    typical = np.exp(np.average(odd, weights=weights))
    return float(max(typical, LEAST_ODDNESS * reach**1.5)), float(
        max(np.exp(lack.mean() + margin), LEAST_LACK)
    )
