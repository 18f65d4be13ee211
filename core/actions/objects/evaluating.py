"""Scoring pictures whose objects are boxed."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from handful.core.actions.answering import taught_head
from handful.core.actions.contents import Contents
from handful.core.actions.objects.taught import WHOLE, as_array
from handful.core.backbones.embedding import embed_sources
from handful.core.common.boxes import STAND_INS, Box
from handful.core.common.results import ClassScore, Counts, Evaluation, Skipped
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.learning.metrics import Tally
from handful.core.learning.objects.scoring import Tested, average_precision, counted_right


def evaluation_of_objects(
    store: Contents, folders: Sequence[ClassFolder], foreign: Sequence[str], job: Job
) -> Evaluation:
    """Its accuracy is the mean average precision at IoU 0.5, of the classes that are shown."""
    taught_head(store)
    state, truth = store.state, defaultdict[Source, list[tuple[int, Box]]](list)
    for folder in folders:
        for source in folder.test:
            boxes = () if source.problem else folder.boxes.get(source.path, (WHOLE,))
            truth[source] += [
                (state.named(folder.name).id, it) for it in boxes if it not in STAND_INS
            ]
    tested, skipped, seen = [], [], set[bytes | None]()
    for batch in embed_sources(store.backbone(job), list(truth), job):
        for one in batch:
            source = one.source
            if one.detections is None:
                skipped.append(Skipped(source.path, one.error or "", not source.on_purpose))
            elif one.digest in state.learned_digests:
                reason = "The project learned from it, so it can't test the project."
                skipped.append(Skipped(source.path, reason, False))
            elif one.digest in seen:
                skipped.append(
                    Skipped(source.path, "It is a copy of another. It counts once.", False)
                )
            else:
                labels = np.array([number for number, _ in truth[source]], np.int64)
                tested.append(
                    Tested(one.detections, as_array([it for _, it in truth[source]]), labels)
                )
            seen.add(one.digest)

    scores, counts, tally = [], [], Tally()
    for row in state.classes:
        true = np.array([(one.labels == row.id).sum() for one in tested], np.int64)
        each = [counted_right(one, row.id, store.strictness) for one in tested]
        counted, right = np.array(each, np.int64).reshape(-1, 2).T
        precision, recall = (right.sum() / it.sum() if it.any() else None for it in (counted, true))
        scores.append(ClassScore(row.name, precision, recall, showing := int((true > 0).sum())))
        if (share := average_precision(tested, row.id)) is not None:
            tally = tally.plus(Tally.of_one(share, showing, showing))
        totals = map(int, (true.sum(), counted.sum(), np.abs(counted - true).sum()))
        counts.append(Counts(row.name, share, *totals))
    accuracy = tally._replace(images=len(tested), scenes=len(tested)).accuracy()
    unknown = (
        one.found.seen(store.strictness) & ~one.found.counted(store.strictness) for one in tested
    )
    refused = sum(int(some.sum()) for some in unknown)
    return Evaluation(
        accuracy, refused, tuple(scores), {}, tuple(foreign), tuple(skipped), tuple(counts)
    )
