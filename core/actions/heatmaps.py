"""How alike a project's classes are, pair by pair."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import Floats, Ints
from handful.core.common.processor import quiet_blas
from handful.core.common.snapshots import HEATMAP_CLASSES, Heatmap, Stage
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.learning.directions import Directions
from handful.core.learning.metrics import centred_cosines

CONFUSABLE_PAIRS = 20
RIVALS = 8
MOST_ORDERED_EXACTLY = 300  # the best order of a tree's leaves takes cubic time


@quiet_blas
def heatmap_of(
    store: Contents,
    stage: Stage,
    session: int | None,
    job: Job,
    by_likeness: bool = False,
    most: int | None = None,
) -> Heatmap:
    """Its pairs and figures are those of the classes that it shows."""
    state, head = store.state, store.head()
    if head is None:
        raise HandfulError("There are no classes to compare yet. Teach one first.")
    if most is not None and most < 2:
        raise HandfulError("A heatmap needs room for two classes at least.")
    if session is None or session >= state.sessions[-1]:
        session = state.sessions[-1]
    else:
        state = state.until(session)
        if not state.classes:
            raise HandfulError(f"No class is left from session {session}. Choose a later one.")
        head = Fitter.of(store).plain_head(state, job)
    directions = Directions.of(head, stage)
    sessions = np.array([row.session for row in state.classes])
    most = min(most or HEATMAP_CLASSES, HEATMAP_CLASSES)
    shown = newest_and_nearest(directions.cosines, sessions, most)
    cosines = directions.cosines(shown, shown)
    if by_likeness:
        order = likeness_order(cosines)
        shown, cosines = shown[order], cosines[np.ix_(order, order)]
    cosines.setflags(write=False)
    names, by_name = [state.classes[place].name for place in shown], directions.by_name[shown]
    measured = shown if by_name.all() else shown[~by_name]  # names lie in another space
    has_pairs = len(measured) > 1
    mean, spread = centred_cosines(directions.prototypes[measured]) if has_pairs else (None, None)
    return Heatmap(
        stage=stage,
        session=session,
        names=tuple(names),
        sessions=tuple(sessions[shown].tolist()),
        cosines=cosines,
        confusable=closest_pairs(cosines),
        centred_mean=mean,
        centred_spread=spread,
        ideal=-1 / (len(measured) - 1) if has_pairs else None,
        by_name=frozenset(compress(names, by_name)),
    )


def narrowed(heatmap: Heatmap, most: int) -> Heatmap:
    """The cells of its newest classes and of their rivals, from one in the order taught."""
    sessions, every = np.array(heatmap.sessions), heatmap.cosines
    shown = newest_and_nearest(lambda rows, columns: every[rows, columns].copy(), sessions, most)
    cosines = every[np.ix_(shown, shown)]
    return replace(
        heatmap,
        names=tuple(heatmap.names[place] for place in shown),
        sessions=tuple(sessions[shown].tolist()),
        cosines=cosines,
        confusable=closest_pairs(cosines),
    )


def newest_and_nearest(
    compare: Callable[[slice, slice], Floats], sessions: Ints, most: int
) -> Ints:
    """The places of `most` classes or fewer, in order: the newest, and a few rivals of each."""
    count = len(sessions)
    if count <= most:
        return np.arange(count)
    later = int((sessions > sessions[0]).sum())
    older = count - min(later or most, most // 2)
    # By rank, so that each new class brings its own neighbours, however far off they are.
    cosines = compare(slice(older, None), slice(older))
    each, ranks = np.arange(len(cosines)), []
    for _ in range(min(RIVALS, older)):  # quicker than sorting every class
        ranks.append(rivals := cosines.argmax(axis=1))
        cosines[each, rivals] = -np.inf
    ranked = np.concatenate(ranks)
    nearest = ranked[np.sort(np.unique(ranked, return_index=True)[1])]
    return np.r_[np.sort(nearest[: most - (count - older)]), older:count]


def session_edges(sessions: Sequence[int]) -> set[int]:
    """Where the base ends and the newest session begins, if the classes are in the order taught."""
    if list(sessions) != sorted(sessions):
        return set()
    return {sessions.count(0), sessions.index(sessions[-1])} - {0, len(sessions)}


def likeness_order(cosines: Floats) -> Ints:
    """An order in which alike classes are neighbours: the leaves of their average-linkage tree."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    if len(cosines) < 3:
        return np.arange(len(cosines))
    exactly = len(cosines) <= MOST_ORDERED_EXACTLY
    distances = squareform(1 - cosines, checks=False)
    return leaves_list(linkage(distances, "average", optimal_ordering=exactly))


def closest_pairs(cosines: Floats) -> tuple[tuple[int, int, float], ...]:
    above = np.where(np.tri(len(cosines), dtype=np.bool_), -np.inf, cosines)
    # The closest pairs all lie in the rows whose own best pairs are the closest.
    rows = np.argsort(-above.max(axis=1), kind="stable")[:CONFUSABLE_PAIRS]
    best = np.argsort(-above[rows], axis=None, kind="stable")[:CONFUSABLE_PAIRS]
    cells = ((int(rows[at // len(above)]), int(at % len(above))) for at in best)
    return tuple(
        (row, column, float(cosines[row, column])) for row, column in cells if row < column
    )
