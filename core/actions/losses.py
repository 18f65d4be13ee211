"""Which classes a change makes less accurate, and which class takes their pictures."""

from collections import Counter, defaultdict

from handful.core.actions.contents import Contents
from handful.core.common.results import Loss
from handful.core.common.snapshots import ExampleInfo
from handful.core.learning.scorecard import Scorecard
from handful.core.storage.state import ImageRow, Role, State

MOST_SHOWN = 6


def losses(store: Contents, after: State, scorecard: Scorecard) -> tuple[Loss, ...]:
    """Classes that get fewer of the same images right; the greatest loss first."""
    old, new = _answers(store.state, store.scorecard), _answers(after, scorecard)
    images = {image.id: image for image in store.state.images}
    found = []
    for class_id, then in old.items():
        if (now := new.get(class_id, {})).keys() != then.keys():
            continue
        place = after.places[class_id]
        was = store.scorecard.tally(store.state.places[class_id]).shares
        taken = [image for image, best in now.items() if then[image] == class_id != best]
        if taken and (share := scorecard.tally(place).shares) < was - 1e-6:
            ((taker, _),) = Counter(now[image] for image in taken).most_common(1)
            shown = [images[one] for one in taken if now[one] == taker and images[one].source]
            examples = tuple(described(store, image) for image in shown[:MOST_SHOWN])
            names = (after.classes[after.places[one]].name for one in (class_id, taker))
            found.append(Loss(next(names), was, share, len(now), next(names), examples))
    return tuple(sorted(found, key=lambda loss: loss.after - loss.before))


def described(store: Contents, image: ImageRow) -> ExampleInfo:
    held_out, thumbnail = image.role == Role.HELD_OUT, store.thumbnail(image.digest)
    return ExampleInfo(image.id, image.class_id, image.source, held_out, thumbnail, image.boxes)


def _answers(state: State, scorecard: Scorecard) -> dict[int, dict[int, int]]:
    """For each class, each scored image's nearest class. All are ids."""
    answers: dict[int, dict[int, int]] = defaultdict(dict)
    for image, truth, best in scorecard.answers.tolist():
        answers[state.classes[truth].id][image] = state.classes[best].id
    return answers
