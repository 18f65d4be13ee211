"""From a head's verdicts to answers. Every way of asking ranks them here."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.embedding import Embedded, Shortcut, embed_sources
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.common.answers import Match, Prediction
from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.boxes import Box
from handful.core.common.detections import Detections
from handful.core.common.verdicts import CHECK, FAIL, PASS, VERDICTS
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.learning.head import Head, Verdicts
from handful.core.storage.state import ClassRow

MATCHES = 5


@dataclass(frozen=True, eq=False)
class Ranking:
    """The answers for N images as arrays, compact enough to keep for 100,000."""

    nearest: Ints  # [N, MATCHES]: places among the classes, the best first; -1 for none
    chances: Floats  # [N, MATCHES]
    familiarity: Floats
    known: Bools
    boxes: Floats  # [N, 4]; NaN for none
    verdict: Ints  # a place among `VERDICTS`; -1 for none

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(
            np.full((count, MATCHES), -1, np.int64),
            np.zeros((count, MATCHES), np.float32),
            np.zeros(count, np.float32),
            np.zeros(count, bool),
            np.full((count, 4), np.nan, np.float32),
            np.full(count, -1, np.int64),
        )

    @classmethod
    def of(cls, verdicts: Verdicts) -> Self:
        left = verdicts.probabilities.copy()
        ranking, each = cls.blank(len(left)), np.arange(len(left))
        for rank in range(min(MATCHES, left.shape[1])):  # quicker than sorting every class
            best = left.argmax(axis=1)
            ranking.nearest[:, rank], ranking.chances[:, rank] = best, left[each, best]
            left[each, best] = -1
        ranking.familiarity[:], ranking.known[:] = verdicts.familiarity, verdicts.known
        if verdicts.boxes is not None:
            ranking.boxes[:] = verdicts.boxes
        if verdicts.verdict is not None:
            ranking.verdict[:] = verdicts.verdict
            ranking.boxes[verdicts.verdict == VERDICTS.index(PASS)] = np.nan
        return ranking

    def by_verdict(self, certainty: Floats) -> Floats:
        """In an inspection the checks are the least certain, and then the narrowest passes."""
        checked, failed = (self.verdict == VERDICTS.index(it) for it in (CHECK, FAIL))
        unnamed = np.maximum(1 - self.chances[:, 0], 0.5)
        return np.select([checked, failed & ~self.known], [certainty / 100, unnamed], certainty)

    def take(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, part.name)[rows] for part in fields(self)))

    def put(self, rows: Ints | slice, other: "Ranking") -> None:
        for part in fields(self):
            getattr(self, part.name)[rows] = getattr(other, part.name)

    def answer(self, row: int, classes: Sequence[ClassRow]) -> dict[str, Any]:
        """The fields of a `Prediction` that the head fills in."""
        pairs = zip(self.nearest[row].tolist(), self.chances[row].tolist(), strict=True)
        matches = tuple(Match(classes[place].name, chance) for place, chance in pairs if place >= 0)
        verdict = (*VERDICTS, None)[self.verdict[row]]
        if not matches:
            return {"verdict": verdict}
        box = self.boxes[row].tolist()
        return {
            "label": matches[0].name if self.known[row] else None,
            "code": (classes[self.nearest[row, 0]].code or None) if self.known[row] else None,
            "best": matches[0].name,
            "confidence": matches[0].confidence,
            "matches": matches,
            "familiarity": float(self.familiarity[row]),
            "box": None if np.isnan(box[0]) else Box(*box),
            "verdict": verdict,
        }


def objects_answer(
    found: Detections, classes: Sequence[ClassRow], strictness: float
) -> dict[str, Any]:
    """The fields of a `Prediction` that a picture's objects fill in."""
    regions = found.regions({row.id: row.name for row in classes}, strictness)
    label = next(iter(Prediction("", found=regions).counts), None)
    code = next((row.code for row in classes if row.name == label), "") or None
    sure = found.certainty(strictness)
    return {"found": regions, "label": label, "best": label, "code": code, "confidence": sure}


def taught_head(store: Contents) -> Head:
    if (head := store.head()) is None:
        raise HandfulError("The project has no classes yet. Teach it one first.")
    if isinstance(store.spec, ObjectsSpec) and store.detector() is None:
        raise HandfulError("Names alone don't show what to look for. Box a few objects first.")
    return head


def shortcut_of(head: Head | None) -> Shortcut | None:
    """The head's early exit, for whoever embeds pictures."""
    first = None if head is None else head.first_part
    return None if head is None or first is None else Shortcut(first, head.settles)


def streamed(
    store: Contents,
    backbone: Backbone,
    sources: Sequence[Source],
    job: Job,
    *,
    thumbnails: bool,
    cache: bool,
    glance: bool,
) -> Generator[list[Prediction], None, None]:
    """Answers in small batches, each by the project as it then stands."""
    shortcut = shortcut_of(store.latest(taught_head) if glance else None)
    embed = partial(embed_sources, backbone, thumbnails=thumbnails, cache=cache)

    def answers(images: Iterable[Embedded]) -> list[Prediction]:
        predictions = store.latest(answered, [_unanswered(one, backbone) for one in images])
        if store.spec.fingerprint != backbone.spec.fingerprint:
            raise HandfulError("The backbone was changed meanwhile. Classify them again.")
        return predictions

    with closing(embed(sources, job, shortcut=shortcut)) as batches:
        for batch in batches:
            predictions = answers(batch)
            # After an edit, a glance may no longer do for a picture that it settled.
            # And its objects are those that the project found before the edit.
            blank = [
                at for at, it in enumerate(predictions) if it.confidence is None and not it.error
            ]
            if blank:
                again = embed([batch[at].source for at in blank], replace(job, on_progress=None))
                for at, one in zip(blank, answers(chain.from_iterable(again)), strict=True):
                    predictions[at] = one
            yield predictions


def _unanswered(image: Embedded, backbone: Backbone) -> Prediction:
    return Prediction(
        image.source.path,
        error=image.error,
        embedding=image.embedding,
        thumbnail=image.thumbnail,
        backbone=backbone.spec.fingerprint,
        detections=image.detections,
    )


def answered(store: Contents, predictions: Sequence[Prediction]) -> list[Prediction]:
    """Give every prediction whose embedding is enough for it the project's present answer."""
    head, fingerprint = store.head(), store.spec.fingerprint
    blank: dict[str, Any] = dict.fromkeys(
        ("label", "best", "confidence", "familiarity", "box", "code", "found")
    )
    blank["verdict"] = CHECK if head and head.scorer.limits else None  # without an answer too
    results = [replace(one, matches=(), **blank) for one in predictions]
    if detector := store.detector():
        classes, strictness = store.state.classes, store.strictness
        return [
            replace(one, **objects_answer(found, classes, strictness))
            if (found := one.detections) and found.stamp == detector.stamp
            else one
            for one in results
        ]
    vectors = {
        place: one.embedding
        for place, one in enumerate(predictions)
        if one.embedding is not None and one.backbone == fingerprint
    }
    if head is not None and vectors and not isinstance(store.spec, ObjectsSpec):
        embeddings = np.stack(list(vectors.values()))
        ranking = Ranking.blank(len(embeddings))
        answerable = np.ones(len(embeddings), np.bool_)
        for rows in head.runs(len(embeddings)):
            verdicts = head.judge(embeddings[rows], store.strictness)
            ranking.put(rows, Ranking.of(verdicts))
            answerable[rows] = verdicts.answerable
        for row, place in enumerate(vectors):
            if answerable[row]:
                results[place] = replace(results[place], **ranking.answer(row, store.state.classes))
    return results
