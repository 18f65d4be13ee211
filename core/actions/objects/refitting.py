"""From the rows of a project that finds objects to its finder, its head and its figures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from handful.core.actions.objects.features import Features, in_turns, seed_of
from handful.core.actions.objects.taught import WHOLE, TaughtPicture, taught_pictures
from handful.core.actions.recent_heads import Outcome
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.common.processor import quiet_blas
from handful.core.images.collage import layout
from handful.core.jobs import Job
from handful.core.learning.head import Head
from handful.core.learning.objects import training
from handful.core.learning.objects.finder import Finder
from handful.core.learning.objects.fitting import Namers, fit_objects, objects_scorecard, with_heads
from handful.core.learning.objects.look import ObjectLook, pooled_patches
from handful.core.learning.objects.pictures import Picture
from handful.core.learning.out_of_fold import Budget, Fit, OutOfFold
from handful.core.storage.state import State

if TYPE_CHECKING:
    from handful.core.actions.refitting import Fitter

MOST_PATCHES = 500_000  # that a fit holds in memory. Past them it learns from the newest pictures
REPLAYED_PATCHES, REPLAYED_PICTURES = 25_000, 12  # beside a correction
COLLAGES = 12
NAMED_BOXES = 32  # of each class, that the head learns from
MOST_CHANGED, UPDATES = 3, 30  # pictures in an update; updates between two full fits


class ObjectsFit:
    """The ingredients of one state's fit."""

    def __init__(self, fitter: "Fitter", state: State, job: Job) -> None:
        assert isinstance(fitter.spec, ObjectsSpec)
        self._fitter, self._state, self._job = fitter, state, job
        self._features = Features(fitter, fitter.spec, job)
        self.every = taught_pictures(state)
        boxed = [one for one in self.every.values() if len(one.boxes)]
        self.sides = self._features.sides(boxed) if boxed else ()
        most = (
            max(MOST_PATCHES // sum(side**2 for side in self.sides), MOST_CHANGED) if boxed else 0
        )
        chosen = _newest_of_each_class(list(self.every.values()))[
            : max(most, bool(boxed) * len(state.classes))
        ]
        pairs = zip(chosen, self._features.levels(chosen, self.sides), strict=True)
        pyramids = {one: pyramid for one, pyramid in pairs if pyramid}
        self._taught = list(pyramids)
        self.pictures = [
            Picture(
                pyramid,
                one.boxes,
                one.labels,
                one.rejected,
                one.complete,
                min(row.scene for row in one.rows),
                not any(row.picked for row in one.rows),
            )
            for one, pyramid in pyramids.items()
        ]
        self._collages = self._collages_of([one for one in self._taught if WHOLE in one.said.boxes])

    @property
    def lessons(self) -> list[Picture]:
        """For the finder. The `pictures` come first."""
        return self.pictures + self._collages

    @quiet_blas
    def in_full(self) -> Outcome:
        fitted = fit_objects(self.namers(), self.lessons, self.sides, self._job)
        return _outcome(*fitted, Budget(UPDATES, 0, based=False))

    @quiet_blas
    def after(self, old: Fit | None, before: State) -> Outcome:
        """A few boxes that changed move the finder a little, and leave the figures as they are."""
        then = taught_pictures(before)
        changed = {
            it for it, one in self.every.items() if it not in then or then[it].said != one.said
        }
        if not (
            old
            and old.objects
            and old.objects.finder
            and old.budget
            and old.budget.shots
            and list(before.places) == list(self._state.places)
            and then.keys() <= self.every.keys()
            and len(changed) <= MOST_CHANGED
            and all(it in then or self.every[it].rows[0].picked for it in changed)
            and not any(
                self.every[it].said.complete > then[it].said.complete
                and not self.every[it].rows[0].picked
                for it in changed & then.keys()
            )
            and set(self.sides) <= set(old.objects.finder.sides)
        ):
            return self.in_full()
        look = replace(old.objects, finder=self.moved(old.objects.finder, changed))
        return _outcome(*with_heads(look, self.namers(), self._job), old.budget.less(1, 0))

    def moved(self, finder: Finder, changed: set[bytes]) -> Finder:
        pairs = list(zip(self._taught, self.pictures, strict=True))
        new = [picture for one, picture in pairs if one.digest in changed]
        count = min(REPLAYED_PATCHES // sum(side**2 for side in finder.sides), REPLAYED_PICTURES)
        old = [picture for one, picture in pairs if one.digest not in changed][: max(count, 2)]
        return training.updated(finder, new, old + self._collages[:2], self._job) if new else finder

    def namers(self, *, crops: bool = True) -> Namers:
        """Each class's boxes are taken from its pictures in turn, so that they differ the most."""
        by_class: dict[int, dict[int, list[tuple[int, int]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for at, picture in enumerate(self.pictures):
            for number, label in enumerate(picture.labels.tolist()):
                by_class[label][at].append((at, number))
        chosen = sorted(
            it for own in by_class.values() for it in in_turns([*own.values()])[:NAMED_BOXES]
        )
        homes = np.array([at for at, _ in chosen], np.int64)
        boxes = np.array([self.pictures[at].boxes[it] for at, it in chosen], np.float32).reshape(
            -1, 4
        )
        labels = np.array([self.pictures[at].labels[it] for at, it in chosen], np.int64)
        support = self._fitter.classes(self._state)
        pooled = [
            pooled_patches(self.pictures[at].cells(), boxes[homes == at]) for at in np.unique(homes)
        ]
        shots = np.vstack([support.shots[:, -support.widths[-1] :], *pooled])
        first = (
            self._features.crops(self._taught, homes.tolist(), boxes)
            if crops
            else np.zeros((len(boxes), sum(support.widths[:-1])), np.float32)
        )
        seen = ~np.isnan(first).any(axis=1)
        support = replace(support, shots=np.hstack([first, shots])[seen], labels=labels[seen])
        return Namers(self._fitter.method, support, homes[seen], boxes[seen])

    def _collages_of(self, wholes: Sequence[TaughtPicture]) -> list[Picture]:
        """A picture of one thing can't show how things look side by side, so collages do."""
        wholes, sides = wholes[:COLLAGES], self.sides[:2]
        return [
            Picture(
                pyramid,
                boxes,
                one.labels[:1].repeat(len(boxes)),
                boxes[:0],
                np.ones_like(one.complete),
                -1,
                fair=False,
            )
            for one, pyramid in zip(wholes, self._features.collages(wholes, sides), strict=True)
            if pyramid and len(boxes := layout(seed_of(one.digest)))
        ]


def _newest_of_each_class(pictures: Sequence[TaughtPicture]) -> list[TaughtPicture]:
    """The classes take turns. Pictures of nothing take theirs as one more."""
    by_class = defaultdict(list)
    for picture in sorted(pictures, key=lambda one: -max(row.id for row in one.rows)):
        for label in set(picture.labels.tolist()) or {-1}:
            by_class[label].append(picture)
    return list(
        dict.fromkeys(in_turns([by_class[label] for label in sorted(by_class, reverse=True)]))
    )


def _outcome(head: Head, look: ObjectLook, budget: Budget) -> Outcome:
    """With a budget, the file keeps the fit of every revision, so that undo is exact."""
    return Outcome(Fit(head, OutOfFold.joined([]), budget, look), objects_scorecard(look))
