"""Which classes a change makes less accurate, and which class takes their pictures."""

from collections import Counter, defaultdict

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.common.arrays import Ints
from handful.core.common.results import Loss
from handful.core.common.snapshots import ExampleInfo
from handful.core.learning.scorecard import Scorecard
from handful.core.storage.state import ImageRow, Role, State

MOST_SHOWN = 6


def losses(store: Contents, after: State, scorecard: Scorecard) -> tuple[Loss, ...]:
    """Classes that get fewer of the same images right; the greatest loss first."""
    old, new = _answers(store.state, store.scorecard), _answers(after, scorecard)
    _, before, since = np.intersect1d(old[:, 0], new[:, 0], True, return_indices=True)
    truth = old[before, 1]
    if not (lost := set(truth[(old[before, 2] == truth) & (new[since, 2] != truth)].tolist())):
        return ()
    old, new = (it[np.isin(it[:, 1], list(lost))] for it in (old, new))
    images = {image.id: image for image in store.state.images if image.class_id in lost}
    found, nows = [], _by_class(new)
    for class_id, then in _by_class(old).items():
        if (now := nows.get(class_id, {})).keys() != then.keys():
            continue
        place = after.places[class_id]
        was = store.scorecard.tally(store.state.places[class_id]).shares
        taken = [image for image, best in now.items() if then[image] == class_id != best]
        if (share := scorecard.tally(place).shares) < was - 1e-6:
            ((taker, _),) = Counter(now[image] for image in taken).most_common(1)
            shown = [images[one] for one in taken if now[one] == taker and images[one].source]
            examples = tuple(described(store, image) for image in shown[:MOST_SHOWN])
            names = (after.classes[after.places[one]].name for one in (class_id, taker))
            found.append(Loss(next(names), was, share, len(now), next(names), examples))
    return tuple(sorted(found, key=lambda loss: loss.after - loss.before))


def described(store: Contents, image: ImageRow) -> ExampleInfo:
    held_out, thumbnail = image.role == Role.HELD_OUT, store.thumbnail(image.digest)
    return ExampleInfo(image.id, image.class_id, image.source, held_out, thumbnail, image.boxes)


def _answers(state: State, scorecard: Scorecard) -> Ints:
    """[M, 3]: each scored image, its class and its nearest class. All are ids."""
    ids = np.array([row.id for row in state.classes], np.int64)
    return np.c_[scorecard.answers[:, 0], ids[scorecard.answers[:, 1:]]]


def _by_class(answers: Ints) -> dict[int, dict[int, int]]:
    nearest: dict[int, dict[int, int]] = defaultdict(dict)
    for image, truth, best in answers.tolist():
        nearest[truth][image] = best
    return nearest
