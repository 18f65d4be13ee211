"""Looking up the pictures that a project was taught."""

from itertools import islice

import numpy as np

from handful.core.actions.answering import taught_head
from handful.core.actions.contents import Contents
from handful.core.actions.losses import described
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import Floats, blocks
from handful.core.common.examples import KeptPicture
from handful.core.common.snapshots import ExampleInfo
from handful.core.errors import HandfulError
from handful.core.storage.state import ImageRow

SEARCHED_CLASSES = 200  # the best for an image, among which its nearest examples are looked for


def of_class(store: Contents, name: str | None) -> tuple[ExampleInfo, ...]:
    """Of every class, without a `name`."""
    ids = store.state.places if name is None else {store.state.named(name).id}
    images = (image for image in store.state.images if image.class_id in ids and image.source)
    return tuple(described(store, image) for image in images)


def pictured_example(store: Contents, example: int) -> ImageRow:
    if (image := next((one for one in store.state.images if one.id == example), None)) is None:
        raise HandfulError("That example is no longer in the project. Choose again.")
    if not image.source:
        raise HandfulError("That example came with the base model, which has no pictures.")
    return image


def kept_picture(store: Contents, example: int) -> KeptPicture:
    state, image = store.state, pictured_example(store, example)
    others = (one for one in state.images if one.digest == image.digest and one is not image)
    marks = (
        (state.classes[state.places[one.class_id]].name, box) for one in others for box in one.boxes
    )
    return KeptPicture(store.picture(image.digest), tuple(marks))


def nearest(
    store: Contents, embedding: Floats, count: int
) -> tuple[tuple[ExampleInfo, float], ...]:
    head, state, fitter = taught_head(store), store.state, Fitter.of(store)
    images, asked = [row for row in state.learned if row.source], head.features(embedding[None])[0]
    if len(pictured := {image.class_id for image in images}) > SEARCHED_CLASSES:
        ranked = (state.classes[at].id for at in np.argsort(-head.scores(embedding[None])[0]))
        near = set(islice(filter(pictured.__contains__, ranked), SEARCHED_CLASSES))
        images = [image for image in images if image.class_id in near]
    cosines = np.zeros(len(images), np.float32)
    for some in blocks(len(images), len(embedding)):
        cosines[some] = head.features(fitter.as_seen_by(head, images[some])) @ asked
    rows = np.argsort(-cosines)[:count].tolist()
    return tuple((described(store, images[row]), float(cosines[row])) for row in rows)
