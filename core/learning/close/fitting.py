"""From sheets to a close head. Each shot is seen through a lens made without its own scene."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.common.processor import cores, quiet_blas
from handful.core.common.sheets import ODD_PATCHES, glimpse_widths
from handful.core.jobs import Job
from handful.core.learning.close.banks import FAR
from handful.core.learning.close.lens import Glimpses, Lens
from handful.core.learning.close.look import CloseLook
from handful.core.learning.close.marks import Contrasts, Scatter, trust_in
from handful.core.learning.close.stocking import (
    FIRST_SHOTS,
    SEARCHED,
    SEARCHED_ALONE,
    Shots,
    Stock,
    stocks_of,
)
from handful.core.learning.features import parts_of
from handful.core.learning.fitting import fit_head
from handful.core.learning.head import Head
from handful.core.learning.method import Method
from handful.core.learning.recall import Recall
from handful.core.learning.support import Support
from handful.core.learning.terms.patches import THINNING, fit_patches

COMPARING = "Comparing patches"
POOL_SHRINKAGE = 1.0
LEAST_STRENGTH_SPREAD = 0.02
PART_DEVIATION = 2.0  # times the method's: which part tells the classes apart varies far more here

Result = TypeVar("Result")


@quiet_blas
def fit_close_head(
    method: Method, known: Support, shots: Shots, ids: Ints, depth: int, job: Job
) -> tuple[Head, Support, Floats | None]:
    """`known` gives the classes, the shots' labels and the widths of a sheet's whole parts.

    Also returns the shots as they were seen out of fold, and their odd patches' distances.
    """
    marked, patches, distances = np.zeros(known.classes, np.bool_), None, None
    marked[known.counts > 0] = shots.marked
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
        lens, glimpses, taught = _lens_and_glimpses(lens, shots, scatter, apart, job)
        seen = Glimpses.of(glimpses, depth)
        spread = max(float(seen.strength.std()), LEAST_STRENGTH_SPREAD)
        whitening, strength = scatter.power(-0.5, POOL_SHRINKAGE), float(seen.strength.mean())
        look = CloseLook(lens, scatter.centre, whitening, (strength, spread), marked)
        plainest = -1 if shots.marked[lens.plainest] else lens.plainest
        patches, distances = fit_patches(
            [stock.kept for stock in stocks], shots, seen.odd, apart, known, plainest
        )
    else:
        same = np.eye(depth, dtype=np.float32)
        look = CloseLook(Lens(), 0 * same[0], same, (1.0, 1.0), marked)
        taught = glimpses = np.zeros((0, sum((*known.widths, *glimpse_widths(depth)))), "f4")

    pooled, widths = look.pooled(glimpses), (*known.widths, depth + 1, depth + 1)
    # A picture in two classes is told apart by its marks, which a fresh one would not have.
    shared = np.array([len(shots.copies(shot)) > 1 for shot in range(len(pooled))], np.bool_)
    # By what is rare in it: a small flaw hardly moves the whole picture's parts.
    recall = Recall.none(widths, len(known.widths), method.recall_radius)
    sketches = recall.sketch(parts_of(look.pooled(taught), widths))
    recall = recall.plus(
        sketches[~shared], ids[~shared], known.labels[~shared], known.scenes[~shared]
    )
    known = replace(
        known,
        shots=pooled,
        base_means=np.zeros((known.classes, pooled.shape[1]), np.float32),
        background=pooled[:0],
        widths=widths,
        picked=known.picked | shared,
    )
    # The lens has seen every class, so no family could be kept apart from the others.
    method = replace(method, part_doubt=PART_DEVIATION * method.part_doubt, families=False)
    head = fit_head(method, (), known, job, recall=recall)
    return replace(head, scorer=replace(head.scorer, patches=patches), close=look), known, distances


def _apart(shots: Shots, shot: int, stocks: Sequence[Stock]) -> frozenset[int]:
    """A shot's scene or, if its class has no other, just its picture."""
    kin = shots.kin(shot)
    return shots.copies(shot) if stocks[shots.labels[shot]].first.shots <= kin else kin


def _lens_and_glimpses(
    lens: Lens, shots: Shots, scatter: Scatter, apart: Sequence[frozenset[int]], job: Job
) -> tuple[Lens, Floats, Floats]:
    """`lens` has its banks, and gains the rest. Each shot is seen without its scene, and with."""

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

    whole = replace(lens, probes=contrasts.probes())
    taught = each(lambda shot: whole.glimpse(shots.sheets[shot]))
    return replace(whole, remembers=False), np.stack(each(glimpse)), np.stack(taught)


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
