"""Looking up the pictures that a project was taught."""

import numpy as np

from handful.core.actions.answering import taught_head
from handful.core.actions.contents import Contents
from handful.core.actions.losses import described
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import Floats
from handful.core.common.examples import KeptPicture
from handful.core.common.snapshots import ExampleInfo
from handful.core.errors import HandfulError


def of_class(store: Contents, name: str | None) -> tuple[ExampleInfo, ...]:
    """Of every class, without a `name`."""
    ids = store.state.places if name is None else {store.state.named(name).id}
    images = (image for image in store.state.images if image.class_id in ids and image.source)
    return tuple(described(store, image) for image in images)


def kept_picture(store: Contents, example: int) -> KeptPicture:
    state = store.state
    if (image := next((one for one in state.images if one.id == example), None)) is None:
        raise HandfulError("That example is no longer in the project. Choose again.")
    if not image.source:
        raise HandfulError("That example came with the base model, which has no pictures.")
    others = (one for one in state.images if one.digest == image.digest and one is not image)
    marks = (
        (state.classes[state.places[one.class_id]].name, box) for one in others for box in one.boxes
    )
    return KeptPicture(store.picture(image.digest), tuple(marks))


def nearest(
    store: Contents, embedding: Floats, count: int
) -> tuple[tuple[ExampleInfo, float], ...]:
    head, images = taught_head(store), [image for image in store.state.learned if image.source]
    vectors = Fitter.of(store).as_seen_by(head, images)
    cosines = head.features(vectors) @ head.features(embedding[None])[0]
    rows = np.argsort(-cosines)[:count].tolist()
    return tuple((described(store, images[row]), float(cosines[row])) for row in rows)
