"""Looking up the pictures that a project was taught."""

import numpy as np

from handful.core.actions.answering import taught_head
from handful.core.actions.contents import Contents
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import Floats
from handful.core.common.snapshots import ExampleInfo
from handful.core.storage.state import ImageRow, Role


def of_class(store: Contents, name: str) -> tuple[ExampleInfo, ...]:
    class_id = store.state.named(name).id
    images = (image for image in store.state.images if image.class_id == class_id and image.source)
    return tuple(_described(store, image) for image in images)


def nearest(
    store: Contents, embedding: Floats, count: int
) -> tuple[tuple[ExampleInfo, float], ...]:
    head, images = taught_head(store), [image for image in store.state.learned if image.source]
    vectors, _ = Fitter.of(store).labelled(store.state, images)
    cosines = head.features(vectors) @ head.features(embedding[None])[0]
    rows = np.argsort(-cosines)[:count].tolist()
    return tuple((_described(store, images[row]), float(cosines[row])) for row in rows)


def decisions(store: Contents) -> dict[bytes, str]:
    names = {row.id: row.name for row in store.state.classes}
    return {image.digest: names[image.class_id] for image in store.state.learned if image.source}


def _described(store: Contents, image: ImageRow) -> ExampleInfo:
    held_out, thumbnail = image.role == Role.HELD_OUT, store.thumbnail(image.digest)
    return ExampleInfo(image.id, image.class_id, image.source, held_out, thumbnail)
