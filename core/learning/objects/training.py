"""Fitting the finder, and seeing what it makes of pictures that it has not learned from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.common.processor import side_by_side
from handful.core.jobs import Job
from handful.core.learning.objects.cells import Cells
from handful.core.learning.objects.finder import Finder
from handful.core.learning.objects.perceptron import Perceptron, Samples
from handful.core.learning.objects.pictures import Picture
from handful.core.learning.objects.samples import Boxed

FINDING = "Learning to find the objects"
DEPTH = 128  # principal components
FOLDS = 2
PROPOSER_STEPS, JUDGE_STEPS = 120, 140
USUAL_BOXES, MOST_EFFORT = 100, 4.0  # samples and steps grow as the root of the boxes
ON_BOXES, BACKGROUND, COPIES, PROPOSALS = 1500, 3000, 3000, 1500  # samples, over all pictures
FEW_BOXES, LEAST_TRUST = 25, 0.12
RIDGE = 1.0
LOOK_ALIKE = 0.5  # of the way from the usual patch to a class's
UPDATE_EFFORT, UPDATE_PACE, UPDATE_SHARE = 0.25, 0.4, 0.3
SHOWN_PICTURES = 24  # that the principal components are taken from

T = TypeVar("T")
Item = TypeVar("Item")
Found = tuple[Floats, Floats]  # boxes and their scores


class Trained(NamedTuple):
    finder: Finder
    folds: Ints  # of each picture; -1 if it was never left out
    left_out: dict[int, Found]  # by the picture's place


def train(pictures: Sequence[Picture], sides: tuple[int, ...], job: Job) -> Trained:
    job.step(FINDING)
    folds = _folds(pictures)
    centre, axes = _principal_axes(pictures)
    nothing = Perceptron(*[centre[:0]] * 4)
    blank = Finder(sides, centre, axes, nothing, nothing)
    effort = (
        np.clip(sum(len(one.boxes) for one in pictures) / USUAL_BOXES, 1, MOST_EFFORT**2) ** 0.5
    )
    lessons = _Lessons(blank, pictures, float(effort), job)
    # The first learns from every picture, and each other from all but one fold.
    shown = [folds > -2, *(folds != fold for fold in range(folds.max() + 1))]

    def fitted(samples: list[Samples], steps: int) -> list[Perceptron]:
        def one(at: int) -> Perceptron:
            some = Samples.joined([samples[row] for row in np.flatnonzero(shown[at])])
            random = np.random.default_rng(at)
            start = Perceptron.untrained(some, random)
            length = steps * effort * _trust(pictures) * (0.5 if at else 1)
            return start.trained(some, round(length), 1, random, job)

        return _each(one, range(len(shown)), job)

    finders = [replace(blank, proposer=it) for it in fitted(lessons.for_proposer(), PROPOSER_STEPS)]
    # The judge learns from the mistakes that the proposer makes in pictures that are new to it.
    proposals = lessons.proposals([finders[fold + 1] for fold in folds])
    judges = fitted(lessons.for_judge(proposals), JUDGE_STEPS)
    finders = [replace(one, judge=judge) for one, judge in zip(finders, judges, strict=True)]

    def found(at: int) -> Found:
        return finders[folds[at] + 1].settled(lessons.boxed[at].cells, *proposals[at])

    tested = np.flatnonzero(folds >= 0).tolist()
    return Trained(finders[0], folds, dict(zip(tested, _each(found, tested, job), strict=True)))


def updated(finder: Finder, new: Sequence[Picture], old: Sequence[Picture], job: Job) -> Finder:
    """A few steps on from where it is, on `new` pictures, and on `old` ones against forgetting."""
    job.step(FINDING)
    lessons = _Lessons(finder, [*new, *old], UPDATE_EFFORT, job)
    fresh, random = len(new), np.random.default_rng(0)

    def moved(net: Perceptron, samples: list[Samples], steps: int) -> Perceptron:
        share = UPDATE_SHARE * max(len(samples) - fresh, 1) / fresh
        heavier = [one._replace(weights=one.weights * max(share, 1)) for one in samples[:fresh]]
        joined = Samples.joined(heavier + samples[fresh:])
        return net.trained(joined, round(steps * UPDATE_EFFORT), UPDATE_PACE, random, job)

    for_judge = lessons.for_judge(lessons.proposals([finder] * len(lessons.boxed)))
    proposer = moved(finder.proposer, lessons.for_proposer(), PROPOSER_STEPS)
    return replace(finder, proposer=proposer, judge=moved(finder.judge, for_judge, JUDGE_STEPS))


class _Lessons:
    """Shares out a fixed number of samples among the pictures."""

    def __init__(
        self, finder: Finder, pictures: Sequence[Picture], effort: float, job: Job
    ) -> None:
        def read(picture: Picture) -> tuple[Cells, bool]:
            return finder.reduced(picture.cells()), max(picture.pyramid) >= finder.sides[-1]

        cells, finest = zip(*_each(read, pictures, job), strict=True)
        directions, usual = _class_directions(pictures, cells)
        self.boxed = []
        for picture, some, last in zip(pictures, cells, finest, strict=True):
            open_to = directions[~picture.complete]
            likeness = (some.table @ open_to.T - usual @ open_to.T).max(axis=1, initial=0)
            self.boxed.append(
                Boxed(some, last, picture.boxes, picture.rejected, likeness > LOOK_ALIKE)
            )
        self._job, self._per_picture = job, effort / len(pictures)
        self._per_box = effort / sum(len(one.boxes) for one in pictures)

    def for_proposer(self) -> list[Samples]:
        each, background = max(round(ON_BOXES * self._per_box), 2), BACKGROUND * self._per_picture
        return self._sampled(lambda at, r: self.boxed[at].for_proposer(each, round(background), r))

    def proposals(self, finders: Sequence[Finder]) -> list[Found]:
        def of(at: int) -> Found:
            one = self.boxed[at]
            return finders[at].proposals(one.cells, 4 * len(one.boxes) + 40)

        return _each(of, range(len(finders)), self._job)

    def for_judge(self, proposals: Sequence[Found]) -> list[Samples]:
        most, each = max(round(PROPOSALS * self._per_picture), 8), max(COPIES * self._per_box, 1)
        return self._sampled(
            lambda at, r: self.boxed[at].for_judge(proposals[at][0][:most], each, r)
        )

    def _sampled(self, of: Callable[[int, np.random.Generator], Samples]) -> list[Samples]:
        places = range(len(self.boxed))
        return _each(lambda at: of(at, np.random.default_rng(at)), places, self._job)


def _trust(pictures: Sequence[Picture]) -> float:
    """Under 1 for a few boxes. A close fit would learn those by heart, and find no others."""
    return float(np.clip(sum(len(one.boxes) for one in pictures) / FEW_BOXES, LEAST_TRUST, 1))


def _folds(pictures: Sequence[Picture]) -> Ints:
    """Scenes are dealt out so that each class is in every fold, as far as can be."""
    folds, scenes = np.full(len(pictures), -1), np.array([one.scene for one in pictures])
    counts = np.array([np.bincount(one.labels, minlength=len(one.complete)) for one in pictures])
    tests = [one.scene for one in pictures if one.fair and one.complete.any() and not one.is_whole]
    dealt = np.zeros((FOLDS, counts.shape[1]))
    for scene in dict.fromkeys(tests):
        own = (counts[scenes == scene] > 0).sum(axis=0)
        fold = min(range(FOLDS), key=lambda at: (dealt[at] @ own, (folds == at).sum()))
        folds[scenes == scene] = fold
        dealt[fold] += own
    usable = all(counts[folds != fold].any() for fold in range(folds.max() + 1))
    return folds if usable else np.full_like(folds, -1)


def _principal_axes(pictures: Sequence[Picture]) -> tuple[Floats, Floats]:
    """Of the patches in and around objects as much as of the rest, however few they are."""
    random, shown = np.random.default_rng(0), pictures[:: -(-len(pictures) // SHOWN_PICTURES)]
    count, rows = 2500 // len(shown), []
    for picture in shown:
        cells = picture.cells()
        rows.append(cells.table[random.integers(len(cells.table), size=count)])
        if len(picture.boxes):
            rows.append(cells.table[cells.near(picture.boxes, 2 * count, random)])
    table = np.vstack(rows).astype(np.float32)
    centred = table - (centre := table.mean(axis=0))
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    variances, axes = variances[::-1][:DEPTH].clip(1e-3), axes[:, ::-1][:, :DEPTH]
    return centre, axes * variances**-0.25 / np.sqrt(np.sqrt(variances).mean())


def _class_directions(pictures: Sequence[Picture], cells: Sequence[Cells]) -> tuple[Floats, Floats]:
    """Fisher's discriminants [K, d], on which the usual patch is 0 and a class's own are 1."""
    usual = np.vstack([one.table[:: max(len(one.table) * len(cells) // 4000, 1)] for one in cells])
    sums = np.zeros((len(pictures[0].complete), usual.shape[1]), np.float32)
    for picture, some in zip(pictures, cells, strict=True):
        np.add.at(sums, picture.labels, some.pooled(picture.boxes))
    counts = np.bincount(np.concatenate([one.labels for one in pictures]), minlength=len(sums))
    apart = (sums / counts.clip(1)[:, None] - usual.mean(axis=0)) * (counts > 0)[:, None]
    ridge = RIDGE / _trust(pictures) ** 2 * np.eye(usual.shape[1])
    directions = np.linalg.solve(np.cov(usual.T) + ridge, apart.T).T
    directions /= np.vecdot(directions, apart)[:, None] + 1e-9
    return directions.astype(np.float32), usual.mean(axis=0)


def _each(work: Callable[[Item], T], items: Sequence[Item], job: Job) -> list[T]:
    return side_by_side(work, items, job, FINDING)
