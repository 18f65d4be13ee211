"""From sheets to a close head. Each shot is seen through a lens made without its own scene."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.boxes import Box
from handful.core.common.processor import quiet_blas, side_by_side
from handful.core.common.sheets import ODD_PATCHES, glimpse_widths
from handful.core.jobs import Job
from handful.core.learning.close.banks import FAR
from handful.core.learning.close.lens import Glimpses, Lens, Rarity
from handful.core.learning.close.look import CloseLook
from handful.core.learning.close.marks import Contrasts, Scatter, trust_in
from handful.core.learning.close.stocking import FIRST_SHOTS, Shots, Stock, stocks_of
from handful.core.learning.features import PatchScores, parts_of
from handful.core.learning.fitting import fit_head
from handful.core.learning.head import Head
from handful.core.learning.inspection.fitting import fit_inspector
from handful.core.learning.inspection.limits import fit_limits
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
    method: Method,
    known: Support,
    shots: Shots,
    ids: Ints,
    depth: int,
    frame: Box,
    passing: Bools,
    job: Job,
) -> tuple[Head, Support, PatchScores | None]:
    """`known` gives the classes, the shots' labels and the widths of a sheet's whole parts.

    With a class that is `passing`, it is an inspection. Also returns the shots as they were seen
    out of fold.
    """
    marked, patches, limits, by_patches = np.zeros(known.classes, np.bool_), None, None, None
    marked[known.counts > 0] = shots.marked
    if len(shots.labels):
        stocks, good = stocks_of(shots, job), passing[known.labels]
        apart = [_apart(shots, shot, stocks) for shot in range(len(shots.labels))]
        scatter = Scatter.of(shots, sorted(set().union(*(one.first.shots for one in stocks))))
        if good.any():
            inspector, left_out, weights = fit_inspector(shots, good, known.picked, job)
            own = {shot: Rarity.of_flaw(*one) for shot, one in left_out.items()}
            flaws = np.array([one.flaw for one in own.values()], np.float32)
            limits = fit_limits(passing, flaws, weights, max(len(own), 1))
            alone = known.classes == 1 and not shots.marked.any()
            lens = Lens(
                inspector=inspector, patches_only=alone and shots.sheets[0].recipe.ends_early
            )
            taught_rarities = _each(lambda shot: lens.rarity(shots.sheets[shot]), shots, job)
            rarities = [own.get(shot, one) for shot, one in enumerate(taught_rarities)]
        else:
            lens = _lens_of(stocks, shots, apart, job)
            taught_rarities = _each(lambda shot: lens.rarity(shots.sheets[shot]), shots, job)
            rarities = _each(
                lambda at: lens.without(apart[at]).rarity(shots.sheets[at]), shots, job
            )
        focused, glimpses = _focused(lens, shots, scatter, apart, rarities, job)
        taught = np.stack([*map(focused.glimpse, shots.sheets, taught_rarities)])
        seen = Glimpses.of(glimpses, depth)
        spread = max(float(seen.strength.std()), LEAST_STRENGTH_SPREAD)
        whitening, strength = scatter.power(-0.5, POOL_SHRINKAGE), float(seen.strength.mean())
        look = CloseLook(focused, scatter.centre, whitening, (strength, spread), marked, frame)
        plainest = -1 if limits or shots.marked[lens.plainest] else lens.plainest
        patches, distances = fit_patches(
            [stock.kept for stock in stocks], shots, seen.odd, apart, known, plainest
        )
        by_patches = PatchScores(distances, seen.flaw)
    else:
        same = np.eye(depth, dtype=np.float32)
        look = CloseLook(Lens(), 0 * same[0], same, (1.0, 1.0), marked, frame)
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
    scorer = replace(head.scorer, patches=patches, limits=limits)
    return replace(head, scorer=scorer, close=look), known, by_patches


def _apart(shots: Shots, shot: int, stocks: Sequence[Stock]) -> frozenset[int]:
    """A shot's scene or, if its class has no other, just its picture."""
    kin = shots.kin(shot)
    return shots.copies(shot) if stocks[shots.labels[shot]].first.shots <= kin else kin


def _each(work: Callable[[int], Result], shots: Shots, job: Job) -> list[Result]:
    return side_by_side(work, range(len(shots.labels)), job, COMPARING)


def _lens_of(
    stocks: Sequence[Stock], shots: Shots, apart: Sequence[frozenset[int]], job: Job
) -> Lens:
    lens = Lens([(stock.first, stock.later) for stock in stocks], remembers=True)

    def peculiarity(shot: int) -> float:
        """How far its farthest patches lie from all other classes, were those five shots."""
        label, distances = (
            shots.labels[shot],
            lens.without(apart[shot]).distances(shots.sheets[shot]),
        )
        far = np.sort(np.delete(distances, label, axis=0).min(axis=0, initial=FAR))[-ODD_PATCHES:]
        others = min(int((shots.labels != label).sum()), FIRST_SHOTS)
        return float(far.mean()) * (others / FIRST_SHOTS) ** THINNING

    sums = np.bincount(shots.labels, _each(peculiarity, shots, job))
    return replace(lens, plainest=int((sums / np.bincount(shots.labels) + shots.marked).argmin()))


def _focused(
    lens: Lens,
    shots: Shots,
    scatter: Scatter,
    apart: Sequence[frozenset[int]],
    rarities: Sequence[Rarity],
    job: Job,
) -> tuple[Lens, Floats]:
    """`lens` knows what is rare, and gains the rest. Each shot is seen without its scene."""
    contrasts = Contrasts.of(shots, [one.rare for one in rarities], scatter)

    def cues(shot: int) -> Floats:
        sheet, probes = shots.sheets[shot], contrasts.probes(apart[shot])
        return Lens(probes=probes).cues(sheet, rarities[shot])

    trust = trust_in(np.stack(_each(cues, shots, job)), shots)
    lens = replace(lens, trust=trust, stamp=_stamp(shots, lens))

    def glimpse(shot: int) -> Floats:
        within = None
        if (others := shots.others_marks(shot)).any():
            within = shots.cover(shot) if shots.marks[shot] else 1 - others
        left_out = replace(lens, probes=contrasts.probes(apart[shot]))
        return left_out.glimpse(shots.sheets[shot], rarities[shot], within)

    whole = replace(lens, probes=contrasts.probes(), remembers=False)
    return whole, np.stack(_each(glimpse, shots, job))


def _stamp(shots: Shots, lens: Lens) -> Floats:
    """A number that half precision holds. In the banks, later shots without marks don't count."""
    marks = [
        (one.key, tuple(boxes))
        for one, boxes in zip(shots.sheets, shots.marks, strict=True)
        if boxes
    ]
    keys = [first.key for first, _ in lens.banks]
    if inspector := lens.inspector:
        keys += [
            inspector.bank.tobytes(),
            repr((inspector.levels, shots.classes > 1, lens.patches_only)).encode(),
        ]
    digest = hashlib.sha256(b"".join([repr(marks).encode(), *keys])).digest()
    normal = np.frombuffer(digest, "<u2", 1) % 0x7800 + np.uint16(0x400)
    return normal.view(np.float16).astype(np.float32) * (-1 if inspector else 1)
