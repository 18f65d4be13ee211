"""How alike a project's classes are, pair by pair."""

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import Floats, Ints
from handful.core.common.processor import quiet_blas
from handful.core.common.snapshots import HEATMAP_CLASSES, Heatmap, Stage
from handful.core.errors import HandfulError
from handful.core.jobs import Job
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
        session, prototypes = state.sessions[-1], head.prototypes_at(stage)
    else:
        state = state.until(session)
        if not state.classes:
            raise HandfulError(f"No class is left from session {session}. Choose a later one.")
        prototypes = Fitter.of(store).prototypes(state, stage, job)
    sessions = np.array([row.session for row in state.classes])
    shown = newest_and_nearest(prototypes, sessions, min(most or HEATMAP_CLASSES, HEATMAP_CLASSES))
    prototypes = prototypes[shown]
    cosines = (prototypes @ prototypes.T).clip(-1, 1)
    if by_likeness:
        order = likeness_order(cosines)
        shown, cosines = shown[order], cosines[np.ix_(order, order)]
    cosines.setflags(write=False)
    has_pairs = len(shown) > 1
    mean, spread = centred_cosines(prototypes) if has_pairs else (None, None)
    return Heatmap(
        stage=stage,
        session=session,
        names=tuple(state.classes[place].name for place in shown),
        sessions=tuple(sessions[shown].tolist()),
        cosines=cosines,
        confusable=closest_pairs(cosines),
        centred_mean=mean,
        centred_spread=spread,
        ideal=-1 / (len(shown) - 1) if has_pairs else None,
    )


def newest_and_nearest(prototypes: Floats, sessions: Ints, most: int) -> Ints:
    """The places of `most` classes or fewer, in order: the newest, and a few rivals of each."""
    count = len(sessions)
    if count <= most:
        return np.arange(count)
    later = int((sessions > sessions[0]).sum())
    older = count - min(later or most, most // 2)
    # By rank, so that each new class brings its own neighbours, however far off they are.
    cosines = prototypes[older:] @ prototypes[:older].T
    each, ranks = np.arange(len(cosines)), []
    for _ in range(min(RIVALS, older)):  # quicker than sorting every class
        rivals = cosines.argmax(axis=1)
        ranks.append(rivals[cosines[each, rivals] != 0])  # as a name is to a picture
        cosines[each, rivals] = -np.inf
    ranked = np.concatenate(ranks)
    nearest = ranked[np.sort(np.unique(ranked, return_index=True)[1])]
    return np.r_[np.sort(nearest[: most - (count - older)]), older:count]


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
