"""From the rows of a project that finds objects to its finder, its head and its figures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from handful.core.actions.objects.features import Features, in_turns
from handful.core.actions.objects.taught import WHOLE, TaughtPicture, taught_pictures
from handful.core.actions.recent_heads import Outcome
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.common.arrays import Floats
from handful.core.common.processor import quiet_blas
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
COLLAGES, PIECES = 12, 3  # the head also sees a picture as so many pieces of collages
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
        self._collages, self._pieces = list[Picture](), defaultdict[int, list[Floats]](list)
        self._add_collages()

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

        def is_correction(digest: bytes) -> bool:
            """Else it is a new picture for the figures."""
            one, was = self.every[digest], then.get(digest)
            return one.rows[0].picked or bool(was and one.said.complete <= was.said.complete)

        if not (old and old.objects and old.objects.finder and old.budget and old.budget.shots):
            return self.in_full()
        same = list(before.places) == list(self._state.places) and then.keys() <= self.every.keys()
        slight = len(changed) <= MOST_CHANGED and all(map(is_correction, changed))
        if not (same and slight and set(self.sides) <= set(old.objects.finder.sides)):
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
        rows = [(row, it) for row, at in enumerate(homes) for it in self._pieces[at][:PIECES]]
        scenes = np.array([*range(len(homes)), *(row for row, _ in rows)], np.int64)
        shots = np.hstack([first[scenes], np.vstack([shots, *(it for _, it in rows)])])
        seen = ~np.isnan(shots).any(axis=1)
        shots, scenes = shots[seen], scenes[seen]
        support = replace(support, shots=shots, labels=labels[scenes], scenes=scenes)
        return Namers(self._fitter.method, support, homes[scenes], boxes[scenes])

    def _add_collages(self) -> None:
        """A picture of one thing can't show how things look side by side, so collages do."""
        places = {one.digest: at for at, one in enumerate(self._taught) if WHOLE in one.said.boxes}
        wholes = [self._taught[at] for at in places.values()]
        count = max(COLLAGES, len({one.labels[0] for one in wholes}))
        for pyramid, boxes, members in self._features.collages(wholes, count, self.sides[:2]):
            # A member that has since been removed is still some object.
            shown = [self.pictures[places.get(it, places[members[0]])] for it in members]
            labels = np.array([one.labels[0] for one in shown])
            complete = np.ones_like(shown[0].complete)
            picture = Picture(pyramid, boxes, labels, boxes[:0], complete, -1, fair=False)
            self._collages.append(picture)
            for digest, pooled in zip(members, pooled_patches(picture.cells(), boxes), strict=True):
                if digest in places:
                    self._pieces[places[digest]].append(pooled)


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
