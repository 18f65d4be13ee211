"""Turning a head's verdicts into predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.embedding import Embedded
from handful.core.common.answers import Match, Prediction
from handful.core.errors import HandfulError
from handful.core.learning.head import Head
from handful.core.storage.store import Store

MATCHES = 5


def taught_head(store: Store) -> Head:
    if (head := store.head()) is None:
        raise HandfulError("The project has no classes yet. Teach it one first.")
    return head


def unanswered(image: Embedded, backbone: Backbone) -> Prediction:
    made = image.embedding, image.thumbnail, backbone.spec.fingerprint
    return Prediction(image.source.path, None, None, None, image.error, (), *made)


def answered(store: Store, predictions: Sequence[Prediction]) -> list[Prediction]:
    """Give every prediction that has an embedding the project's present answer."""
    head, classes = store.head(), store.state.classes
    fingerprint = store.spec.fingerprint
    results = [
        replace(one, label=None, best=None, confidence=None, matches=()) for one in predictions
    ]
    vectors = {
        row: one.embedding
        for row, one in enumerate(predictions)
        if one.embedding is not None and one.backbone == fingerprint
    }
    if head is None or not vectors:
        return results
    verdicts = head.judge(np.stack(list(vectors.values())), store.strictness)
    ranks = np.argsort(-verdicts.probabilities, axis=1, kind="stable")[:, :MATCHES]
    chances = np.take_along_axis(verdicts.probabilities, ranks, axis=1)
    for row, known, places, shares in zip(
        vectors, verdicts.known, ranks.tolist(), chances.tolist(), strict=True
    ):
        matches = tuple(map(Match, (classes[place].name for place in places), shares))
        results[row] = replace(
            results[row],
            label=matches[0].name if known else None,
            best=matches[0].name,
            confidence=matches[0].confidence,
            matches=matches,
        )
    return results
