"""The cosines between a project's prototypes."""

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import unit
from handful.core.common.processor import quiet_blas
from handful.core.common.snapshots import Heatmap, Stage
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.learning.metrics import centred_cosines

CONFUSABLE_PAIRS = 20


@quiet_blas
def heatmap_of(store: Contents, stage: Stage, session: int | None, job: Job) -> Heatmap:
    state, head = store.state, store.head()
    if head is None:
        raise HandfulError("There are no classes to compare yet. Teach one first.")
    if session is None or session >= state.sessions[-1]:
        session, prototypes = state.sessions[-1], head.prototypes_at(stage)
    else:
        state = state.until(session)
        if not state.classes:
            raise HandfulError(f"No class is left from session {session}. Choose a later one.")
        prototypes = unit(Fitter.of(store).prototypes(state, job)[list(Stage).index(stage)])
    cosines = (prototypes @ prototypes.T).clip(-1, 1)
    cosines.setflags(write=False)
    rows, columns = np.triu_indices(len(cosines), 1)
    pairs = cosines[rows, columns]
    cut = max(0, len(pairs) - CONFUSABLE_PAIRS)
    closest = np.argpartition(pairs, cut)[cut:] if cut else np.arange(len(pairs))
    closest = closest[np.argsort(-pairs[closest])]
    mean, spread = centred_cosines(prototypes) if len(pairs) else (None, None)
    return Heatmap(
        stage=stage,
        session=session,
        names=tuple(row.name for row in state.classes),
        sessions=tuple(row.session for row in state.classes),
        cosines=cosines,
        confusable=tuple((int(rows[at]), int(columns[at]), float(pairs[at])) for at in closest),
        centred_mean=mean,
        centred_spread=spread,
        ideal=-1 / (len(cosines) - 1) if len(pairs) else None,
    )
