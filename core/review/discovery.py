"""Finding groups of alike images, each of which may be a class that nobody has taught yet."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Floats, Ints, unit
from handful.core.common.snapshots import Stage
from handful.core.jobs import UNWATCHED, Job
from handful.core.review.host import Host
from handful.core.review.results import Results, Status
from handful.core.review.running import Runner
from handful.core.review.searching import completed, space_of, with_worded_part

# Where the bar for joining lies, from near neighbours (0) to strangers (1). It errs towards
# splitting: two groups can be given one name, while a mixed group must be picked apart.
LOOSENESS = 0.25
# A new kind of yoghurt passes for a known one, but only just. So images under this familiarity
# are grouped with the unknown ones, and always this share of the least familiar.
UNFAMILIAR, LEAST_FAMILIAR_SHARE = 0.75, 0.3
SMALLEST_GROUP = 4
MOST_LINKED = 1800  # linking takes the square of this in time, holding the interpreter lock
NAMED_FROM = 30  # of a group's most typical images
_CHUNK = 1024


@dataclass(frozen=True)
class Discovery:
    paths: tuple[str, ...]  # the most typical first
    nearest: str | None  # the class that most of them come closest to
    proposal: str | None = None  # an everyday name for it, if the backbone knows words


def discover(host: Host, runner: Runner, results: Results, job: Job) -> tuple[Discovery, ...]:
    head, doubted, space = host.head, doubted_rows(results), space_of(host)

    def features(places: Ints) -> Floats:
        rows = doubted[places]
        stored = runner.embeddings(results.ids[rows])
        return space(completed(host, stored, lambda at: results.source(int(rows[at])), job))

    def mean_of(rows: Ints) -> Floats:
        stored = runner.embeddings(results.ids[rows])
        whole = with_worded_part(host, stored, lambda at: results.source(int(rows[at])), job)
        return whole.mean(axis=0)

    prototypes = None if head is None else head.prototypes_at(Stage.PROJECTION)
    groups = [doubted[group] for group in group_alike(len(doubted), features, prototypes, job)]
    if not groups:
        return ()
    groups.sort(key=lambda rows: (results.familiarity[rows] - 1).sum())
    typical = [mean_of(rows[:NAMED_FROM]) for rows in groups]
    return tuple(
        Discovery(
            tuple(results.paths[row] for row in rows),
            None if head is None else results.names[np.bincount(results.best[rows]).argmax()],
            proposal,
        )
        for rows, proposal in zip(groups, host.propose_names(np.stack(typical)), strict=True)
    )


def doubted_rows(results: Results) -> Ints:
    """Of a trap's burst only the clearest, or its like frames would make a group by themselves."""
    rows = results.rows(Status.UNKNOWN, Status.PREDICTED)
    rows = rows[results.embedded[rows]]
    rows = results.clearest(rows, np.where(results.files.trapped[rows], results.burst[rows], rows))
    familiarity = results.familiarity[rows]
    doubted = (results.status[rows] == Status.UNKNOWN) | (familiarity < UNFAMILIAR)
    doubted[np.argsort(familiarity)[: int(LEAST_FAMILIAR_SHARE * len(rows))]] = True
    return rows[doubted]


def group_alike(
    count: int,
    features: Callable[[Ints], Floats],
    prototypes: Floats | None = None,
    job: Job = UNWATCHED,
) -> list[Ints]:
    """Groups of the numbers below `count`: the largest first, each from its most typical member.

    `features` gives the vectors of some of them. Past `MOST_LINKED` a sample is linked,
    and each of the rest joins the nearest group that it clears the bar for.
    Known classes' `prototypes` show how far apart classes lie, even if these images are all of one.
    """
    if count < SMALLEST_GROUP:
        return []
    job.step("Grouping images")
    sample = np.sort(np.random.default_rng(0).permutation(count)[:MOST_LINKED])
    vectors = unit(features(sample))
    linked, bar = _link(vectors, prototypes)
    kept = np.flatnonzero(np.bincount(linked) >= SMALLEST_GROUP)
    if not len(kept):
        return []
    # A dot product with a mean of unit vectors is the mean cosine to its members.
    means = np.stack([vectors[linked == label].mean(axis=0) for label in kept])
    nearest, likeness = np.empty(count, np.int64), np.empty(count, np.float32)
    for start in range(0, count, _CHUNK):
        job.step("Grouping images", start, count)
        places = np.arange(start, min(start + _CHUNK, count))
        cosines = unit(features(places)) @ means.T
        nearest[places], likeness[places] = cosines.argmax(axis=1), cosines.max(axis=1)
    ranked = np.argsort(-likeness, kind="stable")
    ranked = ranked[likeness[ranked] >= bar]
    groups = (ranked[nearest[ranked] == group] for group in range(len(kept)))
    return sorted((g for g in groups if len(g) >= SMALLEST_GROUP), key=len, reverse=True)


def _link(vectors: Floats, prototypes: Floats | None) -> tuple[Ints, float]:
    """Average linkage: a label for each vector, and the least mean cosine at which groups join.

    The bar comes from the vectors themselves, since every backbone and head has its own scale.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    distances = np.maximum(1 - vectors @ vectors.T, 0)
    rank = max(SMALLEST_GROUP - 1, len(vectors) // 200)
    near = np.median(np.partition(distances, rank, axis=1)[:, rank])
    pairs = squareform(distances, checks=False)
    far = max(near, np.median(pairs))
    if prototypes is not None and len(prototypes) > 1:
        far = max(far, np.median(squareform(1 - prototypes @ prototypes.T, checks=False)))
    reach = float(near + LOOSENESS * (far - near)) + 1e-5  # copies join despite rounding
    return fcluster(linkage(pairs, "average"), reach, "distance"), 1 - reach
