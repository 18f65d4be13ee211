"""From sheets to a close head. Each shot is seen through a lens made without its own scene."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from handful.core.common.arrays import Floats
from handful.core.common.processor import cores, quiet_blas
from handful.core.common.sheets import ODD_PATCHES, glimpse_widths
from handful.core.jobs import Job
from handful.core.learning.close.banks import FAR
from handful.core.learning.close.head import CloseHead, CloseTrials, Pools
from handful.core.learning.close.lens import Glimpses, Lens
from handful.core.learning.close.marks import Contrasts, Scatter, trust_in
from handful.core.learning.close.stocking import (
    FIRST_SHOTS,
    SEARCHED,
    SEARCHED_ALONE,
    Shots,
    Stock,
    stocks_of,
)
from handful.core.learning.close.tolerance import THINNING, Tolerance, fit_tolerance
from handful.core.learning.fitting import Fit, fit_head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.method import Method
from handful.core.learning.spaces import Foundation

COMPARING = "Comparing patches"
POOL_SHRINKAGE = 1.0
LEAST_STRENGTH_SPREAD = 0.02
PART_DOUBT = 2.0  # times the method's: which part tells the classes apart varies far more here

Result = TypeVar("Result")


@quiet_blas
def fit_close_head(method: Method, known: Knowledge, shots: Shots, depth: int, job: Job) -> Fit:
    """`known` gives the classes, the shots' labels and the widths of a sheet's whole parts."""
    if len(shots.labels):
        alone = known.classes == 1 and not shots.marked.any()
        patches_only = alone and shots.sheets[0].recipe.ends_early
        stocks = stocks_of(shots, SEARCHED_ALONE if patches_only else SEARCHED, job)
        apart = [_apart(shots, shot, stocks) for shot in range(len(shots.labels))]
        scatter = Scatter.of(shots, sorted(set().union(*(one.first.shots for one in stocks))))
        lens = Lens(
            [(stock.first, stock.later) for stock in stocks],
            patches_only=patches_only,
            remembers=True,
        )
        lens, glimpses = _lens_and_glimpses(lens, shots, scatter, apart, job)
        seen = Glimpses.of(glimpses, depth)
        strength = seen.strength.mean(), max(seen.strength.std(), LEAST_STRENGTH_SPREAD)
        whitening = scatter.power(-0.5, POOL_SHRINKAGE)
        pools = Pools(scatter.centre, whitening, np.array(strength, np.float32))
        banks = [stock.kept for stock in stocks]
        plainest = -1 if shots.marked[lens.plainest] else lens.plainest
        tolerance, distances = fit_tolerance(banks, shots, seen.odd, apart, known.picked, plainest)
    else:
        nothing, same = np.zeros(0, np.float32), np.eye(depth, dtype=np.float32)
        lens, pools = Lens(), Pools(0 * same[0], same, np.ones(2, np.float32))
        glimpses = nothing.reshape(0, sum((*known.widths, *glimpse_widths(depth))))
        tolerance = Tolerance((), nothing, nothing)
        distances = nothing.reshape(0, 0)

    parts = pools.parts(glimpses)
    # A picture in two classes is told apart by its marks, which a fresh one would not have.
    shared = np.array([len(shots.copies(shot)) > 1 for shot in range(len(parts))], np.bool_)
    known = replace(
        known,
        shots=parts,
        founder_means=np.zeros((known.classes, parts.shape[1]), np.float32),
        background=parts[:0],
        widths=(*known.widths, depth + 1, depth + 1),
        picked=known.picked | shared,
    )
    method = replace(method, part_doubt=PART_DOUBT * method.part_doubt)
    fit = fit_head(method, Foundation(), known, job)
    marked = np.zeros(known.classes, np.bool_)
    marked[known.counts > 0] = shots.marked
    head = CloseHead(**vars(fit.head), lens=lens, pools=pools, tolerance=tolerance, marked=marked)
    return Fit(head, CloseTrials.around(fit.trials, distances[fit.trials.rows]))


def _apart(shots: Shots, shot: int, stocks: Sequence[Stock]) -> frozenset[int]:
    """A shot's scene or, if its class has no other, just its picture."""
    kin = shots.kin(shot)
    return shots.copies(shot) if stocks[shots.labels[shot]].first.shots <= kin else kin


def _lens_and_glimpses(
    lens: Lens, shots: Shots, scatter: Scatter, apart: Sequence[frozenset[int]], job: Job
) -> tuple[Lens, Floats]:
    """`lens` has its banks, and gains the rest."""

    def each(work: Callable[[int], Result]) -> list[Result]:
        results, pool = [], ThreadPoolExecutor(cores(), "patches")
        try:
            for done, result in enumerate(pool.map(work, range(len(apart)))):
                job.step(COMPARING, done, len(apart))
                results.append(result)
        finally:
            pool.shutdown(cancel_futures=True)
        return results

    def peculiarity(shot: int) -> float:
        """How far its farthest patches lie from all other classes, were those five shots."""
        label, distances = (
            shots.labels[shot],
            lens.without(apart[shot]).distances(shots.sheets[shot]),
        )
        far = np.sort(np.delete(distances, label, axis=0).min(axis=0, initial=FAR))[-ODD_PATCHES:]
        others = min(int((shots.labels != label).sum()), FIRST_SHOTS)
        return float(far.mean()) * (others / FIRST_SHOTS) ** THINNING

    sums = np.bincount(shots.labels, each(peculiarity))
    lens = replace(lens, plainest=int((sums / np.bincount(shots.labels) + shots.marked).argmin()))
    rarities = each(lambda shot: lens.without(apart[shot]).rarity(shots.sheets[shot]))
    contrasts = Contrasts.of(shots, [one.rare for one in rarities], scatter)

    def cues(shot: int) -> Floats:
        sheet, probes = shots.sheets[shot], contrasts.probes(apart[shot])
        return Lens(probes=probes).cues(sheet, rarities[shot])

    trust = trust_in(np.stack(each(cues)), shots)
    lens = replace(lens, trust=trust, stamp=_stamp(shots, lens))

    def glimpse(shot: int) -> Floats:
        within = None
        if (others := shots.others_marks(shot)).any():
            within = shots.cover(shot) if shots.marks[shot] else 1 - others
        left_out = replace(lens, probes=contrasts.probes(apart[shot]))
        return left_out.glimpse(shots.sheets[shot], rarities[shot], within)

    return replace(lens, probes=contrasts.probes(), remembers=False), np.stack(each(glimpse))


def _stamp(shots: Shots, lens: Lens) -> Floats:
    """Two numbers that half precision holds exactly. Later shots without marks don't count."""
    marks = [
        (one.key, tuple(boxes))
        for one, boxes in zip(shots.sheets, shots.marks, strict=True)
        if boxes
    ]
    firsts = [first.key for first, _ in lens.banks] + [b""] * lens.patches_only
    digest = hashlib.sha256(repr((firsts, marks)).encode()).digest()
    return (np.frombuffer(digest, "<u2", 2) % 2048 + 1).astype(np.float32) / 2048
