"""One session of a project that finds objects: the finder, the head, and their figures."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.overlaps import SAME_OBJECT, hits, ious
from handful.core.jobs import Job
from handful.core.learning.fitting import CHECKING, fit_head
from handful.core.learning.head import Head
from handful.core.learning.method import Method
from handful.core.learning.metrics import Tally
from handful.core.learning.objects import training
from handful.core.learning.objects.finder import Finder
from handful.core.learning.objects.look import ObjectLook
from handful.core.learning.objects.pictures import Picture
from handful.core.learning.objects.scoring import Tested, average_precision
from handful.core.learning.scorecard import STRICTNESSES, Scorecard
from handful.core.learning.support import Support

PRIOR_OBJECTS = 20  # that the usual threshold counts for


@dataclass(frozen=True, eq=False)
class Namers:
    """Fits the heads that name boxes. Each of the support set's shots is a box."""

    method: Method
    support: Support
    homes: Ints  # [N]: each shot's place among the pictures
    boxes: Floats  # [N, 4]

    def __call__(self, job: Job, shots: Bools | None = None) -> tuple[Head, Head | None]:
        """The head, and if that takes crops too, one for the patches alone."""
        # `ObjectLook` decides which boxes get a crop, and a taught picture is known by its file.
        method, support = replace(self.method, glance_doubt=0, recall_radius=0), self.support
        if shots is not None:
            columns = ("shots", "labels", "scenes", "picked")
            support = replace(support, **{name: getattr(support, name)[shots] for name in columns})
        head, depth = fit_head(method, (), support, job), support.widths[-1]
        if len(support.widths) == 1:
            return head, None
        narrow = {
            it: getattr(support, it)[:, -depth:] for it in ("shots", "base_means", "background")
        }
        alone = replace(support, widths=(depth,), text_part=None, **narrow)
        return head, fit_head(method, (), alone, job)

    def nearest_crops(self, home: int, boxes: Floats) -> Floats:
        """In a taught picture, a box takes the crop of the taught box that it has found."""
        rows = np.flatnonzero(self.homes == home)
        crops = self.support.shots[rows, : self.support.widths[0]]
        crops = np.vstack([np.full((1, crops.shape[1]), np.nan, np.float32), crops])
        overlaps = np.c_[np.full(len(boxes), SAME_OBJECT), ious(boxes, self.boxes[rows])]
        return crops[overlaps.argmax(axis=1)]


def fit_objects(
    namers: Namers, pictures: Sequence[Picture], sides: tuple[int, ...], job: Job
) -> tuple[Head, ObjectLook]:
    blank = Scorecard.blank(namers.support.classes)
    look = ObjectLook(None, None, blank.tallies, blank.trade_offs[:, 0])
    if pictures:
        trained = training.train(pictures, sides, job)
        look = replace(look, finder=_calibrated(trained, pictures))
        job.step(CHECKING)
        look = _with_figures(look, _left_out(look, trained, namers, pictures, job), pictures)
    return with_heads(look, namers, job)


def with_heads(look: ObjectLook, namers: Namers, job: Job) -> tuple[Head, ObjectLook]:
    head, by_patches = namers(job)
    support, finder = namers.support, look.finder
    ingredients = [support.shots, support.labels, support.names, support.sessions]
    ingredients += [finder.proposer.second, finder.judge.second] if finder else []
    stamp = zlib.crc32(b"".join(np.ascontiguousarray(it).tobytes() for it in ingredients))
    return head, replace(look, by_patches=by_patches, stamp=stamp)


def objects_scorecard(look: ObjectLook) -> Scorecard:
    card = Scorecard.blank(len(look.tallies))
    card.tallies[:], card.trade_offs[:, 0] = look.tallies, look.kept
    return card


def _calibrated(trained: training.Trained, pictures: Sequence[Picture]) -> Finder:
    """The threshold at which the left-out pictures get as many boxes as they have objects."""
    finder, found = trained.finder, trained.left_out
    count = sum(len(pictures[at].boxes) for at in found)
    scores = np.sort(np.concatenate([np.zeros(count + 1), *(it for _, it in found.values())]))[::-1]
    # Where a wide gap parts objects from the rest, any threshold in it gives that count.
    even = np.clip(finder.threshold, scores[count], scores[max(count - 1, 0)])
    moved = (even - finder.threshold) * count / (count + PRIOR_OBJECTS)
    return replace(finder, threshold=float(finder.threshold + moved))


def _left_out(
    look: ObjectLook,
    trained: training.Trained,
    namers: Namers,
    pictures: Sequence[Picture],
    job: Job,
) -> dict[int, Tested]:
    """By place, each as a finder and a head that never saw it answer."""
    assert look.finder
    tested = {}
    for fold in range(trained.folds.max() + 1):
        head, by_patches = namers(Job(cancel=job.cancel), trained.folds[namers.homes] != fold)
        blind = replace(look, by_patches=by_patches)
        for at in np.flatnonzero(trained.folds == fold).tolist():
            (boxes, scores), picture = trained.left_out[at], pictures[at]
            chances, crops = look.finder.chances(scores), partial(namers.nearest_crops, at)
            found = blind.named(head, picture.cells(), boxes, chances, crops)
            if picture.fair:
                tested[at] = Tested(found, picture.boxes, picture.labels)
    return tested


def _with_figures(
    look: ObjectLook, tested: dict[int, Tested], pictures: Sequence[Picture]
) -> ObjectLook:
    """A class is scored on the pictures in which all its objects are boxed."""
    tallies = np.array([Tally(unscored=1)] * len(look.tallies), np.float64)
    for label in range(len(tallies)):
        some = {at: one for at, one in tested.items() if pictures[at].complete[label]}
        showing = [pictures[at].scene for at, one in some.items() if label in one.labels]
        if len(set(showing)) > 1:  # with one, it was left out of all that it could be learned from
            share = average_precision(list(some.values()), label) or 0.0
            tallies[label] = Tally.of_one(share, len(set(showing)), len(showing), len(showing))
            tallies[label, -1] = np.log(training.FOLDS / (training.FOLDS - 1))
    kept = look.kept
    if count := sum(len(one.boxes) for one in tested.values()):
        right = [(one.found, hits(one.found.boxes, one.boxes)) for one in tested.values()]
        counts = [sum(it[found.counted(at)].sum() for found, it in right) for at in STRICTNESSES]
        kept = np.array(counts, np.float32) / np.float32(count)
    return replace(look, tallies=tallies, kept=kept)
